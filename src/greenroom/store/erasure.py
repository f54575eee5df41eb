"""Removes jobs for good: shape, content and raw spans."""

from collections.abc import Collection, Iterable

from sqlalchemy import Connection, and_, delete, func, insert, select

from greenroom.core.codec import digest
from greenroom.store import conversations
from greenroom.store.database import in_chunks
from greenroom.store.job_writer import numbers_of, remove_jobs
from greenroom.store.loans import remove_loans_holding
from greenroom.store.schema import (
    amounts,
    approvals,
    backtest_changes,
    contents,
    deliveries,
    dismissals,
    erased,
    fields,
    inbox,
    jobs,
    journal,
    recordings,
    runs,
    trace_subjects,
    traces,
)
from greenroom.store.settings import note_jobs_changed


def erase(connection: Connection, ids: Collection[str]) -> int:
    """Removes the jobs and the traces with these ids. Returns how many jobs there were."""
    numbers = list(numbers_of(connection, ids).values())
    conversations.add(connection, remove_jobs(connection, numbers))
    for chunk in in_chunks(ids):
        connection.execute(delete(traces).where(traces.c.id.in_(chunk)))
        connection.execute(delete(inbox).where(inbox.c.trace.in_(chunk)))
        connection.execute(delete(trace_subjects).where(trace_subjects.c.trace.in_(chunk)))
        for table in (dismissals, backtest_changes, runs, journal, approvals, recordings):
            connection.execute(delete(table).where(table.c.job.in_(chunk)))
        connection.execute(delete(deliveries).where(deliveries.c.job.in_(chunk)))
    remove_loans_holding(connection, ids)
    is_used = select(amounts.c.job).where(amounts.c.field == fields.c.number).exists()
    connection.execute(delete(fields).where(~is_used))  # an argument's key can be a person's name
    note_jobs_changed(connection)
    return len(numbers)


def with_children(connection: Connection, ids: Iterable[str]) -> set[str]:
    found = set(ids)
    generation = set(found)
    while generation:
        queries = (select(jobs.c.id).where(jobs.c.parent.in_(c)) for c in in_chunks(generation))
        generation = {child for query in queries for child in connection.scalars(query)} - found
        found |= generation
    return found


def ids_of_subject(connection: Connection, subject: str) -> set[str]:
    """Their jobs, their traces that are no job so far, and those other turns of their
    conversations that name no one else: each turn repeats what the earlier ones said."""
    with_content = jobs.join(contents, contents.c.job == jobs.c.number)
    of_jobs = select(jobs.c.id).select_from(with_content)
    of_traces = select(trace_subjects.c.trace).where(trace_subjects.c.subject == subject)
    ids = {*connection.scalars(of_jobs.where(contents.c.subject == subject))}
    ids.update(connection.scalars(of_traces))
    for chunk in in_chunks(ids):
        theirs = select(jobs.c.conversation).where(jobs.c.id.in_(chunk)).correlate(None)
        turns = of_jobs.where(jobs.c.conversation.in_(theirs), contents.c.subject.is_(None))
        ids.update(connection.scalars(turns))
    return ids


def has_raw_spans(connection: Connection, trace_id: str) -> bool:
    places = (
        select(traces.c.id).where(traces.c.id == trace_id),
        select(inbox.c.trace).where(inbox.c.trace == trace_id),
    )
    return any(connection.scalar(query.limit(1)) for query in places)


def ids_older_than(connection: Connection, cutoff: int, most: int) -> list[str]:
    """A job's age counts from its start or, with no time, from its arrival. One that has yet to
    end here is kept."""
    is_under_way = and_(jobs.c.origin != "imported", jobs.c.status.in_(("running", "waiting")))
    old_jobs = select(jobs.c.id).where(
        func.coalesce(jobs.c.started_at, jobs.c.received_at) < cutoff, ~is_under_way
    )
    is_job = select(jobs.c.id).where(jobs.c.id == traces.c.id).exists()
    old_traces = select(traces.c.id).where(traces.c.received_at < cutoff, ~is_job)
    set_aside = select(inbox.c.trace).where(
        inbox.c.received_at < cutoff, inbox.c.problem.is_not(None)
    )
    batches = (list(connection.scalars(q.limit(most))) for q in (old_jobs, old_traces, set_aside))
    return next(filter(None, batches), [])


def remember_erased(connection: Connection, ids: Iterable[str]) -> None:
    """So that an exporter's late or repeated spans do not bring a job back."""
    ids = set(ids)
    if new := ids - were_erased(connection, ids):
        connection.execute(insert(erased), [{"digest": digest(one)} for one in new])


def were_erased(connection: Connection, ids: Iterable[str]) -> set[str]:
    if connection.scalar(select(erased.c.digest).limit(1)) is None:
        return set()
    by_digest = {digest(one): one for one in ids}
    queries = (select(erased.c.digest).where(erased.c.digest.in_(c)) for c in in_chunks(by_digest))
    return {by_digest[found] for query in queries for found in connection.scalars(query)}
