"""Writes a batch of jobs or traces, and counts what became of each."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from greenroom.app.ingest.assembling import assembled
from greenroom.app.ingest.workers import Made
from greenroom.core.errors import BadRecordError
from greenroom.core.job import Job, StepKind
from greenroom.core.limits import Limits
from greenroom.store.database import longest_id
from greenroom.store.job_entry import Entry, Stored
from greenroom.store.job_reader import stored_jobs
from greenroom.store.job_writer import write_jobs
from greenroom.store.raw_traces import note_subjects, stored_traces, write_traces
from greenroom.traces.assembly.doubts import Doubt
from greenroom.traces.json_stream import too_deep
from greenroom.traces.reconcile import reconcile
from greenroom.traces.well_formed import check_id

MOST_SKIPS_NAMED = 10_000


class Skipped(Struct):
    file: str
    where: str
    reason: str


class Imported(Struct):
    imported: int = 0
    duplicates: int = 0
    skipped: list[Skipped] = []
    skipped_total: int = 0  # `skipped` names at most MOST_SKIPS_NAMED
    updated: int = 0  # known jobs that gained spans, messages or a score
    not_jobs: int = 0  # traces with no agent, model or tool span so far
    lone_model_calls: int = 0  # jobs that are one model call, which asked for a tool
    warnings: list[str] = []
    doubts: list[Doubt] = []  # one for each cause; each is also in `warnings`, in words

    def skip(self, file: str, where: str, reason: str) -> None:
        self.skipped_total += 1
        if len(self.skipped) < MOST_SKIPS_NAMED:
            self.skipped.append(Skipped(file, where, reason))

    def doubt(self, doubt: Doubt) -> None:
        """Counts it with the others of its cause, whose warning keeps the first example."""
        known = next((one for one in self.doubts if one.cause is doubt.cause), None)
        if known is None:
            self.doubts.append(msgspec.structs.replace(doubt))
            self.warnings.append(doubt.warning)
        else:
            position = self.warnings.index(known.warning)
            known.traces += doubt.traces
            self.warnings[position] = known.warning

    def add(self, other: "Imported") -> None:
        for name in ("imported", "duplicates", "updated", "not_jobs", "lone_model_calls"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.skipped += other.skipped[: MOST_SKIPS_NAMED - len(self.skipped)]
        self.skipped_total += other.skipped_total
        said = {*self.warnings, *(doubt.warning for doubt in other.doubts)}
        self.warnings += [warning for warning in other.warnings if warning not in said]
        for doubt in other.doubts:
            self.doubt(doubt)

    @property
    def read_anything(self) -> bool:
        return bool(self.imported or self.duplicates or self.updated or self.not_jobs)


class Arrival(NamedTuple):
    entry: Entry
    file: str
    where: str


class RawTrace(NamedTuple):
    id: str
    fragments: list[bytes]
    file: str
    made: Made | None = None  # by a worker, ahead of the writer's turn

    def after(self, stored: bytes | None) -> list[bytes]:
        return self.fragments if stored is None else [stored, *self.fragments]


def with_stored_spans(connection: Connection, traces: Sequence[RawTrace]) -> dict[str, list[bytes]]:
    known = stored_traces(connection, (trace.id for trace in traces))
    return {trace.id: trace.after(known.get(trace.id)) for trace in traces}


def with_made(traces: Sequence[RawTrace], made: Mapping[str, Made]) -> list[RawTrace]:
    return [trace._replace(made=made.get(trace.id)) for trace in traces]


def write_whole_traces(
    connection: Connection, traces: Sequence[RawTrace], limits: Limits, result: Imported, now: int
) -> None:
    """Joins each trace with its stored spans, and writes both them and the job."""
    arrivals = []
    changed: dict[str, bytes] = {}
    subjects = []
    longest = longest_id(connection)
    known = stored_traces(connection, (trace.id for trace in traces))
    for trace in traces:
        where = f"trace {trace.id}"
        try:
            check_id(trace.id, longest)
            fragments = trace.after(known.get(trace.id))
            whole = (trace.made and trace.made.if_from(fragments)) or assembled(fragments, limits)
        except BadRecordError as error:
            result.skip(trace.file, where, str(error))
        except RecursionError:
            result.skip(trace.file, where, too_deep(limits))
        else:
            if whole.doubt:
                result.doubt(whole.doubt)
            if whole.entry:
                arrivals.append(Arrival(whole.entry, trace.file, where))
                result.lone_model_calls += _is_lone_model_call(whole.entry.record.job)
            else:
                result.not_jobs += 1
            if whole.spans != known.get(trace.id):
                changed[trace.id] = whole.spans
                subjects.append((trace.id, whole.subjects))
    write_traces(connection, now, changed)
    note_subjects(connection, subjects)
    write_whole_jobs(connection, arrivals, result, now)


def _is_lone_model_call(job: Job) -> bool:
    """One model call that asked for a tool, and nothing more."""
    if job.conversation or not job.steps or not job.steps[-1].unanswered:
        return False
    has_one_model = sum(step.kind is StepKind.MODEL for step in job.steps) == 1
    return has_one_model and job.steps[-1].started_at is None


def write_whole_jobs(
    connection: Connection, arrivals: Sequence[Arrival], result: Imported, now: int
) -> None:
    held = stored_jobs(connection, {arrival.entry.record.job.id for arrival in arrivals})
    to_write: dict[str, Entry] = {}
    longest = longest_id(connection)
    for entry, file, where in arrivals:
        job_id = entry.record.job.id
        before = held.get(job_id)
        if before is None:
            try:
                if longest:
                    check_id(job_id, longest)
            except BadRecordError as error:
                result.skip(file, where, str(error))
                continue
            result.imported += 1
        else:
            try:
                if before != (entry.shape, entry.body):
                    entry = Entry.of(
                        reconcile(before.record(), Stored(entry.shape, entry.body).record())
                    )
            except BadRecordError as error:
                result.skip(file, where, str(error))
                continue
            if before == (entry.shape, entry.body):
                result.duplicates += 1
                continue
            result.updated += 1
        held[job_id] = Stored(entry.shape, entry.body)
        to_write[job_id] = entry
    write_jobs(connection, list(to_write.values()), now)
