"""A request for a catalog ends when the edit behind it is undone."""

from collections.abc import Iterator

from msgspec.structs import replace
from sqlalchemy import Connection

from greenroom.policy.change_request import ChangeRequest
from greenroom.policy.inventory import Inventory
from greenroom.policy.weakening import Succession, weakenings
from greenroom.store import changes, policies
from greenroom.store.approved_catalog import read_catalog


def resting_on_files(connection: Connection) -> list[ChangeRequest]:
    """The waiting requests that hold a copy of the running catalog, which may since have changed.
    An install holds its own revision."""
    pending = changes.latest_changes(connection, "pending")
    return [one for one in pending if one.kind in ("catalog", "classes")]


def undone(
    connection: Connection, running: Inventory, now: int
) -> Iterator[tuple[ChangeRequest, str]]:
    """Each request that `running` no longer asks for, with the reason."""
    for change in resting_on_files(connection):
        approved, asked = read_catalog(connection), change.catalog
        if approved is None or asked is None:
            continue
        if running.plugin not in (approved.plugin, asked.plugin):  # another folder, on this store
            continue
        policy = policies.present(connection).policy
        wanted = _as_listed_in(asked, running).with_classes(change.body.get("classes", {}))
        if weakenings(policy, Succession(approved, wanted, policy).approved, policy, asked, now):
            yield change, "the catalog has changed again, and is no longer as loose as this"
        elif change.kind == "catalog" and not weakenings(policy, approved, policy, wanted, now):
            yield change, "the catalog that runs needs no approval, so no job waits for it"


def _as_listed_in(asked: Inventory, running: Inventory) -> Inventory:
    """A source that was not started now, and is unchanged, lists what it did for the request."""
    same = {
        name: asked.sources[name]
        for name, one in running.sources.items()
        if not one.is_listed and asked.sources.get(name) == replace(one, is_listed=True)
    }
    tools = {name: one for name, one in asked.tools.items() if one.source in same}
    return replace(running, sources=running.sources | same, tools=tools | running.tools)
