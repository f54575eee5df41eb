"""Loads jobs by id."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    bindparam,
    select,
)

from greenroom.core.job import Job, Origin, Record
from greenroom.coverage.traffic import Unit
from greenroom.store.database import ByKeys, Prepared, in_chunks
from greenroom.store.job_entry import Stored, decode_job
from greenroom.store.schema import contents, jobs, traffic

WITH_CONTENT = jobs.join(contents, contents.c.job == jobs.c.number)
_WHOLE = select(jobs.c.id, jobs.c.shape, contents.c.body).select_from(WITH_CONTENT)
_STORED = ByKeys(_WHOLE, jobs.c.id)
_OUTSIDE = select(jobs.c.shape, jobs.c.signature, contents.c.subject.is_not(None))
_SHAPE = Prepared(_OUTSIDE.select_from(WITH_CONTENT).where(jobs.c.id == bindparam("job")))
_FROM_ID = select(jobs.c.id).where(jobs.c.id >= bindparam("prefix")).order_by(jobs.c.id)
_IDS = Prepared(_FROM_ID.limit(bindparam("most")))


class Shape(NamedTuple):
    job: Job
    signature: int
    has_subject: bool


def stored_jobs(connection: Connection, ids: Iterable[str]) -> dict[str, Stored]:
    return {job_id: Stored(shape, body) for job_id, shape, body in _STORED.rows(connection, ids)}


class Turn(NamedTuple):
    job: str
    conversation: str
    status: str


def live_turns(connection: Connection, prefix: str) -> list[Turn]:
    """The jobs that ran here in the conversations whose ids start so, the oldest first."""
    query = select(jobs.c.id, jobs.c.conversation, jobs.c.status).where(
        jobs.c.conversation.between(prefix, f"{prefix}~"), jobs.c.origin == Origin.LIVE.value
    )
    return [Turn(*row) for row in connection.execute(query.order_by(jobs.c.number))]


def stored_between(connection: Connection, first: int, last: int) -> list[Stored]:
    """By their numbers."""
    query = select(jobs.c.shape, contents.c.body).select_from(WITH_CONTENT)
    query = query.where(jobs.c.number.between(first, last)).order_by(jobs.c.number)
    return [Stored(*row) for row in connection.execute(query)]


def latest_with(connection: Connection, signature: int, most: int) -> list[Stored]:
    query = select(jobs.c.shape, contents.c.body).select_from(WITH_CONTENT)
    latest = select(jobs.c.number).where(jobs.c.signature == signature)
    latest = latest.order_by(jobs.c.number.desc()).limit(most)
    query = query.where(jobs.c.number.in_(latest)).order_by(jobs.c.number)
    return [Stored(*row) for row in connection.execute(query)]


def all_ids(connection: Connection) -> list[str]:
    """In order of arrival."""
    return list(connection.scalars(select(jobs.c.id).order_by(jobs.c.number)))


def ids_starting_with(connection: Connection, prefix: str, most: int) -> list[str]:
    """In order, so that an id which is the prefix itself comes first."""
    rows = _IDS(connection, prefix=prefix, most=most).fetchall()
    return [job_id for (job_id,) in rows if job_id.startswith(prefix)]


def turns_of(connection: Connection, job_id: str, unit: Unit, most: int) -> list[Record]:
    """The first jobs, in time, of the conversation that a job is in; or that job alone."""
    query = _turns([job_id], jobs.c.shape, contents.c.body).limit(most)
    rows = connection.execute(query).all() if unit == "conversation" else []
    found = [Stored(shape, body) for _, shape, body in rows]
    return [one.record() for one in found or stored_jobs(connection, [job_id]).values()]


def outlines(
    connection: Connection, ids: Iterable[str], unit: Unit
) -> dict[str, list[tuple[Job, str | None]]]:
    """For each job, the shape and request of every turn of its conversation, or of itself."""
    found: dict[str, list[tuple[Job, str | None]]] = {}
    columns = (jobs.c.shape, contents.c.request)
    for chunk in in_chunks(ids):
        alone = select(jobs.c.id, *columns).select_from(WITH_CONTENT).where(jobs.c.id.in_(chunk))
        query = _turns(chunk, *columns) if unit == "conversation" else alone
        for job_id, shape, request in connection.execute(query):
            found.setdefault(job_id, []).append((decode_job(shape), request))
    return found


def _turns(ids: Collection[str], *columns: ColumnElement[Any]) -> Select[*tuple[Any, ...]]:
    asked, own = jobs.alias("asked"), traffic.alias("own")
    return (
        select(asked.c.id, *columns)
        .join(own, own.c.job == asked.c.number)
        .join(traffic, traffic.c.conversation == own.c.conversation)
        .join(jobs, jobs.c.number == traffic.c.job)
        .join(contents, contents.c.job == traffic.c.job)
        .where(asked.c.id.in_(ids))
        .order_by(traffic.c.started_at.nulls_first(), traffic.c.job)
    )


def conversation_has_subject(connection: Connection, conversation: str) -> bool:
    query = (
        select(jobs.c.number).select_from(WITH_CONTENT).where(jobs.c.conversation == conversation)
    )
    return connection.scalar(query.where(contents.c.subject.is_not(None)).limit(1)) is not None


def shape_of(connection: Connection, job_id: str) -> Shape | None:
    for shape, signature, has_subject in _SHAPE(connection, job=job_id).fetchall():
        return Shape(decode_job(shape), signature, bool(has_subject))
    return None
