"""Reads trace files on this machine, and hands them to a store or an edge in batches."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager

from greenroom.app.context import Context
from greenroom.app.ingest.assembling import prepare
from greenroom.app.ingest.batches import Arrival, Imported, RawTrace
from greenroom.app.ingest.sending import LocalSink, Sink
from greenroom.app.ingest.workers import Workers
from greenroom.core.codec import encoded
from greenroom.core.errors import BadRecordError
from greenroom.core.figures import count
from greenroom.core.limits import MB, Limits
from greenroom.core.tables.columns import parse_mapping
from greenroom.store.files.trace_files import TraceFile, find_files
from greenroom.store.files.trace_streams import parts_of
from greenroom.store.raw_traces import Spool, gathered
from greenroom.traces.items import Item, Skip, WholeJob
from greenroom.traces.json_stream import too_deep, too_long
from greenroom.traces.read import WHOLE_FILE, read_traces
from greenroom.traces.tables.layout import ROLES
from greenroom.traces.tables.read import TableOptions

_BATCH_BYTES = 6 * MB
_BATCH_JOBS = 4000
_BULK_JOBS = 1000
_REPEATS_ALLOWED = 3  # a trace's spans may be in several files, and count once against the limit


def import_files(
    context: Context,
    paths: Sequence[str],
    sink: Sink,
    agent: str | None = None,
    columns: Sequence[str] = (),
) -> Imported:
    """`paths` are files, folders, or `-`. `agent` is recorded whatever the traces say.
    `columns` name the columns of tables, each as ROLE=HEADER."""
    tables = TableOptions(parse_mapping(columns, ROLES), gathered)
    files, passed_over = find_files(paths)
    sizes = [file.size for file in files]
    with closing(Spool()) as spool:
        run = _Import(context.limits, agent, tables, spool, sink)
        total = None if None in sizes else sum(filter(None, sizes))
        with context.progress.stage("Reading traces", total) as advance:
            for file in files:
                run.read(file, advance, passed_over)
            run.flush()
        if traces := spool.count():
            with context.progress.stage("Assembling jobs", traces) as advance:
                run.assemble(advance)
    result = run.result
    if isinstance(sink, LocalSink) and result.imported >= _BULK_JOBS:
        context.store().note_bulk_load()
    if passed_over:
        result.warnings.append(
            f"passed over {count(len(passed_over), 'file')} in folders or archives, such as "
            f"{passed_over[0]}, as not named like JSON, protobuf or a table; "
            "name such a file itself to read it"
        )
    if not result.read_anything and not result.skipped_total:
        result.skip(", ".join(paths), WHOLE_FILE, "it holds no traces")
    return result


class _Import:
    def __init__(
        self, limits: Limits, agent: str | None, tables: TableOptions, spool: Spool, sink: Sink
    ) -> None:
        self.result = Imported()
        self._limits = limits
        self._agent = agent
        self._tables = tables
        self._spool = spool
        self._sink = sink
        self._arrivals: list[Arrival] = []
        self._fragments: list[tuple[str, int, str, bytes]] = []
        self._held_bytes = 0

    def read(self, file: TraceFile, advance: Callable[[int], None], passed_over: list[str]) -> None:
        with self._unless_unreadable(file.name, WHOLE_FILE):
            for part in parts_of(file, advance, passed_over):
                with (
                    self._unless_unreadable(part.name, "the rest of the file"),
                    part.open() as stream,
                ):
                    for item in read_traces(stream, self._limits, self._tables):
                        self._take(item, part.name)

    @contextmanager
    def _unless_unreadable(self, file: str, where: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            reason = error.strerror or error
            self.result.skip(file, where, f"it cannot be read: {reason}")

    def _take(self, item: Item, file: str) -> None:
        if isinstance(item, Skip):
            self.result.skip(file, item.where, item.reason)
            return
        where = item.where if isinstance(item, WholeJob) else f"trace {item.trace_id}"
        try:
            if isinstance(item, WholeJob):
                item.record.job.agent = self._agent or item.record.job.agent
                entry = prepare(item.record, self._limits)
                if item.doubt:
                    self.result.doubt(item.doubt)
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
            self.result.add(self._sink.jobs(self._arrivals))
        self._spool.add(self._fragments)
        self._arrivals, self._fragments, self._held_bytes = [], [], 0

    def assemble(self, advance: Callable[[int], None]) -> None:
        traces = 0
        batches = self._batches()
        with closing(Workers()) as workers:
            if isinstance(self._sink, LocalSink):
                batches = self._sink.made_ahead(batches, workers)
            for batch in batches:
                self.result.add(self._sink.traces(batch))
                traces += len(batch)
                advance(len(batch))
        if (lone_calls := self.result.lone_model_calls) > traces / 4:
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
