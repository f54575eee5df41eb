"""Where an import's batches go: into the store here, or to an edge."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from msgspec import Struct
from sqlalchemy import Connection

from greenroom.app.context import Context
from greenroom.app.ingest.assembling import prepare
from greenroom.app.ingest.batches import (
    Arrival,
    Imported,
    RawTrace,
    with_made,
    with_stored_spans,
    write_whole_jobs,
    write_whole_traces,
)
from greenroom.app.ingest.workers import Workers
from greenroom.app.operation import Request, operation
from greenroom.core.access import OPERATE, SEND
from greenroom.core.codec import encoded
from greenroom.core.errors import BadRecordError
from greenroom.core.job import Record
from greenroom.traces.span import Fragment, decode_fragment, merged
from greenroom.traces.well_formed import check_fragment, check_record


class Sink(Protocol):
    def jobs(self, arrivals: Sequence[Arrival]) -> Imported: ...

    def traces(self, traces: Sequence[RawTrace]) -> Imported: ...


class SentJob(Struct):
    record: Record
    file: str = ""
    where: str = ""


class SentTrace(Struct):
    fragment: Fragment
    file: str = ""


class Batch(Request):
    jobs: list[SentJob] = []
    traces: list[SentTrace] = []


class LocalSink:
    def __init__(self, context: Context) -> None:
        context.require(SEND, "importing")
        self._context = context

    def jobs(self, arrivals: Sequence[Arrival]) -> Imported:
        with self._batch() as (connection, result):
            write_whole_jobs(connection, arrivals, result, self._context.now())
        return result

    def traces(self, traces: Sequence[RawTrace]) -> Imported:
        with self._batch() as (connection, result):
            write_whole_traces(
                connection, traces, self._context.limits, result, self._context.now()
            )
        return result

    def made_ahead(
        self, batches: Iterable[list[RawTrace]], workers: Workers
    ) -> Iterator[list[RawTrace]]:
        """The same batches. While the caller writes one, the workers assemble the next."""
        ready: list[RawTrace] = []
        for batch in batches:
            ready = with_made(ready, workers.take())
            if workers.would_help(sum(len(body) for one in batch for body in one.fragments)):
                with self._context.store(create=True).reading() as connection:
                    traces = with_stored_spans(connection, batch)
                workers.give(traces, self._context.limits)
            if ready:
                yield ready
            ready = batch
        if ready:
            yield with_made(ready, workers.take())

    @contextmanager
    def _batch(self) -> Iterator[tuple[Connection, Imported]]:
        result = Imported()
        with self._context.store(create=True).writing() as connection:
            yield connection, result
            if result.imported or result.updated:
                counts = {"imported": result.imported, "updated": result.updated}
                self._context.audit(connection, "job.import", None, **counts)


class RemoteSink:
    def __init__(self, send: Callable[[Batch], Imported]) -> None:
        self._send = send

    def jobs(self, arrivals: Sequence[Arrival]) -> Imported:
        return self._send(
            Batch(jobs=[SentJob(e.record, file, where) for e, file, where in arrivals])
        )

    def traces(self, traces: Sequence[RawTrace]) -> Imported:
        sent = [SentTrace(merged([*map(decode_fragment, t.fragments)]), t.file) for t in traces]
        return self._send(Batch(traces=sent))


@operation("job.import", SEND)
def import_batch(context: Context, batch: Batch) -> Imported:
    """Store jobs and traces that `greenroom import` has read. Exporters use /v1/traces."""
    if batch.jobs:  # a whole job can change a stored one's score or agent
        context.require(OPERATE, "importing whole jobs")
    result, sink = Imported(), LocalSink(context)
    arrivals: list[Arrival] = []
    for job in batch.jobs:
        try:
            check_record(job.record)
            arrivals.append(Arrival(prepare(job.record, context.limits), job.file, job.where))
        except BadRecordError as error:
            result.skip(job.file, job.where, str(error))
    traces: dict[str, RawTrace] = {}
    for sent in batch.traces:
        trace_id = sent.fragment.trace_id
        try:
            check_fragment(sent.fragment)
        except BadRecordError as error:
            result.skip(sent.file, f"trace {trace_id}", str(error))
            continue
        whole = traces.setdefault(trace_id, RawTrace(trace_id, [], sent.file))
        whole.fragments.append(encoded(sent.fragment)[1])
    if arrivals:
        result.add(sink.jobs(arrivals))
    if traces:
        result.add(sink.traces(list(traces.values())))
    return result
