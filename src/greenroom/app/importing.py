"""The operation that reads trace files into a store."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.ingest import Arrival, Imported, RawTrace, commit_jobs, commit_traces, prepare
from greenroom.core.codec import encoded
from greenroom.core.errors import BadRecordError
from greenroom.core.figures import count
from greenroom.core.job import Record, StepKind
from greenroom.core.limits import MB
from greenroom.store.database import Store
from greenroom.store.raw_traces import Spool
from greenroom.store.trace_files import READ_ERRORS, TraceFile, find_files, open_file
from greenroom.traces.items import Item, Skip, WholeJob
from greenroom.traces.json_stream import too_deep, too_long
from greenroom.traces.read import WHOLE_FILE, read_traces

_BATCH_BYTES = 6 * MB
_BATCH_JOBS = 4000
_REPEATS_ALLOWED = 3  # a trace's spans may be in several files, and count once against the limit


class ImportRequest(Struct):
    paths: list[str]  # files, folders, or `-`
    agent: str | None = None  # the name to record, whatever the traces say


def import_traces(context: Context, request: ImportRequest, into: Store | None = None) -> Imported:
    """Reads the files into the tenant's store, or into another."""
    files, passed_over = find_files(request.paths)
    sizes = [file.size for file in files]
    with closing(Spool()) as spool:
        run = _Import(context, request.agent, spool, into)
        total = None if None in sizes else sum(filter(None, sizes))
        with context.progress.stage("Reading traces", total) as advance:
            for file in files:
                run.read(file, advance)
            run.flush()
        if traces := spool.count():
            with context.progress.stage("Assembling jobs", traces) as advance:
                run.assemble(advance)
    result = run.result
    if passed_over:
        result.warnings.append(
            f"passed over {count(len(passed_over), 'file')} in folders, such as {passed_over[0]}, "
            "as not named like JSON or protobuf; name such a file itself to read it"
        )
    if not result.read_anything and not result.skipped_total:
        result.skip(", ".join(request.paths), WHOLE_FILE, "it holds no traces")
    return result


class _Import:
    def __init__(
        self, context: Context, agent: str | None, spool: Spool, into: Store | None
    ) -> None:
        self.result = Imported()
        self._context = context
        self._limits = context.limits
        self._agent = agent
        self._spool = spool
        self._into = into
        self._arrivals: list[Arrival] = []
        self._fragments: list[tuple[str, int, str, bytes]] = []
        self._held_bytes = 0

    def _store(self) -> Store:
        return self._into or self._context.store(create=True)

    def read(self, file: TraceFile, advance: Callable[[int], None]) -> None:
        try:
            with open_file(file, advance) as stream:
                for item in read_traces(stream, self._limits):
                    self._take(item, file.name)
        except READ_ERRORS as error:
            reason = getattr(error, "strerror", None) or error
            self.result.skip(file.name, "the rest of the file", f"it cannot be read: {reason}")

    def _take(self, item: Item, file: str) -> None:
        if isinstance(item, Skip):
            self.result.skip(file, item.where, item.reason)
            return
        where = item.where if isinstance(item, WholeJob) else f"trace {item.trace_id}"
        try:
            if isinstance(item, WholeJob):
                item.record.job.agent = self._agent or item.record.job.agent
                entry = prepare(item.record, self._limits)
                self._arrivals.append(Arrival(entry, file, where))
                self._held_bytes += len(entry.body)
            else:
                item.agent = self._agent
                fragment, body = encoded(item)
                self._fragments.append((fragment.trace_id, len(body), file, body))
                self._held_bytes += len(body)
        except BadRecordError as error:
            self.result.skip(file, where, str(error))
        except RecursionError:
            self.result.skip(file, where, too_deep(self._limits))
        if self._held_bytes >= _BATCH_BYTES or len(self._arrivals) >= _BATCH_JOBS:
            self.flush()

    def flush(self) -> None:
        if self._arrivals:
            commit_jobs(self._store(), self._arrivals, self.result)
        self._spool.add(self._fragments)
        self._arrivals, self._fragments, self._held_bytes = [], [], 0

    def assemble(self, advance: Callable[[int], None]) -> None:
        jobs = lone_calls = 0
        for batch in self._batches():
            records = commit_traces(self._store(), batch, self._limits, self.result)
            jobs += len(records)
            lone_calls += sum(_lone_model_calls(records))
            advance(len(batch))
        if lone_calls > jobs / 4:
            self.result.warnings.append(
                f"{count(lone_calls, 'job')} ended at a model's call for a tool, with no result. "
                "If each model call is a trace of its own, put one span around each request, or "
                "set `session.id`, so that its calls make one path"
            )

    def _batches(self) -> Iterator[list[RawTrace]]:
        batch: list[RawTrace] = []
        held = 0
        for trace_id, size in self._spool.traces():
            if size > self._limits.record_bytes * _REPEATS_ALLOWED:
                file = self._spool.file_of(trace_id)
                self.result.skip(file, f"trace {trace_id}", too_long(self._limits))
                continue
            file, bodies = self._spool.fragments(trace_id)
            batch.append(RawTrace(trace_id, bodies, file))
            held += size
            if held >= _BATCH_BYTES or len(batch) >= _BATCH_JOBS:
                yield batch
                batch, held = [], 0
        if batch:
            yield batch


def _lone_model_calls(records: Iterable[Record]) -> Iterator[bool]:
    for job in (record.job for record in records):
        has_one_model = sum(step.kind is StepKind.MODEL for step in job.steps) == 1
        is_open = has_one_model and job.steps[-1].unanswered and job.steps[-1].started_at is None
        yield is_open and job.conversation is None
