"""The operations that write, rename and remove a file of the draft."""

import os

from msgspec import Struct

from greenroom.app.cases.versions import version_of
from greenroom.app.context import Context
from greenroom.app.operation import Request, operation
from greenroom.app.plugins.content import is_content
from greenroom.app.plugins.versions import DRAFT, opened
from greenroom.app.workspace.reach import FileName, require_editable
from greenroom.app.workspace.reading import NO_FILE
from greenroom.core.access import ADMINISTER, VIEW_CONTENT
from greenroom.core.diagnostic import Place
from greenroom.core.errors import ConflictError, NotFoundError
from greenroom.spec.yaml.compose import too_large
from greenroom.spec.yaml.read import with_line_feeds
from greenroom.store.files import edited_files


class SeenFile(Request):
    file: FileName
    version: str = NO_FILE  # as `workspace.read` gave it; empty to make a new file


class Writing(SeenFile, kw_only=True):
    text: str


class Renaming(SeenFile, kw_only=True):
    to: FileName


class Edited(Struct):
    file: str
    version: str


@operation("workspace.write", ADMINISTER)
def write_file(context: Context, request: Writing) -> Edited:
    """Write a file of the draft, valid or not, unless it has changed since it was read."""
    file, folder = request.file, context.folder
    if len(request.text.encode()) > context.limits.authored_bytes:
        raise too_large(Place(file), context.limits)
    with context.tenant.editing:
        old = _as_seen(context, request)
        if old is None:
            folder.write_text(file, request.text, overwrite=False)
        else:
            _require_readable(context, file, old)
            if with_line_feeds(old) == with_line_feeds(request.text):
                return Edited(file, request.version)
            edited_files.rewrite(folder, file, old, request.text)
        version = version_of(folder.read_text(file) or "")
        context.record("file.write", file, version=version, was=request.version or None)
    return Edited(file, version)


@operation("workspace.rename", ADMINISTER)
def rename_file(context: Context, request: Renaming) -> Edited:
    """Rename a file of the draft. What names it is left as it is."""
    with context.tenant.editing:
        _require_readable(context, request.file, _existing(context, request))
        require_editable(context, opened(context, DRAFT), request.to)
        if os.path.lexists(context.root / request.to):
            fix = "choose another name, or delete it first"
            raise ConflictError.of("exists", "the file already exists", fix, Place(request.to))
        edited_files.move(context.folder, request.file, request.to)
        context.record("file.rename", request.file, to=request.to)
    return Edited(request.to, request.version)


@operation("workspace.remove", ADMINISTER)
def remove_file(context: Context, request: SeenFile) -> Edited:
    """Delete a file of the draft. Saved revisions keep theirs."""
    with context.tenant.editing:
        _existing(context, request)
        context.folder.remove(request.file)
        context.record("file.remove", request.file, was=request.version)
    return Edited(request.file, NO_FILE)


def _as_seen(context: Context, request: SeenFile) -> str | None:
    require_editable(context, opened(context, DRAFT), request.file)
    text = context.folder.read_text(request.file)
    if (NO_FILE if text is None else version_of(text)) != request.version:
        what = "deleted" if text is None else "changed" if request.version else "made"
        message = f"the file was {what} meanwhile, so nothing was written"
        raise ConflictError.of("changed", message, "look at it as it is now", Place(request.file))
    return text


def _existing(context: Context, request: SeenFile) -> str:
    text = _as_seen(context, request)
    if text is None:
        raise NotFoundError.of("no-file", f"the draft has no file {request.file!r}")
    return text


def _require_readable(context: Context, file: str, text: str) -> None:
    """Under another name, it could be read."""
    if is_content(file, text, context.limits):
        context.require(VIEW_CONTENT, "changing a file of kept cases or a recording")
