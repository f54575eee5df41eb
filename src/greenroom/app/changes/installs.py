"""An install or a rollback that waits, because its catalog is looser than the approved one."""

import msgspec
from sqlalchemy import Connection

from greenroom.app.changes.catalogs import hold_if_looser, inventory_with
from greenroom.app.changes.kinds import Kind
from greenroom.app.context import Context
from greenroom.app.plugins.placing import Placement, put_in_place, refuse_if_overtaken
from greenroom.app.plugins.versions import opened
from greenroom.policy.change_request import ChangeRequest
from greenroom.store.approved_catalog import catalog_number


def held_placement(
    context: Context, connection: Connection, placement: Placement
) -> ChangeRequest | None:
    """None when it may be put in place, in this transaction."""
    if not catalog_number(connection):
        return None
    program = opened(context, placement.revision).program()
    known = inventory_with(context.tenant, program, placement.stored_listings)
    doing = "install" if placement.kind == "install" else "roll back to"
    summary, body = f"{doing} revision {placement.revision[:12]}", msgspec.to_builtins(placement)
    return hold_if_looser(context, connection, known, "install", summary, body, placement.reason)


class _Install(Kind):
    def refuse_if_stale(self, connection: Connection, change: ChangeRequest) -> None:
        refuse_if_overtaken(connection, msgspec.convert(change.body, Placement))

    def apply(self, context: Context, connection: Connection, change: ChangeRequest) -> None:
        put_in_place(context, connection, msgspec.convert(change.body, Placement), change.id)


KIND = _Install()
