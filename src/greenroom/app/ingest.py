"""Commits jobs and traces in batches, each job whole or not at all."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from greenroom.core.errors import BadRecordError
from greenroom.core.job import Record
from greenroom.core.limits import Limits
from greenroom.store.database import Store
from greenroom.store.job_reader import Stored, stored_jobs
from greenroom.store.job_writer import Entry, write_jobs
from greenroom.store.raw_traces import decode_fragment, stored_traces, write_traces
from greenroom.traces.assembly import assemble
from greenroom.traces.bounds import check_bounds
from greenroom.traces.json_stream import too_deep, too_long
from greenroom.traces.reconcile import reconcile
from greenroom.traces.span import merged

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
    warnings: list[str] = []

    def skip(self, file: str, where: str, reason: str) -> None:
        self.skipped_total += 1
        if len(self.skipped) < MOST_SKIPS_NAMED:
            self.skipped.append(Skipped(file, where, reason))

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
    check_bounds(record, limits)
    return Entry.of(record)


def commit_jobs(store: Store, arrivals: Sequence[Arrival], result: Imported) -> None:
    with store.writing() as connection:
        _write(connection, arrivals, result)


def commit_traces(
    store: Store, traces: Sequence[RawTrace], limits: Limits, result: Imported
) -> list[Record]:
    """Joins each trace with its stored spans, and writes both them and the job."""
    arrivals = []
    changed: dict[str, bytes] = {}
    with store.writing() as connection:
        known = stored_traces(connection, (trace.id for trace in traces))
        for trace in traces:
            where = f"trace {trace.id}"
            try:
                body, record = _assembled(known.get(trace.id), trace.fragments, limits)
                if record is None:
                    result.not_jobs += 1
                else:
                    arrivals.append(Arrival(prepare(record, limits), trace.file, where))
            except BadRecordError as error:
                result.skip(trace.file, where, str(error))
            except RecursionError:
                result.skip(trace.file, where, too_deep(limits))
            else:
                if body != known.get(trace.id):
                    changed[trace.id] = body
        write_traces(connection, changed)
        _write(connection, arrivals, result)
    return [arrival.entry.record for arrival in arrivals]


def _assembled(
    stored: bytes | None, fragments: list[bytes], limits: Limits
) -> tuple[bytes, Record | None]:
    bodies = fragments if stored is None else [stored, *fragments]
    whole = merged([decode_fragment(body) for body in bodies])
    body = bodies[0] if len(bodies) == 1 else msgspec.json.encode(whole)
    if len(body) > limits.record_bytes:
        raise BadRecordError(too_long(limits))
    return body, assemble(whole)


def _write(connection: Connection, arrivals: Sequence[Arrival], result: Imported) -> None:
    held = stored_jobs(connection, {arrival.entry.record.job.id for arrival in arrivals})
    to_write: dict[str, Entry] = {}
    for entry, file, where in arrivals:
        job_id = entry.record.job.id
        before = held.get(job_id)
        if before is None:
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
    write_jobs(connection, list(to_write.values()))
