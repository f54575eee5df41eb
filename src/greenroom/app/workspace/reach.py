"""Which files the workspace reaches: those that a revision holds or would hold, and the Python
beside them. Keys, traces and the store may lie in the same folder, and are never among them."""

import posixpath
from typing import Annotated

from msgspec import Meta

from greenroom.app.context import Context
from greenroom.app.plugins.versions import Opened
from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.store.files.plugin_folder import LEFTOVER_PREFIXES
from greenroom.store.files.snapshots import snapshot_of
from greenroom.store.files.unsaved_folder import UnsavedFolder

FileName = Annotated[str, Meta(min_length=1, max_length=500)]
_PLACES = (
    "name one such as agents/NAME.yaml, flows/NAME.yaml, tools/NAME.py, evals/cases/NAME.yaml, "
    "tools.yaml, or a file that tools.yaml names"
)


def require_plain(context: Context, file: str) -> None:
    """Inside the folder, not hidden, and by no link."""
    parts = file.split("/")
    if any(
        not part or part.startswith(LEFTOVER_PREFIXES) or part != part.strip() for part in parts
    ):
        fix = "give a path from the plugin's folder, with no part that starts with a dot"
        raise GreenroomError.of("bad-name", f"{file!r} is hidden, or not in the plugin", fix)
    if not file.isprintable() or set(file) & set('\\:*?"<>|'):
        fix = "use letters, digits and _ . -, with / between folders"
        raise GreenroomError.of("bad-name", f"{file!r} is no name for a file", fix)
    if context.folder.real_path(file) != file:
        fix = "edit the file that it points at"
        raise GreenroomError.of("link", "it is reached through a link", fix, Place(file))


def require_editable(context: Context, draft: Opened, file: str) -> None:
    """It need not exist."""
    require_plain(context, file)
    if file in draft.snapshot:
        return
    beside = {"", *map(posixpath.dirname, draft.snapshot)}
    if file.endswith(".py") and posixpath.dirname(file) in beside:
        return
    if file not in snapshot_of(UnsavedFolder(draft.folder, context.limits, file, "")):
        raise GreenroomError.of("not-read", f"Greenroom would not read {file!r}", _PLACES)
