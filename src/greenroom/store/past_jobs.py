"""Streams the traffic for the policy to be tried on, reading no more content than it needs."""

from collections.abc import Collection, Iterator, Mapping
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, Table, and_, bindparam, false, func, or_, select

from greenroom.core.job import Origin, Status
from greenroom.policy.past import Arguments, Depth, PastJob
from greenroom.store.database import STREAMED
from greenroom.store.job_entry import decode_content, decode_job
from greenroom.store.job_reader import WITH_CONTENT
from greenroom.store.schema import contents, conversations, jobs, revisions, runs, traffic

_arguments_in = msgspec.json.Decoder(Arguments).decode
_AFTER_STEPS = b'],"messages":['


class Counted(NamedTuple):
    jobs: int
    timed: int
    earliest: int | None


def _decode_arguments(body: bytes) -> Arguments:
    """The steps come first, and are a small part of a job's content, so the rest is cut off."""
    try:
        return _arguments_in(body[: body.index(_AFTER_STEPS)] + b"]}")
    except ValueError:  # the cut fell inside an argument that is named so
        return _arguments_in(body)


def _since(table: Table, since: int) -> ColumnElement[bool]:
    return or_(table.c.started_at >= since, table.c.started_at.is_(None))


def _among(signature: ColumnElement[int], numbers: Collection[int]) -> ColumnElement[bool]:
    """Written into the statement, as there may be very many. `+ 0` keeps SQLite on the table's
    own order, where an index would have it sort every job's content."""
    listed: Any = bindparam(None, list(numbers), expanding=True, literal_execute=True)
    return (signature + 0).in_(listed) if numbers else false()


def _under_way(since: int) -> ColumnElement[bool]:
    """They are no traffic yet, but the policy has decided their calls so far."""
    return and_(
        jobs.c.id.in_(select(runs.c.job)),
        jobs.c.origin == Origin.LIVE.value,
        jobs.c.status != Status.CANCELLED.value,
        _since(jobs, since),
    )


def count_jobs(connection: Connection, since: int) -> dict[int, Counted]:
    """By signature. A job without a time is in every window."""
    started = traffic.c.started_at
    query = select(traffic.c.signature, func.count(), func.count(started), func.min(started))
    query = query.where(_since(traffic, since)).group_by(traffic.c.signature)
    rows = connection.execute(query.order_by(traffic.c.signature))
    counts = {number: Counted(*figures) for number, *figures in rows}
    under_way = select(jobs.c.signature, jobs.c.started_at).where(_under_way(since))
    for number, at in connection.execute(under_way):
        known = counts.get(number, Counted(0, 0, None))
        counts[number] = Counted(known.jobs + 1, known.timed + 1, min(at, known.earliest or at))
    return counts


def past_conversations(
    connection: Connection, depths: Mapping[int, Depth], since: int, *, own_in_full: bool
) -> Iterator[list[PastJob]]:
    """All the turns of each conversation that has one of these signatures and reaches into the
    window, then each job that is under way. `own_in_full` reads all of the jobs that Greenroom
    ran, whatever their depth."""
    is_own = jobs.c.origin == Origin.LIVE.value if own_in_full else false()
    deep = [number for number, depth in depths.items() if depth]
    is_read = or_(_among(conversations.c.signature, deep), is_own)
    query = (
        select(conversations.c.job, conversations.c.signature, jobs.c.shape, contents.c.body)
        # Outer joins keep this order, which needs no sorting. Each has its row.
        .outerjoin(traffic, traffic.c.conversation == conversations.c.job)
        .outerjoin(jobs, jobs.c.number == traffic.c.job)
        .outerjoin(contents, and_(is_read, contents.c.job == traffic.c.job))
        .where(_among(conversations.c.signature, depths), _since(conversations, since))
        .order_by(conversations.c.job)
        .execution_options(**STREAMED)
    )
    for _, rows in groupby(connection.execute(query), itemgetter(0)):
        turns = []
        for _, signature, shape, body in rows:
            job = decode_job(shape)
            is_whole = depths[signature] is Depth.TEXTS or job.origin is Origin.LIVE
            decode = decode_content if is_whole else _decode_arguments
            turns.append(PastJob(job, body and decode(body)))
        if len(turns) > 1:
            turns.sort(key=lambda past: past.job.started_at or 0)
        yield turns
    under_way = select(jobs.c.shape, contents.c.body).select_from(WITH_CONTENT)
    under_way = under_way.where(_under_way(since), _among(jobs.c.signature, depths))
    for shape, body in connection.execute(under_way):
        yield [PastJob(decode_job(shape), decode_content(body))]


def signatures_run_here(connection: Connection) -> set[int]:
    """Of the jobs that Greenroom ran, and of their conversations."""
    if connection.scalar(select(revisions.c.digest).limit(1)) is None:  # none ever ran
        return set()
    query = (
        select(jobs.c.signature, conversations.c.signature)
        .outerjoin(traffic, traffic.c.job == jobs.c.number)
        .outerjoin(conversations, conversations.c.job == traffic.c.conversation)
        .where(jobs.c.origin == Origin.LIVE.value)
    )
    return {number for row in connection.execute(query.distinct()) for number in row if number}


def latest_with_arguments(
    connection: Connection, signatures: Collection[int], most: int
) -> Iterator[PastJob]:
    newest = select(traffic.c.job).where(_among(traffic.c.signature, signatures))
    newest = newest.order_by(traffic.c.job.desc()).limit(most)
    query = select(jobs.c.shape, contents.c.body).select_from(WITH_CONTENT)
    query = query.where(jobs.c.number.in_(newest)).order_by(jobs.c.number)
    for shape, body in connection.execute(query, execution_options=STREAMED):
        yield PastJob(decode_job(shape), _decode_arguments(body))
