"""An example's folder, as the start of a flow."""

from pathlib import Path
from typing import NamedTuple

from greenroom.authoring.drafting.draft import Draft
from greenroom.authoring.drafting.examples import BRIEF, REFERENCE
from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.store.files.plugin_folder import PluginFolder
from greenroom.store.programs import program_to_build


class Example(NamedTuple):
    folder: PluginFolder
    brief: str
    flow: str


def read_example(path: Path, limits: Limits) -> Example:
    folder = PluginFolder(path, limits)
    texts = []
    for file in (BRIEF, REFERENCE):
        if (text := folder.read_text(file)) is None:
            fix = f"an example is a plugin's folder with {BRIEF} and {REFERENCE}"
            raise GreenroomError.of(
                "no-file", "there is no such file", fix, Place(str(path / file))
            )
        texts.append(text)
    Draft.read(texts[1], str(path / REFERENCE), limits)
    return Example(folder, *texts)


def furnish(plugin: PluginFolder, example: Example, limits: Limits) -> list[str]:
    """Gives a plugin that has no tools.yaml yet those of the example's files that it lacks. Its
    own plugin.yaml, and so its limits, stay."""
    if plugin.find("tools"):
        return []
    copied = []
    for file, text in program_to_build(example.folder, limits).files.items():
        is_inside = plugin.real_path(file).partition("/")[0] != ".."
        is_there = plugin.read_text(file) is not None or plugin.find(file.rpartition(".")[0])
        if is_inside and not is_there:
            plugin.write_text(file, text, overwrite=False)
            copied.append(file)
    return copied
