"""The changes to a job's stored state that happen inside a caller's transaction."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace
from sqlalchemy import Connection

from greenroom.app.runs.shadowing import record_unsettled
from greenroom.core.access import ITSELF
from greenroom.core.approval import Answer, Approval
from greenroom.core.events import ApprovalEscalated
from greenroom.core.job import Origin, Record, Status, Step, StepKind
from greenroom.core.message import Json
from greenroom.runtime.journal import Entry, Start
from greenroom.runtime.record import Standing, records_of
from greenroom.store import approvals, job_entry, job_writer, runs
from greenroom.store.audit import append_entry
from greenroom.store.job_reader import shape_of
from greenroom.store.outbox import emit

_BATCH = 500


def unpaid(step: Step) -> Step:
    """A replay costs nothing. Its journal has the recorded costs, for the loop rules."""
    return replace(step, cost=0.0) if step.kind is StepKind.MODEL else step


def records_to_keep(start: Start, entries: Iterable[Entry], standing: Standing) -> Iterator[Record]:
    for record in records_of(start, entries, standing):
        if start.origin is Origin.REPLAY:
            record.job = replace(record.job, steps=list(map(unpaid, record.job.steps)), cost=0.0)
        yield record


def write_records(
    connection: Connection, start: Start, entries: Sequence[Entry], standing: Standing, now: int
) -> None:
    records = list(records_to_keep(start, entries, standing))
    if stored := shape_of(connection, start.job):
        records[0].job.marks = stored.job.marks
    job_writer.write_jobs(connection, [job_entry.Entry.of(record) for record in records], now)


def write_first_record(connection: Connection, start: Start, now: int) -> None:
    (record,) = records_to_keep(start, [], Standing(Status.RUNNING))
    job_writer.write_jobs(connection, [job_entry.Entry.of(record)], now)


def withdraw_approvals(
    connection: Connection, job: str, entries: Sequence[Entry], now: int
) -> list[Entry]:
    """Returns the entries with each open question closed, as it was or was not answered."""
    known = {one.id: one for one in approvals.approvals_of(connection, job)}
    for one in known.values():
        if one.status is Answer.PENDING:
            one.status, one.answered_at = Answer.WITHDRAWN, now
            approvals.update_approval(connection, one)

    def closed(entry: Entry) -> Entry:
        one = known.get(entry.step.approval or "")
        if one is None or entry.state == "done":
            return entry
        step = replace(entry.step, answered=one.status, ended_at=one.answered_at)
        return replace(entry, step=step, state="done")

    return [closed(entry) for entry in entries]


def end_job(
    connection: Connection, start: Start, entries: Sequence[Entry], standing: Standing, now: int
) -> None:
    record_unsettled(connection, start, entries, now)
    if standing.status is not Status.COMPLETED:
        entries = withdraw_approvals(connection, start.job, entries, now)
    write_records(connection, start, entries, standing, now)
    runs.end_run(connection, start.job)


def audit_approval(
    connection: Connection, one: Approval, actor: str, verb: str, now: int, **more: Json
) -> None:
    details = {"job": one.job, "kind": one.kind, "function": one.function, "rule": one.rule}
    append_entry(connection, now, actor, f"approval.{verb}", one.id, details | more)


def pass_time(connection: Connection, one: Approval, now: int) -> None:
    """It climbs the ladder, and at its deadline it is denied, never approved."""
    if one.wake_at is None or one.wake_at > now:
        return
    if now >= one.deadline_at:
        one.status, one.answered_at = Answer.EXPIRED, one.deadline_at
        audit_approval(connection, one, ITSELF, "expire", now)
        runs.signal(connection, one.job)
    while one.wake_at is not None and one.wake_at <= now:
        one.climbed += 1
        audit_approval(connection, one, ITSELF, "escalate", now, to=one.escalated_to[-1])
        emit(connection, ApprovalEscalated.of(one, to=one.escalated_to[-1]), now)
    approvals.update_approval(connection, one)


def pass_all_time(connection: Connection, now: int) -> bool:
    """For a batch of approvals. Returns whether there may be more."""
    batch = approvals.overdue(connection, now, _BATCH)
    for one in batch:
        pass_time(connection, one, now)
    return len(batch) == _BATCH
