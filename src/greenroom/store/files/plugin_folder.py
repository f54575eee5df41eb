"""A plugin's folder on disk. Reading it starts nothing and imports nothing."""

import errno
import os
import stat
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from greenroom.core.diagnostic import Diagnostic, Place
from greenroom.core.encoding import decode
from greenroom.core.errors import GreenroomError, PluginError
from greenroom.core.limits import Limits
from greenroom.spec.listed import Listed
from greenroom.spec.listing import from_stored
from greenroom.spec.load import PluginLoader
from greenroom.spec.plugin import Plugin
from greenroom.spec.sources import FileSource, functions_of, outside
from greenroom.spec.yaml.compose import too_large
from greenroom.store.files.problems import explaining, noting
from greenroom.store.files.whole_writes import write_whole

CASES = "evals/cases"
SUFFIXES = (".yaml", ".yml", ".json")
# Hidden files, and editors' locks and autosaves. Their backups end in another suffix.
LEFTOVER_PREFIXES = (".", "#", "~", "__MACOSX")

# A hash of each file's text, not its time: two edits can fall within one tick of a file's clock.
_State = dict[str, int]


class PluginFolder:
    """Files are named relative to `root`, with forward slashes."""

    is_read_only = False

    def __init__(
        self, root: Path, limits: Limits, listings: Callable[[], dict[str, bytes]] = dict
    ) -> None:
        """`listings` gives what the sources that must be started said when they last were."""
        self.root = root
        self._limits = limits
        self._listings = listings
        self._joined: tuple[Plugin, dict[str, bytes], Plugin] | None = None
        self._loaded: tuple[_State | None, _State, Plugin] | None = None
        self._sources: dict[object, tuple[_State, list[Listed]]] = {}

    def load(self) -> Plugin:
        """The tools, map and cases: the same object for as long as no file changes. Raises the
        problems of all files at once."""
        state, of_sources, plugin = self._loaded or (None, {}, None)
        now = self._authored_state()
        if plugin is None or now is None or now != state or self._state(of_sources) != of_sources:
            try:
                of_sources, plugin = self._load()
            except GreenroomError as error:
                raise PluginError(*error.diagnostics) from None
            self._loaded = (now, of_sources, plugin)
        return self.with_listings(plugin)

    def with_listings(self, plugin: Plugin) -> Plugin:
        started = [name for name, source in plugin.tools.sources.items() if source.is_started]
        known = self._listings() if started else {}
        listings = {name: known[name] for name in started if name in known}
        joined = self._joined
        if joined is None or joined[0] is not plugin or joined[1] != listings:
            more = [one for name, body in listings.items() for one in from_stored(name, body)]
            whole = replace(plugin, listed=(*plugin.listed, *more)) if more else plugin
            joined = self._joined = (plugin, listings, whole)
        return joined[2]

    def unlisted(self, plugin: Plugin) -> list[str]:
        """The sources that must be started to be listed, and never were."""
        known = self._listings()
        sources = plugin.tools.sources.items()
        return [name for name, source in sources if source.is_started and name not in known]

    def name_of(self, plugin: Plugin) -> str:
        return plugin.about.name or self.root.resolve().name

    def _authored_state(self) -> _State | None:
        problems: list[Diagnostic] = []
        with noting(problems):
            cases = self._case_files(CASES, set(), problems)
            single = map(self.find, ("plugin", "tools", "map"))
            state = self._state(filter(None, (*single, *cases)))
        return None if problems else state

    def _state(self, files: Iterable[str]) -> _State | None:
        try:
            return {file: hash(self.read_text(file)) for file in files}
        except GreenroomError:
            return None

    def _functions_of(self, source: FileSource) -> tuple[_State, list[Listed]]:
        """A source may be large, so an edit to any other file does not read it again."""
        key = (source.name, source.kind, source.path, source.supplied, source.prefix)
        known = self._sources.get(key)
        if known is None or self._state(known[0]) != known[0]:
            state: _State = {}

            def read(file: str, named_at: Callable[[], Place]) -> str:
                if source.kind == "openapi" and not self._holds(file):
                    raise outside(file, named_at())
                text = self._source_text(file, named_at)
                state[file] = hash(text)
                return text

            known = self._sources[key] = (state, functions_of(source, read, self._limits))
        return known

    def _load(self) -> tuple[_State, Plugin]:
        loader = PluginLoader(self._limits)
        problems = loader.problems
        of_sources = self._load_functions(loader)
        with noting(problems):
            if file := self.find("map"):
                loader.add_map(self.read_text(file) or "", file)
        for file in self._case_files(CASES, set(), problems):
            with noting(problems):
                loader.add_cases(self.read_text(file) or "", file)
        return of_sources, loader.finish()

    def _load_functions(self, loader: PluginLoader) -> _State:
        problems = loader.problems
        sources: list[FileSource] = []
        of_sources: _State = {}
        with noting(problems):
            if file := self.find("plugin"):
                loader.add_about(self.read_text(file) or "", file)
        with noting(problems):
            if file := self.find("tools"):
                sources = loader.add_tools(self.read_text(file) or "", file)
        for source in sources:
            with noting(problems):
                state, functions = self._functions_of(source)
                of_sources |= state
                loader.add_listed(functions)
        return of_sources

    def _files_in(self, folder: str) -> list[str]:
        """Its YAML and JSON files, and not those of its folders."""
        spelled = _by_stem(self.names_in(folder)).values()
        return [_only([f"{folder}/{name}" for name in spellings]) for spellings in spelled]

    def json_files_in(self, folder: str) -> list[str]:
        """Not those of its folders, nor links that lead out of the plugin."""
        files = (f"{folder}/{name}" for name in self.names_in(folder) if name.endswith(".json"))
        return list(filter(self._holds, files))

    def find(self, stem: str) -> str | None:
        """The name that a file such as "map" has here, whichever its suffix."""
        folder = PurePosixPath(stem).parent
        spellings = _by_stem(self.names_in(str(folder))).get(PurePosixPath(stem).name)
        return _only([str(folder / name) for name in spellings]) if spellings else None

    def read_text(self, relative: str) -> str | None:
        """The file's text with its own line endings, or None when there is no such file."""
        path = self.root / relative
        with explaining("read", relative):
            if not os.path.lexists(path):
                return None
            found = path.stat()
            if not stat.S_ISREG(found.st_mode):  # reading a pipe would never end
                raise OSError(errno.EINVAL, "it is not an ordinary file")
            if found.st_size > self._limits.authored_bytes:
                raise too_large(Place(relative), self._limits)
            return decode(path.read_bytes())

    def write_text(
        self, relative: str, text: str, *, overwrite: bool = True, encoding: str = "utf-8"
    ) -> None:
        """Write it whole or not at all. An existing file keeps its mode, and a link stays."""
        path = Path(os.path.realpath(self.root / relative))
        with explaining("write", relative):
            if not write_whole(path, text.encode(encoding), overwrite=overwrite):
                fix = "move it away, or edit it by hand"
                raise GreenroomError.of("exists", "the file already exists", fix, Place(relative))

    def remove(self, relative: str) -> None:
        with explaining("remove", relative):
            (self.root / relative).unlink(missing_ok=True)

    def _holds(self, file: str) -> bool:
        """Whether it is inside the plugin once links are followed."""
        return self.real_path(file).partition("/")[0] not in ("", "..")

    def real_path(self, relative: str) -> str:
        """Where it is once links are followed, from the plugin's folder."""
        return os.path.relpath(os.path.realpath(self.root / relative), os.path.realpath(self.root))

    def is_folder(self, relative: str) -> bool:
        return os.path.isdir(self.root / relative)  # noqa: PTH112 - a long name would raise

    def source_files(self) -> list[str]:
        """The files of the listings and OpenAPI documents that can be read."""
        return list(self._load_functions(PluginLoader(self._limits)))

    def _source_text(self, file: str, named_at: Callable[[], Place]) -> str:
        text = self.read_text(file) if file and "\0" not in file else None
        if text is None:
            fix = "give its path from the plugin's folder"
            raise GreenroomError.of("no-file", f"there is no file {file!r}", fix, named_at())
        return text

    def names_in(self, folder: str) -> list[str]:
        with explaining("read", folder):
            try:
                names = [path.name for path in (self.root / folder).iterdir()]
            except (FileNotFoundError, NotADirectoryError):
                return []
        return sorted(name for name in names if not name.startswith(LEFTOVER_PREFIXES))

    def _case_files(self, folder: str, seen: set[str], problems: list[Diagnostic]) -> list[str]:
        real = self.real_path(folder)
        if real in seen:  # links can lead to a folder twice, or in a circle
            return []
        seen.add(real)
        files: list[str] = []
        with noting(problems), explaining("read", folder):
            names = self.names_in(folder)
            folders = {name for name in names if self.is_folder(f"{folder}/{name}")}
            for spellings in _by_stem([name for name in names if name not in folders]).values():
                with noting(problems):
                    files.append(_only([f"{folder}/{name}" for name in spellings]))
            for name in sorted(folders):
                files += self._case_files(f"{folder}/{name}", seen, problems)
        return sorted(files)


def _by_stem(names: list[str]) -> dict[str, list[str]]:
    spellings: dict[str, list[str]] = {}
    for name in names:
        if name.lower().endswith(SUFFIXES):
            spellings.setdefault(name.rpartition(".")[0], []).append(name)
    return spellings


def _only(spellings: list[str]) -> str:
    first, *others = spellings
    if others:
        message = f"the same file is also here as {' and '.join(others)}"
        raise GreenroomError.of("two-spellings", message, "keep one of them", Place(first))
    return first
