"""Finds and loads jobs."""

from collections import deque
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Connection,
    Select,
    bindparam,
    func,
    or_,
    select,
)

from greenroom.core.job import Content, Job, Record, Status
from greenroom.coverage.traffic import Unit
from greenroom.store.database import in_chunks
from greenroom.store.schema import contents, jobs, traffic

_job = msgspec.json.Decoder(Job).decode
_content = msgspec.json.Decoder(Content).decode
_WITH_CONTENT = jobs.join(contents, contents.c.job == jobs.c.number)


class Stored(NamedTuple):
    shape: bytes
    body: bytes

    def record(self) -> Record:
        return Record(_job(self.shape), _content(self.body))


class Listed(NamedTuple):
    job: Job
    signature: int
    request: str | None


class JobFilter(Struct, kw_only=True):
    agent: str | None = None
    status: Status | None = None
    signatures: Collection[int] | None = None
    since: int | None = None  # a job with no time is in every window
    until: int | None = None
    text: str | None = None


def stored_jobs(connection: Connection, ids: Iterable[str]) -> dict[str, Stored]:
    query = select(jobs.c.id, jobs.c.shape, contents.c.body).select_from(_WITH_CONTENT)
    chunks = (connection.execute(query.where(jobs.c.id.in_(chunk))) for chunk in in_chunks(ids))
    return {job_id: Stored(shape, body) for rows in chunks for job_id, shape, body in rows}


def ids_starting_with(connection: Connection, prefix: str, most: int) -> list[str]:
    """In order, so that an id which is the prefix itself comes first."""
    query = select(jobs.c.id).where(jobs.c.id >= prefix).order_by(jobs.c.id).limit(most)
    return [job_id for job_id in connection.scalars(query) if job_id.startswith(prefix)]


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
        alone = select(jobs.c.id, *columns).select_from(_WITH_CONTENT).where(jobs.c.id.in_(chunk))
        query = _turns(chunk, *columns) if unit == "conversation" else alone
        for job_id, shape, request in connection.execute(query):
            found.setdefault(job_id, []).append((_job(shape), request))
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
        .order_by(traffic.c.started_at, traffic.c.job)
    )


def find_jobs(connection: Connection, wanted: JobFilter, limit: int) -> tuple[int, list[Listed]]:
    """How many jobs match, and the last `limit` of them to arrive (0: all), oldest first."""
    conditions = _conditions(wanted)
    rows = select(jobs.c.shape, jobs.c.signature, contents.c.request).select_from(_WITH_CONTENT)
    rows = rows.where(*conditions)
    if wanted.text:
        total = 0
        found: deque[Any] = deque(maxlen=limit or None)
        for *row, body in connection.execute(
            rows.add_columns(contents.c.body).order_by(jobs.c.number)
        ):
            if _mentions(body, wanted.text):
                total += 1
                found.append(row)
    else:
        total = connection.scalar(select(func.count()).select_from(jobs).where(*conditions)) or 0
        newest = rows.order_by(jobs.c.number.desc()).limit(min(limit, total) or None)
        found = deque(reversed(connection.execute(newest).all()))
    return total, [Listed(_job(shape), signature, request) for shape, signature, request in found]


def _conditions(wanted: JobFilter) -> list[ColumnElement[bool]]:
    conditions = []
    untimed = jobs.c.started_at.is_(None)
    if wanted.agent is not None:
        conditions.append(jobs.c.agent == wanted.agent)
    if wanted.status is not None:
        conditions.append(jobs.c.status == wanted.status.value)
    if wanted.signatures is not None:  # written into the statement: there may be very many
        numbers: BindParameter[Any] = bindparam(
            "numbers", list(wanted.signatures), expanding=True, literal_execute=True
        )
        conditions.append(jobs.c.signature.in_(numbers))
    if wanted.since is not None:
        conditions.append(or_(untimed, jobs.c.started_at >= wanted.since))
    if wanted.until is not None:
        conditions.append(or_(untimed, jobs.c.started_at < wanted.until))
    return conditions


def _mentions(body: bytes, text: str) -> bool:
    """Searches what was said, called and returned, but not the instructions, which all share."""
    needle = text.lower()
    is_spelled_alike_in_json = (
        needle.isascii() and needle.isprintable() and not {*'"\\'} & {*needle}
    )
    if is_spelled_alike_in_json and needle.encode() not in body.lower():
        return False
    content = _content(body)
    texts = [content.request, content.answer, content.error]
    texts += [message.text for message in content.messages if message.role != "system"]
    for step in content.steps:
        for value in (step.input, step.output):
            is_text = value is None or type(value) is str
            texts.append(value if is_text else msgspec.json.encode(value).decode())
    return any(needle in one.lower() for one in texts if one)
