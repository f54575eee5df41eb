"""Live spans: committed raw when they arrive, and made into jobs afterwards, in batches."""

import logging
import time
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection

from greenroom.app.context import Context
from greenroom.app.ingest.batches import (
    Imported,
    RawTrace,
    with_made,
    with_stored_spans,
    write_whole_traces,
)
from greenroom.app.ingest.workers import Made, Workers
from greenroom.app.tenant import Tenant
from greenroom.core.access import SEND
from greenroom.core.codec import encoded
from greenroom.core.limits import MB, Limits
from greenroom.store import inbox
from greenroom.store.erasure import were_erased
from greenroom.store.raw_traces import note_subjects
from greenroom.traces.span import Fragment, subjects_of

_BATCH_BYTES = 2 * MB  # short enough a transaction that pages, which write to the audit, get in
_log = logging.getLogger(__name__)


class Taken(NamedTuple):
    """What one batch took from the inbox."""

    last_number: int  # 0: nothing
    size: int
    is_last: bool


def receive(context: Context, fragments: Iterable[Fragment]) -> int:
    """When this returns, the spans are on disk. Gives the number of bytes that were stored."""
    context.require(SEND, "sending traces")
    pairs = [encoded(fragment) for fragment in fragments]
    rows = [(fragment.trace_id, body) for fragment, body in pairs]
    if rows:
        with context.store(create=True).appending() as connection:
            erased = were_erased(connection, (trace_id for trace_id, _ in rows))
            rows = [row for row in rows if row[0] not in erased]
            inbox.add_to_inbox(connection, context.now(), rows)
            kept = (one for one, _ in pairs if one.trace_id not in erased)
            note_subjects(connection, ((one.trace_id, subjects_of(one)) for one in kept))
    return sum(len(body) for _, body in rows)


def catch_up(tenant: Tenant) -> None:
    """Makes jobs of all that has been acknowledged so far. Whoever opens the store does this."""
    with tenant.store().reading() as connection:
        newest = inbox.newest_waiting(connection)
    while newest is not None and 0 < assemble_batch(tenant).last_number < newest:
        pass


def assemble_batch(tenant: Tenant, workers: Workers | None = None) -> Taken:
    made = _made_ahead(tenant, workers) if workers else {}
    with tenant.store().writing() as connection:
        rows = inbox.oldest_waiting(connection, _BATCH_BYTES)
        problems = _write(connection, with_made(_traces_in(rows), made), tenant.limits)
        for trace_id, problem in problems.items():
            _log.warning("trace %r is stored, but is no job: %s", trace_id, problem)
            inbox.set_aside(connection, (row[0] for row in rows if row[1] == trace_id), problem)
        inbox.remove_from_inbox(connection, (row[0] for row in rows if row[1] not in problems))
    size = sum(len(row[2]) for row in rows)
    return Taken(rows[-1][0] if rows else 0, size, is_last=size < _BATCH_BYTES)


def _made_ahead(tenant: Tenant, workers: Workers) -> dict[str, Made]:
    """Meanwhile this process is free to answer requests, and the tenant's writer to write."""
    with tenant.store().reading() as connection:
        rows = inbox.oldest_waiting(connection, _BATCH_BYTES)
        traces = with_stored_spans(connection, _traces_in(rows))
    workers.give(traces, tenant.limits)
    return workers.take()


def _traces_in(rows: list[tuple[int, str, bytes]]) -> list[RawTrace]:
    traces: dict[str, RawTrace] = {}
    for _, trace_id, body in rows:
        traces.setdefault(trace_id, RawTrace(trace_id, [], trace_id)).fragments.append(body)
    return list(traces.values())


def _write(connection: Connection, traces: list[RawTrace], limits: Limits) -> dict[str, str]:
    """Returns why each trace that could not be written was not."""
    result = Imported()
    try:
        with connection.begin_nested():
            write_whole_traces(connection, traces, limits, result, time.time_ns())
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        # A fault of ours on one trace must not hold up every later one.
        if len(traces) == 1:
            return {traces[0].id: f"reading it raised {type(error).__name__}"}
        halves = (traces[: len(traces) // 2], traces[len(traces) // 2 :])
        return _write(connection, halves[0], limits) | _write(connection, halves[1], limits)
    return {skipped.file: skipped.reason for skipped in result.skipped}
