"""The operation that lists the nodes, and whether a pool has any."""

from collections import Counter
from typing import Literal, TypeAlias

from msgspec import Struct
from sqlalchemy import Connection

from greenroom.app.context import Context
from greenroom.app.operation import Name, Request, operation
from greenroom.core.access import OPERATE, VIEW
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.figures import timestamp
from greenroom.spec.listing import from_stored
from greenroom.store import nodes
from greenroom.store.nodes import Listings, Report

Status: TypeAlias = Literal["up", "silent", "stopped"]
_ORDER = ("up", "silent", "stopped")
_WITHHELD = "the reason needs the operator role"


class NodeQuery(Request):
    pool: Name | None = None


class Node(Struct, kw_only=True):
    id: str
    pool: str
    status: Status  # silent: it did not say that it stopped, and no longer reports
    host: str
    version: str
    started_at: str
    heard_at: str
    running: int | None  # jobs and lent tasks; None unless it is up
    capacity: int
    takes_drafts: bool
    revision: str | None  # whose sources it started; None for its own folder's
    functions: list[str] | None  # None unless it is up, and has tried to list them
    failures: dict[str, str]  # why, for each source that it could not start


class NodeList(Struct):
    pools: dict[str, int]  # how many nodes are up in each
    nodes: list[Node]

    @property
    def for_drafts(self) -> dict[str, int]:
        """The pools that could run a comparison now."""
        closed = {node.pool for node in self.nodes if node.status == "up" and not node.takes_drafts}
        return {pool: up for pool, up in self.pools.items() if up and pool not in closed}


@operation("node.list", VIEW)
def list_nodes(context: Context, query: NodeQuery) -> NodeList:
    """The nodes that have reported within a day, by pool. Why a source did not start needs the
    operator role, as starting it does."""
    now = context.now()
    with context.store().reading() as connection:
        found = [
            _node(context, connection, report, now)
            for report in nodes.remembered(connection, now)
            if query.pool in (None, report.pool)
        ]
    found.sort(key=lambda node: (node.pool, _ORDER.index(node.status), node.started_at))
    up = Counter(node.pool for node in found if node.status == "up")
    return NodeList({node.pool: up[node.pool] for node in found}, found)


def _node(context: Context, connection: Connection, report: Report, now: int) -> Node:
    status: Status = "up" if report.is_up(now) else "stopped" if report.has_stopped else "silent"
    has_listed, shows_why = status == "up" and report.has_listed, context.may(OPERATE)
    return Node(
        id=report.id,
        pool=report.pool,
        status=status,
        host=report.host,
        version=report.version,
        started_at=timestamp(report.started_at),
        heard_at=timestamp(report.heard_at),
        running=report.running if status == "up" else None,
        capacity=report.capacity,
        takes_drafts=report.takes_drafts,
        revision=report.revision,
        functions=_names(nodes.listings_of(connection, report.id)) if has_listed else None,
        failures=report.failures if shows_why else dict.fromkeys(report.failures, _WITHHELD),
    )


def _names(listings: Listings) -> list[str]:
    started = (from_stored(source, body.encode()) for source, body in listings.started.items())
    return sorted([*listings.declared, *(one.name for some in started for one in some)])


def lack_of_nodes(context: Context, pool: str) -> Diagnostic | None:
    with context.store().reading() as connection:
        served = nodes.served_pools(connection, context.now())
    if pool in served:
        return None
    fix = f"`greenroom node --pool {pool}` starts one"
    fix += f"; these pools have nodes: {', '.join(sorted(served))}" if served else ""
    return Diagnostic("no-node", f"no node serves the pool {pool}", fix=fix)
