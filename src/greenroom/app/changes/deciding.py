"""The operations that approve and deny a change request."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from greenroom.app.changes.approvers import approvers_of, who_may_approve, why_barred
from greenroom.app.changes.catalogs import close_undone
from greenroom.app.changes.judging import Review, review
from greenroom.app.changes.kinds import kind_of
from greenroom.app.context import Context
from greenroom.app.operation import Name, Request, operation
from greenroom.app.policy.linting import lint_policy
from greenroom.app.policy.saving import NOT_LINTED, add_version
from greenroom.core.access import ADMINISTER, ITSELF
from greenroom.core.errors import (
    ConflictError,
    ForbiddenError,
    GreenroomError,
    NotFoundError,
    PluginError,
)
from greenroom.core.figures import to_the_second
from greenroom.core.message import Json
from greenroom.policy.change_request import DRAFT, ChangeRequest, Status, status_word
from greenroom.policy.lint import LintWarning
from greenroom.policy.stamping import Stamp, stamped
from greenroom.policy.weakening import Succession
from greenroom.store import changes
from greenroom.store.approved_catalog import read_catalog, write_catalog

Note = Annotated[str, Meta(max_length=500)]


class Verdict(Request):
    id: Name
    seen: Name | None = None  # from `change.show`: approve only if it still reads the same
    note: Note | None = None


class ChangeDenial(Request):
    id: Name
    note: Note | None = None


class Decided(Struct, kw_only=True):
    status: Status
    change: str
    summary: str
    version: int | None = None  # of the policy, once it is applied
    result: dict[str, Json] = {}
    warnings: list[LintWarning] = []
    notes: list[str] = []


def existing_change(connection: Connection, change_id: str) -> ChangeRequest:
    change = changes.find_change(connection, change_id)
    if change is None:
        message = f"there is no change request {change_id[:100]!r}"
        raise NotFoundError.of("no-change", message, "`greenroom change list --all` lists them")
    return change


@operation("change.approve", ADMINISTER)
def approve_change(context: Context, request: Verdict) -> Decided:
    """Apply a waiting change, judged again against the present policy. Under four eyes, its
    proposer cannot. A catalog that changed by itself takes two approvals."""
    close_undone(context)
    try:
        with context.store().writing() as connection:
            change = _pending(connection, request.id)
            found = _approvable(context, connection, change, request.seen)
            if change.proposed_by == ITSELF and found.weakenings:
                return _take_up(context, connection, change, found)
            change = _apply(context, connection, change, found, request.note)
    except ForbiddenError as error:
        context.record("change.refuse", request.id, why=error.diagnostics[0].message)
        raise
    decided = Decided(
        status="applied", change=change.id, summary=change.summary, version=change.version
    )
    _finish(context, change, decided)
    if change.policy is not None:
        try:
            linted = lint_policy(context, stamped(found.new, found.old, None), None)
        except PluginError:
            decided.notes.append(NOT_LINTED)
        else:
            decided.warnings, decided.notes = linted.warnings, decided.notes + linted.notes
    return decided


@operation("change.deny", ADMINISTER)
def deny_change(context: Context, request: ChangeDenial) -> Decided:
    """Close a waiting change without applying it, with the status `rejected`. For its proposer,
    that withdraws it."""
    with context.store().writing() as connection:
        change = _pending(connection, request.id)
        is_own = change.proposed_by == context.person.name
        change = _closed(context, change, "withdrawn" if is_own else "rejected", request.note)
        changes.update_change(connection, change)
        context.audit(connection, "change.withdraw" if is_own else "change.reject", change.id)
    return Decided(status=change.status, change=change.id, summary=change.summary)


@operation("change.reject", ADMINISTER)
def reject_change(context: Context, request: ChangeDenial) -> Decided:
    """Another name for `change.deny`."""
    return deny_change(context, request)


def _pending(connection: Connection, change_id: str) -> ChangeRequest:
    change = existing_change(connection, change_id)
    if change.status == "overtaken":
        message = f"{change.id} was overtaken, and is closed: {change.note}"
        raise ConflictError.of("stale", message, "make the change again, if it is still wanted")
    if change.status != "pending":
        done = "approved" if change.status == "applied" else status_word(change.status)
        raise ConflictError.of("decided", f"{change.decided_by} has {done} {change.id} already")
    return change


def _approvable(
    context: Context, connection: Connection, change: ChangeRequest, seen: str | None
) -> Review:
    kind, found = kind_of(change), review(context, connection, change)
    context.require(kind.access, "approving this change")
    needs_second, sides = change.weakenings or found.weakenings, (change, found.old, found.new)
    if needs_second and (why := why_barred(connection, context.person, *sides)):
        who = who_may_approve(approvers_of(connection, *sides, context.now()))
        message = f"{change.id} needs a second admin: {why}"
        raise ForbiddenError.of("four-eyes", message, who[0].lower() + who[1:].rstrip("."))
    if found.stale:
        raise found.stale
    if seen != found.seen and not (seen is None and found.is_as_proposed):
        since = "it was proposed" if seen is None else "you looked"
        message = f"the policy or the catalog has changed since {since}, and it was judged again"
        fix = f"`greenroom change show {change.id}` says what it does now, and how to approve that"
        raise ConflictError.of("changed", message, fix)
    kind.check(context, change, found.old, found.new)
    return found


def _take_up(
    context: Context, connection: Connection, change: ChangeRequest, found: Review
) -> Decided:
    """Nobody knows who changed the files or the server, so the first admin only proposes it."""
    person = context.person
    change = replace(change, proposed_by=person.name, counts_as=person.counts_as)
    changes.update_change(connection, change)
    context.audit(connection, "change.propose", change.id, kind=change.kind, summary=change.summary)
    others = approvers_of(connection, change, found.old, found.new, context.now())
    notes = [f"You are now its proposer. {who_may_approve(others)}"]
    return Decided(status="pending", change=change.id, summary=change.summary, notes=notes)


def _apply(
    context: Context, connection: Connection, change: ChangeRequest, found: Review, note: str | None
) -> ChangeRequest:
    link = change.id if change.kind == DRAFT else None
    stamp = Stamp(context.now(), change.proposed_by, context.person.name, link)
    new, version = stamped(found.new, found.old, stamp), found.version
    if new != found.old:
        version = add_version(context, connection, found.old, new, change)
    if change.catalog is not None and (approved := read_catalog(connection)):
        write_catalog(connection, Succession(approved, change.catalog, new).approved)
    change = replace(
        _closed(context, change, "applied", note),
        version=version,
        weakenings=tuple(found.weakenings) or change.weakenings,
        diff=found.diff,
    )
    kind_of(change).apply(context, connection, change)
    changes.update_change(connection, change)
    context.audit(connection, "change.approve", change.id, proposer=change.proposed_by)
    return change


def _finish(context: Context, change: ChangeRequest, decided: Decided) -> None:
    try:
        decided.result = kind_of(change).afterwards(context, change)
    except GreenroomError as error:
        decided.notes.append(f"It is approved, but what follows from it failed: {error}")
    if decided.result:
        with context.store().writing() as connection:
            changes.update_change(
                connection, replace(change, result=change.result | decided.result)
            )


def _closed(
    context: Context, change: ChangeRequest, status: Status, note: str | None
) -> ChangeRequest:
    at = to_the_second(context.now())
    return replace(change, status=status, decided_by=context.person.name, decided_at=at, note=note)
