"""Whom a new token counts as."""

from sqlalchemy import Connection

from greenroom.app.changes.approvers import shortage_of_admins
from greenroom.app.context import Context
from greenroom.policy.second_person import FOUNDER
from greenroom.store import policies


def counted_as(context: Context, connection: Connection, holder: str | None) -> tuple[str, ...]:
    """Whoever issues a token has seen it. So under four eyes it counts as them too, and as all
    that their own token counts as."""
    if not policies.present(connection).policy.four_eyes:
        return ()
    if context.person.is_owner and shortage_of_admins(connection, context.now()):
        return (FOUNDER,)  # or four eyes could never be satisfied, nor turned off
    return tuple(sorted({context.person.name, *context.person.counts_as} - {holder or ""}))
