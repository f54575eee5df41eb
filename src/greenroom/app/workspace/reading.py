"""The operations that list a version's files, and show one."""

from contextlib import suppress
from typing import Literal

from msgspec import Struct

from greenroom.app.cases.versions import version_of
from greenroom.app.context import Context
from greenroom.app.operation import Name, Request, operation
from greenroom.app.plugins.content import is_content, look_at_files
from greenroom.app.plugins.versions import DRAFT, HEAD, opened
from greenroom.app.workspace.reach import FileName, require_editable
from greenroom.core.access import ADMINISTER, VIEW
from greenroom.core.diagnostic import Diagnostic, did_you_mean
from greenroom.core.errors import GreenroomError, NotFoundError
from greenroom.spec.yaml.read import with_line_feeds

NO_FILE = ""  # the version of a file that does not exist


class VersionQuery(Request):
    revision: Name = DRAFT  # or head, installed, or a digest


class FileQuery(VersionQuery, kw_only=True):
    file: FileName


class FileRow(Struct):
    file: str
    status: Literal["added", "changed"] | None  # of the draft, against the head


class FileList(Struct):
    label: str
    revision: str
    is_draft: bool
    files: list[FileRow]
    left_out: list[Diagnostic]


class FileView(Struct):
    file: str
    text: str | None  # with line feeds; None when it quotes production, without `content`
    version: str  # which an edit carries; empty for a file that is yet to be made
    in_revision: bool  # saving the draft takes it
    editable: bool


@operation("workspace.list", VIEW)
def list_files(context: Context, query: VersionQuery) -> FileList:
    """The files of the draft or of a revision."""
    version = opened(context, query.revision)
    digests = saved = version.snapshot.digests
    if version.is_draft:
        with suppress(NotFoundError):
            saved = opened(context, HEAD).snapshot.digests
    rows = [
        FileRow(file, None if saved.get(file) == one else "changed" if file in saved else "added")
        for file, one in digests.items()
    ]
    left_out = version.snapshot.left_out
    return FileList(version.label, version.revision, version.is_draft, rows, left_out)


@operation("workspace.read", VIEW)
def read_file(context: Context, query: FileQuery) -> FileView:
    """One file. Kept cases and recordings need `content`. An admin may open one that the draft
    could have, and has not yet."""
    version, file = opened(context, query.revision), query.file
    is_held = file in version.snapshot
    editable = version.is_draft and context.may(ADMINISTER)
    if not is_held and not editable:
        fix = did_you_mean(file, version.snapshot)
        raise NotFoundError.of("no-file", f"{version.label} has no file {file!r}", fix)
    try:
        if editable:
            require_editable(context, version, file)
    except GreenroomError:
        if not is_held:
            raise
        editable = False
    text = version.snapshot[file] if is_held else version.folder.read_text(file)
    if text is None:
        return FileView(file, "", NO_FILE, is_held, editable)
    if is_content(file, text, context.limits):
        if not context.person.content:
            return FileView(file, None, version_of(text), is_held, editable)
        look_at_files(context, "workspace.read", version.revision, [file])
    return FileView(file, with_line_feeds(text), version_of(text), is_held, editable)
