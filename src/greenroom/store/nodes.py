"""What nodes say of themselves. It is shown to people, and no decision of the gate reads it."""

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, delete, func, insert, select, update

from greenroom.core.codec import encoded
from greenroom.core.durations import DAY, SECOND
from greenroom.store.schema import nodes, runs

REPORT_SECONDS = 5
_SILENT_AFTER, _FORGOTTEN_AFTER = 30 * SECOND, DAY


class Report(Struct, kw_only=True):
    id: str
    pool: str
    host: str
    version: str
    started_at: int
    heard_at: int
    has_stopped: bool = False
    running: int = 0  # jobs and lent tasks
    capacity: int
    takes_drafts: bool = True
    revision: str | None = None  # whose sources it started
    has_listed: bool = False
    failures: dict[str, str] = {}  # why, for each source that it could not start

    def is_up(self, now: int) -> bool:
        return not self.has_stopped and self.heard_at > now - _SILENT_AFTER


class Listings(Struct):
    started: dict[str, str] = {}  # each Python or MCP source's `stored_listing`
    declared: list[str] = []  # the functions of OpenAPI sources


_decode = msgspec.json.Decoder(Report).decode
_decode_listings = msgspec.json.Decoder(Listings).decode


def write_report(connection: Connection, report: Report) -> bool:
    """Whether the node was unknown, and so has no listings."""
    values = {
        "pool": report.pool,
        "heard_at": report.heard_at,
        "has_stopped": report.has_stopped,
        "report": encoded(report)[1],
    }
    if connection.execute(update(nodes).where(nodes.c.id == report.id).values(values)).rowcount:
        return False
    connection.execute(insert(nodes), {"id": report.id, "listings": b"{}", **values})
    return True


def write_listings(connection: Connection, node: str, listings: Listings) -> None:
    body = encoded(listings)[1]
    connection.execute(update(nodes).where(nodes.c.id == node).values(listings=body))


def remembered(connection: Connection, now: int) -> list[Report]:
    query = select(nodes.c.report).where(nodes.c.heard_at > now - _FORGOTTEN_AFTER)
    return [_decode(body) for body in connection.scalars(query.order_by(nodes.c.id))]


def served_pools(connection: Connection, now: int) -> set[str]:
    """Those with a node that is up."""
    query = select(nodes.c.pool).where(nodes.c.heard_at > now - _SILENT_AFTER, ~nodes.c.has_stopped)
    return set(connection.scalars(query))


def has_node(connection: Connection, pool: str, now: int) -> bool:
    return pool in served_pools(connection, now)


def listings_of(connection: Connection, node: str) -> Listings:
    body = connection.scalar(select(nodes.c.listings).where(nodes.c.id == node)) or b"{}"
    return _decode_listings(body)


def jobs_by_pool(connection: Connection) -> dict[str, int]:
    """Those that have not ended."""
    query = select(runs.c.pool, func.count()).where(runs.c.pool.is_not(None)).group_by(runs.c.pool)
    return {row[0]: row[1] for row in connection.execute(query)}


def forget_nodes(connection: Connection, now: int) -> None:
    connection.execute(delete(nodes).where(nodes.c.heard_at <= now - _FORGOTTEN_AFTER))
