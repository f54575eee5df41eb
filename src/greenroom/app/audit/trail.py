"""The operations that read and verify the audit trail."""

from itertools import islice
from typing import Annotated

from msgspec import Meta, Struct

from greenroom.app.context import Context
from greenroom.app.operation import Count, Request, operation
from greenroom.app.times import moment_of
from greenroom.core import audit
from greenroom.core.access import VIEW_GOVERNANCE
from greenroom.core.audit import AuditEntry, Verdict
from greenroom.core.errors import GreenroomError, NotFoundError
from greenroom.store.audit import all_entries, find_entries


class AuditQuery(Request):
    actor: str | None = None
    action: str | None = None  # `token` finds `token.add` and `token.revoke`
    target: str | None = None
    since: str | None = None
    limit: Count = 50  # 0: all
    offset: Count = 0  # from the latest


class AuditList(Struct):
    total: int
    entries: list[AuditEntry]  # the latest, oldest first


class AuditPage(Request):
    after: Count = 0  # an entry's number
    limit: Annotated[int, Meta(ge=1, le=10_000)] = 10_000


class AuditEntries(Struct):
    entries: list[AuditEntry]


class AuditCheck(Request):
    head: str | None = None  # NUMBER:HASH, as an earlier check gave it


@operation("audit.list", VIEW_GOVERNANCE)
def list_entries(context: Context, query: AuditQuery) -> AuditList:
    """The latest entries of the audit trail."""
    with context.store().reading() as connection:
        total, entries = find_entries(
            connection,
            actor=query.actor,
            action=query.action,
            target=query.target,
            since=moment_of(query.since, "--since", context.now()),
            limit=query.limit,
            offset=query.offset,
        )
    return AuditList(total, entries)


@operation("audit.export", VIEW_GOVERNANCE)
def export_entries(context: Context, page: AuditPage) -> AuditEntries:
    """The trail in order, a page at a time. An empty page is the end."""
    with context.store().reading() as connection:
        return AuditEntries(list(islice(all_entries(connection, page.after), page.limit)))


@operation("audit.verify", VIEW_GOVERNANCE)
def verify_trail(context: Context, check: AuditCheck) -> Verdict:
    """Recompute the chain of hashes, and compare it with a saved head if one is given."""
    saved = saved_head(check.head)
    if saved is None and not (context.tenant.has_store or context.is_edge):
        fix = "name an export, as in `audit verify trail.jsonl`, or the plugin with --plugin"
        raise NotFoundError.of("no-store", "there is no store here, so no trail to verify", fix)
    with context.store().reading() as connection:
        return audit.verify(all_entries(connection), saved)


def saved_head(text: str | None) -> tuple[int, str] | None:
    head = None if text is None else audit.head_in(text)
    if text is not None and head is None:
        fix = "give the NUMBER:HASH that `greenroom audit verify` printed, or a file that holds it"
        raise GreenroomError.of("bad-head", "that is not a saved head", fix)
    return head
