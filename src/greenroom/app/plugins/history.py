"""The operations that say which revisions there are, and which one runs."""

from contextlib import suppress

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.operation import Count, Nothing, Request, operation
from greenroom.app.plugins.report import Install, installs_of
from greenroom.app.plugins.versions import DRAFT, opened
from greenroom.core.access import VIEW
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import to_the_second
from greenroom.store.files.git_source import GitSource
from greenroom.store.installs import last_install
from greenroom.store.revisions import head_revision, saves_of


class PluginState(Struct):
    draft: str | None  # the digest that saving it would give; None when it cannot be read
    head: str | None
    installed: str | None


class LogQuery(Request):
    limit: Count = 50  # of revisions, and of installs; 0 for all


class LoggedRevision(Struct):
    revision: str
    saved_at: str
    saved_by: str
    message: str | None
    git: GitSource | None
    is_head: bool
    is_installed: bool
    was_installed: bool  # so a rollback can go to it


class PluginLog(PluginState):
    total: int
    revisions: list[LoggedRevision]  # newest first
    installs: list[Install]  # with rollbacks, newest first


@operation("plugin.state", VIEW)
def plugin_state(context: Context, _request: Nothing) -> PluginState:
    """The digests of the draft, the head and the installed revision."""
    with context.store().reading() as connection:
        head, last = head_revision(connection), last_install(connection)
    state = PluginState(None, head, last[1] if last else None)
    with suppress(GreenroomError):
        state.draft = opened(context, DRAFT).revision
    return state


@operation("plugin.log", VIEW)
def plugin_log(context: Context, query: LogQuery) -> PluginLog:
    """The saved revisions, and each install with what its gate found."""
    state = plugin_state(context, Nothing())
    with context.store().reading() as connection:
        saves, installs = saves_of(connection), installs_of(connection)
    ran, most = {one.revision for one in installs}, query.limit or None
    revisions = [
        LoggedRevision(
            save.revision,
            to_the_second(save.saved_at),
            save.saved_by,
            save.message,
            save.git,
            is_head=save is saves[0],
            is_installed=save.revision == state.installed,
            was_installed=save.revision in ran,
        )
        for save in saves[:most]
    ]
    return PluginLog(
        state.draft, state.head, state.installed, len(saves), revisions, installs[:most]
    )
