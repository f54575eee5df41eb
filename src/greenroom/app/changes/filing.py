"""Files a change request."""

import secrets
from collections.abc import Sequence

from msgspec.structs import replace
from sqlalchemy import Connection

from greenroom.app.context import Context
from greenroom.core.events import ChangePending
from greenroom.core.figures import to_the_second
from greenroom.core.message import Json
from greenroom.policy.change_request import ChangeRequest, Weakening
from greenroom.policy.inventory import Inventory
from greenroom.policy.rules import Policy
from greenroom.policy.text_diffs import catalog_diff, policy_diff
from greenroom.store import changes, policies
from greenroom.store.approved_catalog import read_catalog
from greenroom.store.outbox import emit


def file_change(
    context: Context,
    connection: Connection,
    kind: str,
    summary: str,
    *,
    policy: Policy | None = None,
    catalog: Inventory | None = None,
    body: dict[str, Json] | None = None,
    weakenings: Sequence[Weakening] = (),
    reason: str | None = None,
) -> ChangeRequest:
    """`policy` is the present one as the change would leave it. Without `weakenings`, any admin
    may approve it, its proposer too. Asking twice gives the request that waits already."""
    change = ChangeRequest(
        id=f"chg-{secrets.token_hex(6)}",
        kind=kind,
        summary=summary,
        reason=reason,
        proposed_by=context.person.name,
        counts_as=context.person.counts_as,
        proposed_at=to_the_second(context.now()),
        based_on=policies.present_number(connection),
        policy=policy and replace(policy, rules=tuple(one.unstamped() for one in policy.rules)),
        catalog=catalog,
        diff=_diff(connection, policy, catalog),
        body=body or {},
        weakenings=tuple(weakenings),
    )
    for waiting in changes.latest_changes(connection, "pending"):
        if _essence(waiting) == _essence(change):
            return waiting
    changes.add_change(connection, change)
    why = sorted({one.code for one in weakenings})
    context.audit(connection, "change.propose", change.id, kind=kind, summary=summary, why=why)
    if weakenings:
        emit(
            connection, ChangePending(change=change.id, proposer=change.proposed_by), context.now()
        )
    return change


def _essence(change: ChangeRequest) -> tuple[object, ...]:
    if change.kind == "catalog":  # every job that meets it asks
        return change.kind, change.diff, change.weakenings
    who = (change.proposed_by, change.counts_as)
    return change.kind, who, change.based_on, change.policy, change.catalog, change.body


def _diff(
    connection: Connection, policy: Policy | None, catalog: Inventory | None
) -> tuple[str, ...]:
    if policy is not None:
        return policy_diff(policies.present(connection).policy, policy)
    approved = read_catalog(connection)
    return catalog_diff(approved, catalog) if approved and catalog else ()
