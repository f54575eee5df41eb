"""Files a change request."""

import secrets
from collections.abc import Sequence

from sqlalchemy import Connection

from greenroom.app.context import Context
from greenroom.core.durations import SECOND
from greenroom.core.figures import timestamp
from greenroom.core.message import Json
from greenroom.policy.change_request import ChangeRequest, Weakening
from greenroom.policy.rules import Policy
from greenroom.store import changes, policies


def file_change(
    context: Context,
    connection: Connection,
    kind: str,
    summary: str,
    *,
    policy: Policy | None = None,
    body: dict[str, Json] | None = None,
    weakenings: Sequence[Weakening] = (),
    reason: str | None = None,
) -> ChangeRequest:
    """`policy` is the present one as the change would leave it. Without `weakenings`, any admin
    may approve it, its proposer too."""
    change = ChangeRequest(
        id=f"chg-{secrets.token_hex(6)}",
        kind=kind,
        summary=summary,
        reason=reason,
        proposed_by=context.person.name,
        proposed_at=timestamp(context.now() // SECOND * SECOND),
        based_on=policies.present_number(connection),
        policy=policy,
        body=body or {},
        weakenings=tuple(weakenings),
    )
    changes.add_change(connection, change)
    why = [one.code for one in weakenings]
    context.audit(connection, "change.propose", change.id, kind=kind, summary=summary, why=why)
    return change
