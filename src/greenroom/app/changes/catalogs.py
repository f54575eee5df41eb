"""Under four eyes, nothing looser than the approved catalog reaches the gate."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace as with_fields

from msgspec.structs import replace
from sqlalchemy import Connection

from greenroom.app.changes.filing import file_change
from greenroom.app.changes.kinds import Kind
from greenroom.app.changes.overtaking import overtake
from greenroom.app.changes.undoing import resting_on_files, undone
from greenroom.app.context import Context
from greenroom.app.plugins.versions import running_version
from greenroom.app.tenant import Tenant
from greenroom.core.access import ITSELF, Person
from greenroom.core.errors import GreenroomError, PluginError
from greenroom.core.message import Json
from greenroom.policy.change_request import ChangeRequest, Weakening
from greenroom.policy.inventory import Inventory, inventory_of
from greenroom.policy.rules import Policy
from greenroom.policy.weakening import Succession, weakenings
from greenroom.spec.listing import from_stored
from greenroom.spec.program import Program
from greenroom.store import policies
from greenroom.store.approved_catalog import read_catalog, write_catalog
from greenroom.store.installs import installed_listings, last_install


def inventory_with(tenant: Tenant, program: Program, listings: Mapping[str, bytes]) -> Inventory:
    """`listings` are what the sources that must be started have listed."""
    plugin = program.plugin
    started = [n for n, one in plugin.tools.sources.items() if one.is_started and n in listings]
    listed = (one for name in started for one in from_stored(name, listings[name]))
    whole = with_fields(plugin, listed=(*plugin.listed, *listed))
    return inventory_of(tenant.folder.name_of(plugin), whole, program, started)


def follow_switch(context: Context, connection: Connection, old: Policy, new: Policy) -> None:
    """What runs when four eyes is turned on is the first approved catalog."""
    if old.four_eyes and not new.four_eyes:
        write_catalog(connection, None)
    elif new.four_eyes and not old.four_eyes:
        try:
            program = running_version(context).program()
        except PluginError:
            message = "four eyes starts from the plugin's catalog, and its files do not load"
            raise GreenroomError.of(
                "bad-four_eyes", message, "`greenroom plugin check` says what to mend"
            ) from None
        listings = installed_listings(connection, program.revision) or context.tenant.listings()
        write_catalog(connection, inventory_with(context.tenant, program, listings))


def catch_up(context: Context, connection: Connection, policy: Policy) -> None:
    """Takes in what has been declared or tightened in the running files since their last job."""
    with suppress(PluginError):
        known = inventory_with(context.tenant, running_version(context).program(), {})
        take_unless_looser(context, connection, policy, known)


def approved_in_place_of_files(context: Context) -> Inventory | None:
    """The approved catalog, while the running files are looser and their jobs are held."""
    with context.store().reading() as connection, suppress(PluginError):
        if approved := read_catalog(connection):
            known = inventory_with(context.tenant, running_version(context).program(), {})
            policy = policies.present(connection).policy
            return approved if weakenings(policy, approved, policy, known, context.now()) else None
    return None


def undone_in_files(context: Context, connection: Connection) -> list[tuple[ChangeRequest, str]]:
    """The waiting requests that the running files no longer ask for, each with the reason."""
    with suppress(PluginError):
        if resting_on_files(connection):
            known = inventory_with(context.tenant, running_version(context).program(), {})
            return list(undone(connection, known, context.now()))
    return []


def close_undone(context: Context) -> None:
    """Nothing tells of an edit, so this comes before a request is listed, shown or approved."""
    with context.store().reading() as connection:
        if not undone_in_files(context, connection):
            return
    itself = Context(context.tenant, Person(ITSELF, None))
    with context.store().writing() as connection:
        for change, why in undone_in_files(context, connection):
            overtake(itself, connection, change, why)


def looser_than_approved(
    connection: Connection, policy: Policy, known: Inventory, now: int
) -> list[Weakening]:
    approved = read_catalog(connection)
    return [] if approved is None else weakenings(policy, approved, policy, known, now)


def take_unless_looser(
    context: Context, connection: Connection, policy: Policy, known: Inventory
) -> list[Weakening]:
    """Makes it the approved catalog, or says why that needs two people."""
    approved = read_catalog(connection)
    if approved is None or (after := Succession(approved, known, policy).after) == approved:
        return []
    found = weakenings(policy, approved, policy, known, context.now())
    if not found:
        write_catalog(connection, after)
        context.audit(connection, "catalog.accept", known.plugin)
    return found


def hold_if_looser(
    context: Context,
    connection: Connection,
    known: Inventory,
    kind: str,
    summary: str,
    body: dict[str, Json],
    reason: str | None = None,
) -> ChangeRequest | None:
    """None when the catalog may go ahead, in this transaction."""
    found = take_unless_looser(context, connection, policies.present(connection).policy, known)
    if not found:
        return None
    return file_change(
        context,
        connection,
        kind,
        summary,
        catalog=known,
        body=body,
        weakenings=found,
        reason=reason,
    )


def admit(tenant: Tenant, program: Program, known: Inventory, *, is_resumed: bool) -> None:
    """Raises `PluginError` unless a live job may run with this catalog."""
    context = Context(tenant, Person(ITSELF, None))
    with tenant.store().writing() as connection:
        policy, now = policies.present(connection).policy, time.time_ns()
        is_pinned = installed_listings(connection, program.revision) is not None
        if is_resumed and (is_pinned or not _has_a_server_loosened(connection, policy, known, now)):
            return
        if _is_what_runs(tenant, connection, program):
            for waiting, why in undone(connection, known, now):
                overtake(context, connection, waiting, why)
            summary = f"run the plugin {known.plugin} with its changed catalog"
            change = hold_if_looser(context, connection, known, "catalog", summary, {})
            if change is None:
                return
            found = list(change.weakenings)
            fix = f"undo that, or have two admins approve it: `greenroom change show {change.id}`"
        else:
            found = looser_than_approved(connection, policy, known, now)
            fix = "install it, which another admin then approves; tests and replays need nobody"
    if found:
        more = f", and {len(found) - 1} more" if len(found) > 1 else ""
        message = f"under four eyes, the catalog cannot loosen by itself: {found[0].message}{more}"
        raise PluginError.of("four-eyes", message, fix)


def _is_what_runs(tenant: Tenant, connection: Connection, program: Program) -> bool:
    if last := last_install(connection):
        return last[1] == program.revision
    with suppress(PluginError):
        return tenant.programs.draft().files == program.files
    return False


def _has_a_server_loosened(
    connection: Connection, policy: Policy, known: Inventory, now: int
) -> bool:
    """A job keeps the files that it began with, but a draft's servers list their tools anew."""
    approved = read_catalog(connection) or known
    servers = {
        name
        for name, one in known.sources.items()
        if one.kind == "mcp" and one.is_listed and approved.sources.get(name) == one
    }
    tools = {name: one for name, one in known.tools.items() if one.source not in servers}
    tools |= {name: one for name, one in approved.tools.items() if one.source in servers}
    return bool(weakenings(policy, replace(known, tools=tools), policy, known, now))


class _Catalog(Kind):
    def check(self, context: Context, change: ChangeRequest, old: Policy, new: Policy) -> None:
        running_version(context).program()  # files that do not load may no longer ask for it


KIND = _Catalog()
