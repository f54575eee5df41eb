"""Finds the jobs that match some filters."""

from collections.abc import Collection
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Connection,
    Integer,
    bindparam,
    func,
    or_,
    select,
)

from greenroom.core.job import REPLAY_PREFIX, Job, Origin, Status
from greenroom.store.database import STREAMED, in_chunks
from greenroom.store.job_entry import decode_content, decode_job
from greenroom.store.job_reader import WITH_CONTENT
from greenroom.store.schema import contents, jobs


class JobFilter(Struct, kw_only=True):
    signatures: Collection[int] | None = None
    status: Status | None = None
    since: int | None = None  # a job with no time is in every window
    until: int | None = None
    conversation: str | None = None
    parent: str | None = None
    replays: bool = True  # False leaves them out
    text: str | None = None
    search_depth: int | None = None  # look for the text in only so many of the latest jobs


class Listed(NamedTuple):
    job: Job
    signature: int
    request: str | None


class Found(NamedTuple):
    total: int
    jobs: list[Listed]
    is_partial: bool  # the search stopped at its depth
    replays_left_out: int  # whatever their text


def find_jobs(connection: Connection, wanted: JobFilter, limit: int, offset: int) -> Found:
    """The last `limit` to arrive (0: all) before the last `offset`, oldest first."""
    conditions = _conditions(wanted)
    total = connection.scalar(select(func.count()).select_from(jobs).where(*conditions)) or 0
    # `+ 0` makes SQLite sort what the index finds, where it would walk the whole table backwards.
    order = jobs.c.number + 0 if conditions else jobs.c.number
    replays = [] if wanted.replays else _replays(connection, conditions)
    if replays:
        total -= len(replays)
        conditions.append(jobs.c.number.not_in(_written_in(replays)))
    newest = select(jobs.c.number).where(*conditions).order_by(order.desc())
    is_partial = False
    if wanted.text:
        is_partial = total > (wanted.search_depth or total)
        searched = connection.scalars(newest.limit(wanted.search_depth)).all()
        matching = _with_text(connection, searched, wanted.text)
        total, numbers = len(matching), matching[offset:][: limit or None]
    else:
        numbers = list(connection.scalars(newest.limit(limit or None).offset(offset)))
    query = select(jobs.c.shape, jobs.c.signature, contents.c.request).select_from(WITH_CONTENT)
    listed = [
        Listed(decode_job(shape), signature, request)
        for chunk in in_chunks(reversed(numbers))
        for shape, signature, request in connection.execute(
            query.where(jobs.c.number.in_(chunk)).order_by(jobs.c.number)
        )
    ]
    return Found(total, listed, is_partial, len(replays))


def _replays(connection: Connection, conditions: list[ColumnElement[bool]]) -> list[int]:
    """By their ids, since no index holds the origin."""
    is_named_so = jobs.c.id.between(REPLAY_PREFIX, f"{REPLAY_PREFIX}g")
    named = select(jobs.c.number).where(is_named_so, jobs.c.origin == Origin.REPLAY.value)
    numbers = list(connection.scalars(named))
    query = select(jobs.c.number).where(jobs.c.number.in_(_written_in(numbers)), *conditions)
    return list(connection.scalars(query)) if numbers else []


def _written_in(numbers: Collection[int]) -> BindParameter[Any]:
    """Into the statement itself: there may be very many."""
    return bindparam(None, list(numbers), Integer, expanding=True, literal_execute=True)


def _conditions(wanted: JobFilter) -> list[ColumnElement[bool]]:
    equal = (
        (jobs.c.status, wanted.status),
        (jobs.c.conversation, wanted.conversation),
        (jobs.c.parent, wanted.parent),
    )
    conditions = [column == str(value) for column, value in equal if value is not None]
    untimed = jobs.c.started_at.is_(None)
    if wanted.signatures is not None:
        conditions.append(jobs.c.signature.in_(_written_in(wanted.signatures)))
    if wanted.since is not None:
        conditions.append(or_(untimed, jobs.c.started_at >= wanted.since))
    if wanted.until is not None:
        conditions.append(or_(untimed, jobs.c.started_at < wanted.until))
    return conditions


def _with_text(connection: Connection, numbers: Collection[int], text: str) -> list[int]:
    query = select(contents.c.job, contents.c.body).execution_options(**STREAMED)
    chunks = (connection.execute(query.where(contents.c.job.in_(c))) for c in in_chunks(numbers))
    found = (number for rows in chunks for number, body in rows if _mentions(body, text))
    return sorted(found, reverse=True)


def _mentions(body: bytes, text: str) -> bool:
    """Searches what was said, called and returned, but not the instructions, which all share."""
    needle = text.lower()
    is_spelled_alike_in_json = (
        needle.isascii() and needle.isprintable() and not {*'"\\'} & {*needle}
    )
    if is_spelled_alike_in_json and needle.encode() not in body.lower():
        return False
    content = decode_content(body)
    texts = [content.request, content.answer, content.error]
    texts += [message.text for message in content.messages if message.role != "system"]
    for step in content.steps:
        for value in (step.input, step.output):
            is_text = value is None or type(value) is str
            texts.append(value if is_text else msgspec.json.encode(value).decode())
    return any(needle in one.lower() for one in texts if one)
