"""Joins one agent's jobs that share a conversation id, with gaps under 30 minutes.

This is done as jobs are written, since doing it for each report would sort every job.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from sqlalchemy import Connection, bindparam, delete, select, update

from greenroom.core.codec import digest
from greenroom.core.job import Job
from greenroom.coverage.traffic import CONVERSATION_GAP, joined
from greenroom.store.database import ByKeys, in_chunks, insert_rows
from greenroom.store.interned import SIGNATURES
from greenroom.store.schema import conversations, traffic

_CONVERSATION_OF = ByKeys(select(traffic.c.conversation), traffic.c.job)
_IN_THREAD = ByKeys(select(conversations), conversations.c.thread)


@dataclass(slots=True)
class Stretch:
    """One job, or a stored conversation. Its fields are in the order of that table's columns."""

    job: int
    signature: int
    started_at: int | None
    opened_at: int | None
    closed_at: int | None
    size: int
    thread: str | None
    is_stored: bool = field(default=False, kw_only=True)

    def row(self) -> tuple[object, ...]:
        times = (self.started_at, self.opened_at, self.closed_at)
        return (self.job, self.signature, *times, self.size, self.thread)


def stretch_of(job: Job, number: int, signature: int) -> Stretch:
    start = job.started_at or job.ended_at
    end = start and max(start, job.ended_at or 0)
    thread = job.conversation and digest([job.agent, job.conversation])[:32]
    return Stretch(number, signature, start, start, end, 1, thread)


def withdraw(connection: Connection, numbers: Iterable[int]) -> list[Stretch]:
    """Takes jobs out of the traffic. Returns the other jobs of their conversations, which are
    taken out too and must be added again, since what is left may fall apart."""
    gone = set(numbers)
    touched = {conversation for (conversation,) in _CONVERSATION_OF.rows(connection, gone)}
    others = []
    for chunk in in_chunks(touched):
        members = (
            select(traffic, conversations.c.thread)
            .join(conversations, conversations.c.job == traffic.c.conversation)
            .where(traffic.c.conversation.in_(chunk))
        )
        others += [
            Stretch(
                row.job, row.signature, row.started_at, row.started_at, row.ended_at, 1, row.thread
            )
            for row in connection.execute(members)
            if row.job not in gone
        ]
        connection.execute(delete(traffic).where(traffic.c.conversation.in_(chunk)))
        connection.execute(delete(conversations).where(conversations.c.job.in_(chunk)))
    return others


def add(connection: Connection, jobs: list[Stretch]) -> None:
    """Adds jobs to the traffic, each to its conversation."""
    threads: dict[str, list[Stretch]] = {}
    groups = []
    for job in jobs:
        if job.thread is None:
            groups.append([job])
        else:
            threads.setdefault(job.thread, []).append(job)
    for row in _IN_THREAD.rows(connection, threads):
        threads[row[-1]].append(Stretch(*row, is_stored=True))
    for stretches in threads.values():
        groups += [group for group in _connected(stretches) if not all(s.is_stored for s in group)]
    _write(connection, groups)


def _connected(stretches: list[Stretch]) -> Iterator[list[Stretch]]:
    """Jobs with no time show no gap, so they are one conversation."""
    if untimed := [one for one in stretches if one.opened_at is None]:
        yield untimed
    group: list[Stretch] = []
    closed_at = 0
    for one in sorted((one for one in stretches if one.opened_at), key=lambda s: s.opened_at or 0):
        if group and (one.opened_at or 0) - closed_at >= CONVERSATION_GAP:
            yield group
            group = []
        group.append(one)
        closed_at = max(closed_at, one.closed_at or 0)
    if group:
        yield group


def _write(connection: Connection, groups: list[list[Stretch]]) -> None:
    several = [group for group in groups if len(group) > 1]
    known = SIGNATURES.values(connection, (one.signature for group in several for one in group))
    signatures = [joined(known[one.signature] for one in group) for group in several]
    numbers = SIGNATURES.numbers(connection, signatures)
    whole = [(group[0], group) for group in groups if len(group) == 1]
    whole += [(_merge(g, numbers[s]), g) for g, s in zip(several, signatures, strict=True)]

    members: list[tuple[object, ...]] = []
    replaced, moved = [], []
    for merged, group in whole:
        for one in group:
            if not one.is_stored:
                members.append((one.job, one.signature, one.started_at, one.closed_at, merged.job))
                continue
            replaced.append(one.job)
            if one.job != merged.job:
                moved.append({"old": one.job, "new": merged.job})
    for chunk in in_chunks(replaced):
        connection.execute(delete(conversations).where(conversations.c.job.in_(chunk)))
    if moved:
        move = update(traffic).where(traffic.c.conversation == bindparam("old"))
        connection.execute(move.values(conversation=bindparam("new")), moved)
    insert_rows(connection, traffic, members)
    insert_rows(connection, conversations, [merged.row() for merged, _ in whole])


def _merge(group: list[Stretch], signature: int) -> Stretch:
    return Stretch(
        job=min(one.job for one in group),
        signature=signature,
        started_at=max(one.started_at or 0 for one in group) or None,
        opened_at=min(one.opened_at or 0 for one in group) or None,
        closed_at=max(one.closed_at or 0 for one in group) or None,
        size=sum(one.size for one in group),
        thread=group[0].thread,
    )
