"""The texts of a plugin's files to a `Plugin`, with the problems of all of them raised at once."""

from collections.abc import Sequence
from dataclasses import replace

from greenroom.core.diagnostic import Diagnostic, Place
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.spec.case import Case
from greenroom.spec.listed import Listed, Supplied
from greenroom.spec.map import MapFile
from greenroom.spec.plugin import Plugin, PluginFile
from greenroom.spec.sources import FILE_KINDS, FileSource
from greenroom.spec.tools import ToolsFile
from greenroom.spec.validate import validate
from greenroom.spec.yaml.read import read_document, read_documents


class PluginLoader:
    """Add each file's text under its name, then call `finish`."""

    def __init__(self, limits: Limits) -> None:
        self.problems: list[Diagnostic] = []
        self._limits = limits
        self._plugin = Plugin()
        self._cases: list[Case] = []
        self._case_places: dict[str, Place] = {}

    def add_about(self, text: str, file: str) -> None:
        document = read_document(text, file, self._limits, self.problems)
        if about := validate(PluginFile, document, self.problems):
            self._plugin = replace(self._plugin, about=about, about_lines=document.lines)

    def add_tools(self, text: str, file: str) -> list[FileSource]:
        """Returns the sources that are files, whose functions go to `add_listed`."""
        document = read_document(text, file, self._limits, self.problems)
        if tools := validate(ToolsFile, document, self.problems):
            self._plugin = replace(self._plugin, tools=tools, tools_lines=document.lines)

        functions = dict(document.part("functions").entries())
        owners = {name: (name, function.place()) for name, function in functions.items()}
        for name, function in functions.items():
            for item in function.part("aliases").items():
                if alias := item.written():
                    owner, place = owners.setdefault(alias, (name, item.place()))
                    if owner != name:
                        message = f"the name {alias!r} already belongs to {owner!r} ({place})"
                        self._repeated(message, item.place(), "keep it for one function")

        supplied = {name: one.supplied for name, one in self._plugin.tools.sources.items()}
        bare = {name for name, one in self._plugin.tools.sources.items() if not one.prefix}
        return [
            FileSource(
                name,
                kind,
                path,
                source.place(kind),
                supplied.get(name, Supplied()),
                name not in bare,
            )
            for name, source in document.part("sources").entries()
            for kind in FILE_KINDS
            if source.part(kind).data is not None and (path := source.written(kind)) is not None
        ]

    def add_listed(self, functions: Sequence[Listed]) -> None:
        owners = {one.name: one.source for one in self._plugin.listed}
        if twice := next((one for one in functions if one.name in owners), None):
            message = f"the source {owners[twice.name]!r} has {twice.name!r} too"
            place = self._plugin.tools_lines.place("sources", twice.source)
            self._repeated(message, place, "keep it in one of them")
        self._plugin = replace(self._plugin, listed=(*self._plugin.listed, *functions))

    def add_map(self, text: str, file: str) -> None:
        document = read_document(text, file, self._limits, self.problems)
        if map_file := validate(MapFile, document, self.problems):
            self._plugin = replace(self._plugin, map=map_file, map_lines=document.lines)
        places: dict[str, Place] = {}
        for capability in document.part("capabilities").items():
            self._claim("capability name", capability.written("name"), capability.place(), places)

    def add_cases(self, text: str, file: str) -> None:
        """Each document of the file is one case or a list of them."""
        for document in read_documents(text, file, self._limits, self.problems):
            for item in document.items():
                if case := validate(Case, item, self.problems):
                    self._cases.append(case)
                self._claim("case id", item.written("id"), item.place("id"), self._case_places)

    def finish(self) -> Plugin:
        """Raises every problem: files in the order that they came, each from top to bottom."""
        if not self.problems:
            return replace(self._plugin, cases=tuple(self._cases), case_places=self._case_places)
        files: dict[str, int] = {}

        def position(problem: Diagnostic) -> tuple[int, int]:
            place = problem.place or Place("")
            return files.setdefault(place.file, len(files)), place.line or 0

        # A mistake under an anchor is met again at each alias, and reported once.
        raise GreenroomError(*sorted(dict.fromkeys(self.problems), key=position))

    def _claim(self, what: str, name: str | None, place: Place, places: dict[str, Place]) -> None:
        if name in places:
            message = f"the {what} {name!r} is already used at {places[name]}"
            self._repeated(message, place, "rename or remove one of them")
        elif name:
            places[name] = place

    def _repeated(self, message: str, place: Place, fix: str) -> None:
        self.problems.append(Diagnostic("repeated-name", message, place, fix))
