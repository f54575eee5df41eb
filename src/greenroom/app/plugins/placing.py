"""Makes a revision the one that runs. Whether it should be has been judged before."""

from typing import Literal

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from greenroom.app.changes.overtaking import close_overtaken
from greenroom.app.context import Context
from greenroom.app.plugins.report import GateReport, Install
from greenroom.core.errors import ConflictError
from greenroom.core.figures import to_the_second
from greenroom.store.installs import add_install, last_install
from greenroom.store.listings import store_listing


class Placement(Struct, kw_only=True):
    """All that an install or a rollback will do, as plain JSON, so that it can wait."""

    kind: Literal["install", "rollback"]
    revision: str
    based_on: int | None  # the number of the install that it was judged against
    back_to: int | None
    restores: int | None = None
    listings: dict[str, str]  # what each Python or MCP source listed, as it is stored
    reason: str | None = None
    gate: GateReport | None = None

    @property
    def stored_listings(self) -> dict[str, bytes]:
        return {source: text.encode() for source, text in self.listings.items()}


def refuse_if_overtaken(connection: Connection, placement: Placement) -> None:
    number, revision = last_install(connection) or (None, "")
    if number != placement.based_on:
        message = f"revision {revision[:12]} was installed meanwhile, so this one was not"
        fix = "see `greenroom plugin log`, and run this again to replace it"
        raise ConflictError.of("changed", message, fix)


def put_in_place(
    context: Context, connection: Connection, placement: Placement, change: str | None = None
) -> Install:
    refuse_if_overtaken(connection, placement)
    gate = placement.gate
    install = Install(
        number=(placement.based_on or 0) + 1,
        kind=placement.kind,
        revision=placement.revision,
        at=to_the_second(context.now()),
        by=context.person.name,
        back_to=placement.back_to,
        restores=placement.restores,
        reason=placement.reason,
        overridden=[check.name for check in gate.checks if check.stops] if gate else [],
        change=change,
        gate=gate and gate.without_content(),
    )
    listings, body = placement.stored_listings, msgspec.json.encode(install)
    add_install(connection, install.number, install.revision, body, listings)
    if install.kind == "install":  # the draft's catalog learns them too
        for source, listed in listings.items():
            store_listing(connection, source, listed)
    given = {"reason": install.reason, "overridden": install.overridden, "change": change}
    details = {key: value for key, value in given.items() if value}
    action = f"plugin.{install.kind}"
    context.audit(connection, action, install.revision, install=install.number, **details)
    close_overtaken(context, connection, but=change)
    return install
