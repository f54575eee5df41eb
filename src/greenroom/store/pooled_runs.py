"""Which jobs belong to a pool, and what Temporal has yet to be told of them."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select, update

from greenroom.store.database import in_chunks
from greenroom.store.schema import approvals, runs


class Pooled(NamedTuple):
    job: str
    pool: str
    signals: int


def _matching(
    connection: Connection, *where: ColumnElement[bool], most: int | None = None
) -> list[Pooled]:
    query = select(runs.c.job, runs.c.pool, runs.c.signals).where(*where).limit(most)
    return [Pooled(*row) for row in connection.execute(query)]


def among(connection: Connection, jobs: Iterable[str]) -> list[Pooled]:
    is_pooled = runs.c.pool.is_not(None)
    chunks = (_matching(connection, is_pooled, runs.c.job.in_(one)) for one in in_chunks(jobs))
    return [one for chunk in chunks for one in chunk]


def untold(connection: Connection, pool: str, before: int, most: int) -> list[Pooled]:
    return _matching(connection, runs.c.untold_at <= before, runs.c.pool == pool, most=most)


def overdue(connection: Connection, pool: str, before: int, most: int) -> list[Pooled]:
    return _matching(connection, runs.c.due_at <= before, runs.c.pool == pool, most=most)


def note_telling(connection: Connection, one: Pooled, problem: str | None) -> None:
    """Unless it has had another answer since, or a node has taken it."""
    values = {"problem": problem} | ({} if problem else {"untold_at": None})
    is_the_same = (runs.c.job == one.job, runs.c.signals == one.signals)
    query = update(runs).where(*is_the_same, runs.c.untold_at.is_not(None))
    connection.execute(query.values(values))


def move(connection: Connection, job: str, pool: str | None) -> None:
    values = {"pool": pool, "queued_at": None, "untold_at": None, "problem": None}
    connection.execute(update(runs).where(runs.c.job == job).values(values))


def next_deadline(connection: Connection, job: str) -> int | None:
    """When one of its approvals is next escalated, or denied."""
    query = select(func.min(approvals.c.wake_at)).where(approvals.c.job == job)
    found: int | None = connection.scalar(query)
    return found
