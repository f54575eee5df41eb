"""The files that harnesses list under `files`, as a folder has them."""

import posixpath
from collections.abc import Iterator

from greenroom.core.diagnostic import Diagnostic
from greenroom.core.limits import Limits
from greenroom.spec.agent import Agent
from greenroom.spec.harness import Harness
from greenroom.spec.harness_files import is_ever_kept
from greenroom.spec.validate import validate
from greenroom.spec.yaml.read import read_document
from greenroom.store.files.plugin_folder import PluginFolder


def harness_in(text: str, file: str) -> Harness | None:
    """Of an agent's file, if that is valid."""
    problems: list[Diagnostic] = []
    if "harness" not in text:
        return None
    document = read_document(text, file, Limits(), problems)
    agent = None if problems else validate(Agent, document, problems)
    return agent.harness if agent else None


def files_under(
    folder: PluginFolder, path: str, seen: frozenset[str] = frozenset()
) -> Iterator[str]:
    """The file itself, or those of a folder and its folders. Only text is kept."""
    real = folder.real_path(path)
    if real in seen or real.startswith("..") or not all(map(is_ever_kept, path.split("/"))):
        return
    if folder.is_folder(path):
        for name in folder.names_in(path):
            yield from files_under(folder, posixpath.join(path, name), seen | {real})
    elif (text := folder.read_text(path)) is not None and "\0" not in text:
        yield path
