"""Finds and reads the fixtures under a root."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from greenroom.authoring.corpus.fixture import POLICY, Entry
from greenroom.authoring.corpus.reading import FixtureReader
from greenroom.authoring.drafting.examples import BRIEF
from greenroom.core.diagnostic import Diagnostic, Place, warning
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.store.files.plugin_folder import PluginFolder

_FIXTURE_MARKS = {BRIEF, "reference"}
_PLUGIN_MARKS = {"plugin.yaml", "tools.yaml", "flows", "openapi"}


@dataclass(frozen=True)
class Corpus:
    fixtures: dict[str, PluginFolder]  # by name, in order
    limits: Limits
    warnings: list[Diagnostic]

    def entries(self, *, include_variants: bool) -> Iterator[tuple[Entry, PluginFolder]]:
        """Each fixture's own entry, and then its variants."""
        for name, folder in self.fixtures.items():
            reader = FixtureReader(name, folder.read_text, self.limits)
            yield reader.own, folder
            if include_variants:
                yield from ((variant, folder) for variant in reader.variants())


def open_corpus(root: Path, limits: Limits) -> Corpus:
    """`root` is a folder of fixtures, or one fixture. Raises when it holds none."""
    here = PluginFolder(Path(), limits)
    if not here.is_folder(str(root)):
        fix = "name the folder that holds the fixtures with --root"
        raise GreenroomError.of("no-corpus", "there is no such folder", fix, Place(str(root)))
    names = here.names_in(str(root))
    if here.is_folder(str(root / "reference")) and BRIEF in names:
        return Corpus({_text(root.resolve().name): PluginFolder(root, limits)}, limits, [])
    held = {name: _names(here, root / name) for name in names if here.is_folder(str(root / name))}
    if not any(own & _FIXTURE_MARKS for own in held.values()):
        fix = f"a fixture is a folder in it with {BRIEF} and {POLICY}"
        raise GreenroomError.of("no-corpus", "this folder holds no fixture", fix, Place(str(root)))
    fixtures, warnings = {}, []
    for name, own in held.items():
        if own & (_FIXTURE_MARKS | _PLUGIN_MARKS):
            fixtures[_text(name)] = PluginFolder(root / name, limits)
        else:
            message = "this folder is no fixture, and was passed over"
            warnings.append(warning("no-fixture", message, Place(_text(str(root / name)))))
    return Corpus(fixtures, limits, warnings)


def _names(here: PluginFolder, folder: Path) -> set[str]:
    """One that cannot be listed counts as a fixture, whose row will say why."""
    try:
        return set(here.names_in(str(folder)))
    except GreenroomError:
        return _FIXTURE_MARKS


def _text(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()
