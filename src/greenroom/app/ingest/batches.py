"""Writes a batch of jobs or traces, and counts what became of each."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from greenroom.core.errors import BadRecordError
from greenroom.core.job import Job, Record, StepKind
from greenroom.core.limits import Limits
from greenroom.store.database import longest_id
from greenroom.store.job_reader import Stored, stored_jobs
from greenroom.store.job_writer import Entry, write_jobs
from greenroom.store.raw_traces import decode_fragment, note_subjects, stored_traces, write_traces
from greenroom.traces.assembly import assemble_with_doubt
from greenroom.traces.assembly.doubts import Doubt
from greenroom.traces.bounds import check_bounds
from greenroom.traces.json_stream import too_deep, too_long
from greenroom.traces.reconcile import reconcile
from greenroom.traces.span import Fragment, merged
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


def prepare(record: Record, limits: Limits) -> Entry:
    check_id(record.job.id)
    check_bounds(record, limits)
    return Entry.of(record)


def write_whole_traces(
    connection: Connection, traces: Sequence[RawTrace], limits: Limits, result: Imported, now: int
) -> None:
    """Joins each trace with its stored spans, and writes both them and the job."""
    arrivals = []
    changed: dict[str, bytes] = {}
    written = []
    longest = longest_id(connection)
    known = stored_traces(connection, (trace.id for trace in traces))
    for trace in traces:
        where = f"trace {trace.id}"
        try:
            check_id(trace.id, longest)
            whole, body = _joined(known.get(trace.id), trace.fragments, limits)
            record, doubt = assemble_with_doubt(whole)
            if doubt:
                result.doubt(doubt)
            if record:
                arrivals.append(Arrival(prepare(record, limits), trace.file, where))
                result.lone_model_calls += _is_lone_model_call(record.job)
            else:
                result.not_jobs += 1
        except BadRecordError as error:
            result.skip(trace.file, where, str(error))
        except RecursionError:
            result.skip(trace.file, where, too_deep(limits))
        else:
            if body != known.get(trace.id):
                changed[trace.id] = body
                written.append(whole)
    write_traces(connection, now, changed)
    note_subjects(connection, written)
    write_whole_jobs(connection, arrivals, result, now)


def _is_lone_model_call(job: Job) -> bool:
    """One model call that asked for a tool, and nothing more."""
    if job.conversation or not job.steps or not job.steps[-1].unanswered:
        return False
    has_one_model = sum(step.kind is StepKind.MODEL for step in job.steps) == 1
    return has_one_model and job.steps[-1].started_at is None


def _joined(stored: bytes | None, fragments: list[bytes], limits: Limits) -> tuple[Fragment, bytes]:
    bodies = fragments if stored is None else [stored, *fragments]
    whole = merged([decode_fragment(body) for body in bodies])
    body = bodies[0] if len(bodies) == 1 else msgspec.json.encode(whole)
    if len(body) > limits.record_bytes:
        raise BadRecordError(too_long(limits))
    return whole, body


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
