"""The operation that saves a revision."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from greenroom.app.context import Context
from greenroom.app.operation import Name, Request, operation
from greenroom.app.plugins.versions import DRAFT, opened, own_tenant
from greenroom.core.access import ADMINISTER
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import GreenroomError
from greenroom.store.files.git_commits import snapshot_of_commit
from greenroom.store.files.git_source import GitSource
from greenroom.store.files.snapshots import Snapshot
from greenroom.store.revisions import Save, add_save, saves_of, store_revision

Note = Annotated[str, Meta(max_length=1000)]


class SaveRequest(Request):
    message: Note | None = None
    git: Name | None = None  # a commit of the folder's repository, in place of the draft


class SavedRevision(Struct):
    status: Literal["saved", "unchanged"]  # unchanged: it was the head already
    revision: str
    files: int
    git: GitSource | None
    warnings: list[Diagnostic]


@operation("plugin.save", ADMINISTER)
def save_revision(context: Context, request: SaveRequest) -> SavedRevision:
    """Save the draft, or a git commit, as the head. It need not be valid, and nothing runs."""
    snapshot, git = to_save(context, request.git)
    is_new = save_snapshot(context, snapshot, git, request.message)
    status: Literal["saved", "unchanged"] = "saved" if is_new else "unchanged"
    return SavedRevision(status, snapshot.revision, len(snapshot), git, snapshot.left_out)


def to_save(context: Context, ref: str | None) -> tuple[Snapshot, GitSource | None]:
    if ref is not None:
        return snapshot_of_commit(own_tenant(context).root, ref, context.limits)
    snapshot = opened(context, DRAFT).snapshot
    if all(file.lower().startswith("readme") for file in snapshot):
        fix = "run this in the plugin's folder, or give --plugin; `greenroom init` starts one"
        raise GreenroomError.of("no-plugin", "the folder has none of a plugin's files", fix)
    return snapshot, None


def save_snapshot(
    context: Context, snapshot: Snapshot, git: GitSource | None, message: str | None
) -> bool:
    """False when the log would learn nothing from it."""
    message = (message or "").strip() or None
    with context.store(create=True).writing() as connection:
        now, revision = context.now(), snapshot.revision
        store_revision(connection, snapshot, now)
        for head in saves_of(connection, limit=1):
            if head.revision == revision and git in (None, head.git):
                return False
        add_save(connection, Save(revision, now, context.person.name, message, git))
        details = {"commit": git.commit} if git else {}
        context.audit(connection, "plugin.save", revision, files=len(snapshot), **details)
    return True
