"""The jobs that have not ended: their leases, and their journals."""

import time
from collections.abc import Collection, Sequence
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, and_, bindparam, case, delete, func, insert, select, update

from greenroom.core.codec import encoded
from greenroom.runtime.journal import Entry, Start
from greenroom.store.database import Prepared, in_chunks, insert_rows
from greenroom.store.schema import journal, runs

_decode_start = msgspec.json.Decoder(Start).decode
_decode_entry = msgspec.json.Decoder(Entry).decode
_RUN = Prepared(select(runs).where(runs.c.job == bindparam("job")))
# The holder too: a server that crashes can forget an epoch, and give it out again.
_HELD = and_(*(runs.c[name] == bindparam(name) for name in ("job", "epoch", "holder")))
_IS_CANCELLED = Prepared(select(runs.c.cancelled).where(_HELD))
_WRITE = Prepared(insert(journal))
_AT_PLACE = and_(journal.c.job == bindparam("of"), journal.c.place == bindparam("at"))
_REWRITE = Prepared(update(journal).where(_AT_PLACE).values(body=bindparam("body")))
_OF_JOB = journal.c.job == bindparam("job")
_FROM_PLACE = select(journal.c.body).where(_OF_JOB, journal.c.place >= bindparam("first"))
_ENTRIES = Prepared(_FROM_PLACE.order_by(journal.c.place))
_CLEAR = Prepared(delete(journal).where(_OF_JOB))
_END = Prepared(delete(runs).where(runs.c.job == bindparam("job")))
_LEASES = select(runs.c.job, runs.c.holder, runs.c.cancelled, runs.c.signals)
_HELD_BY = Prepared(_LEASES.where(runs.c.holder == bindparam("holder")))
_HELD_BY_ANY = Prepared(_LEASES.where(runs.c.holder.is_not(None), runs.c.pool.is_(None)))
_TAKEN = ("epoch", "holder", "due_at", "problem", "queued_at", "untold_at")
_TAKE = Prepared(
    update(runs).where(runs.c.job == bindparam("of")).values({n: bindparam(n) for n in _TAKEN})
)


class Run(NamedTuple):
    job: str
    epoch: int
    holder: str | None
    due_at: int | None
    signals: int
    cancelled: bool
    problem: str | None
    start: Start
    pool: str | None = None
    queued_at: int | None = None


def add_run(connection: Connection, start: Start, due_at: int, pool: str | None = None) -> None:
    since = due_at if pool else None
    row = (start.job, 0, None, due_at, 0, False, None, encoded(start)[1], pool, since, since)
    insert_rows(connection, runs, [row])


def run_of(connection: Connection, job: str) -> Run | None:
    for *lease, cancelled, problem, body, pool, queued_at, _ in _RUN(
        connection, job=job
    ).fetchall():
        return Run._make((*lease, bool(cancelled), problem, _decode_start(body), pool, queued_at))
    return None


def take(connection: Connection, run: Run, holder: str, until: int) -> Run:
    """Whoever held it can write no more."""
    cleared = {"problem": None, "queued_at": None, "untold_at": None}
    _TAKE(connection, of=run.job, epoch=run.epoch + 1, holder=holder, due_at=until, **cleared)
    return run._replace(
        epoch=run.epoch + 1, holder=holder, due_at=until, problem=None, queued_at=None
    )


def is_cancelled(connection: Connection, run: Run) -> bool | None:
    """None when its lease is no longer this one."""
    rows = _IS_CANCELLED(connection, job=run.job, epoch=run.epoch, holder=run.holder).fetchall()
    return bool(rows[0][0]) if rows else None


def release(
    connection: Connection, run: Run, due_at: int | None, problem: str | None = None
) -> None:
    """An answer that came while it ran makes it due at once."""
    due = case((runs.c.signals != run.signals, 0), else_=due_at)
    values = {"holder": None, "due_at": due, "problem": problem}
    connection.execute(update(runs).where(runs.c.job == run.job).values(values))


def signal(connection: Connection, job: str, *, cancel: bool = False) -> None:
    due = case((runs.c.holder.is_(None), 0), else_=runs.c.due_at)
    values = {"signals": runs.c.signals + 1, "due_at": due} | (
        {"cancelled": True} if cancel else {}
    )
    connection.execute(update(runs).where(runs.c.job == job).values(values))
    now, of_a_pool = time.time_ns(), update(runs).where(runs.c.job == job, runs.c.pool.is_not(None))
    since = func.coalesce(runs.c.queued_at, now)
    connection.execute(of_a_pool.values(queued_at=since, untold_at=now, problem=None))


def renew(connection: Connection, holder: str, jobs: Collection[str], until: int) -> None:
    for chunk in in_chunks(jobs):
        own = update(runs).where(runs.c.holder == holder, runs.c.job.in_(chunk))
        connection.execute(own.values(due_at=until))


class Held(NamedTuple):
    holder: str
    cancelled: bool
    signals: int


def held(connection: Connection, holder: str | None = None) -> dict[str, Held]:
    """By this holder; with none, by any process that is no node."""
    rows = (_HELD_BY if holder else _HELD_BY_ANY)(connection, holder=holder).fetchall()
    return {job: Held(by, bool(cancelled), signals) for job, by, cancelled, signals in rows}


def due(connection: Connection, now: int, most: int | None) -> list[str]:
    """Those of no pool."""
    query = select(runs.c.job).where(runs.c.due_at <= now, runs.c.pool.is_(None))
    return list(connection.scalars(query.order_by(runs.c.due_at).limit(most)))


def write_entries(
    connection: Connection, job: str, entries: Sequence[Entry], known: Collection[int]
) -> int:
    """`known` has the places that are written already. Returns the bytes written."""
    size = 0
    for entry in entries:
        body = encoded(entry)[1]
        if entry.place in known:
            _REWRITE(connection, of=job, at=entry.place, body=body)
        else:
            _WRITE(connection, job=job, place=entry.place, body=body)
        size += len(body)
    return size


def restore_entries(connection: Connection, job: str, entries: Sequence[Entry]) -> None:
    """Writes those that may or may not be there."""
    places = journal.c.place.in_([entry.place for entry in entries])
    connection.execute(delete(journal).where(journal.c.job == job, places))
    write_entries(connection, job, entries, known=())


def entries_of(connection: Connection, job: str, first: int = 0) -> tuple[list[Entry], int]:
    """In the order that they began, and their size in bytes."""
    bodies = [body for (body,) in _ENTRIES(connection, job=job, first=first).fetchall()]
    return [_decode_entry(body) for body in bodies], sum(map(len, bodies))


def clear_journal(connection: Connection, job: str) -> None:
    _CLEAR(connection, job=job)


def end_run(connection: Connection, job: str) -> None:
    """Its record holds all of it from now on."""
    _END(connection, job=job)
    clear_journal(connection, job)


def has_any(connection: Connection) -> bool:
    return connection.scalar(select(runs.c.job).limit(1)) is not None
