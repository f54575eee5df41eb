"""What becomes of waiting requests when the policy, or the installed revision, moves on."""

from msgspec.structs import replace
from sqlalchemy import Connection

from greenroom.app.changes.kinds import kind_of
from greenroom.app.context import Context
from greenroom.core.errors import ConflictError
from greenroom.core.figures import to_the_second
from greenroom.policy.change_request import ChangeRequest
from greenroom.policy.changes import Changes, changes_between
from greenroom.policy.merging import merged
from greenroom.policy.reading import problems_of
from greenroom.policy.rules import Policy
from greenroom.store import changes, policies


def base_of(connection: Connection, change: ChangeRequest) -> Policy:
    found = policies.version_of(connection, change.based_on)
    assert found is not None  # versions are never deleted
    return found.policy


def carried_over(context: Context, base: Policy, proposed: Policy, present: Policy) -> Policy:
    """The present policy as the proposal would leave it. Raises `ConflictError`."""
    new = merged(base, proposed, present)
    if problems := problems_of(new, context.limits):
        message = f"it no longer fits the policy: {problems[0].message}"
        raise ConflictError.of("stale", message, "deny it, and make the change again")
    return new


def close_overtaken(context: Context, connection: Connection, *, but: str | None) -> None:
    """In the transaction that saves a policy or installs. `but` is the request being approved."""
    for change in changes.latest_changes(connection, "pending"):
        if change.id != but and (why := _why_overtaken(context, connection, change)):
            overtake(context, connection, change, why)


def overtake(context: Context, connection: Connection, change: ChangeRequest, why: str) -> None:
    closed = replace(
        change,
        status="overtaken",
        decided_by=context.person.name,
        decided_at=to_the_second(context.now()),
        note=why,
    )
    changes.update_change(connection, closed)
    context.audit(connection, "change.overtake", change.id, proposer=change.proposed_by)


def _why_overtaken(context: Context, connection: Connection, change: ChangeRequest) -> str | None:
    present = policies.present(connection).policy
    if change.kind == "catalog" and not present.four_eyes:
        return "four eyes is off, so no job waits for it"
    try:
        kind_of(change).refuse_if_stale(connection, change)
        if change.policy is None:
            return None
        new = carried_over(context, base_of(connection, change), change.policy, present)
    except ConflictError as error:
        return error.diagnostics[0].message
    if change.kind == "policy" and changes_between(present, new) == Changes():
        return "the policy already says so"
    return None
