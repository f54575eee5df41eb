"""A job of a pool that can go on, and that no node has taken yet."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from greenroom.app.runs.holders import is_due
from greenroom.core.durations import SECOND
from greenroom.core.pools import no_node_in
from greenroom.runtime.journal import Entry
from greenroom.runtime.node_waits import node_wait
from greenroom.store.nodes import has_node
from greenroom.store.runs import Run

_GRACE = 2 * SECOND  # in which a node finds a new tenant


class Queued(NamedTuple):
    wait: Entry  # it is stored once a node ends it
    hindrance: str | None  # why none will, as things stand


def queued(connection: Connection, run: Run, entries: Sequence[Entry], now: int) -> Queued | None:
    if run.pool is None or run.cancelled or not is_due(run, now):
        return None
    since = queued_since(run, now)
    hindrance = run.problem if run.queued_at else None  # Temporal could not be told
    if hindrance is None and now - since > _GRACE and not has_node(connection, run.pool, now):
        hindrance = no_node_in(run.pool)
    return Queued(node_wait(entries, run.pool, since), hindrance)


def queued_since(run: Run, now: int) -> int:
    """Its start or answer; else the end of its pause, or of a dead node's lease."""
    return min(run.queued_at or run.due_at or now, now)
