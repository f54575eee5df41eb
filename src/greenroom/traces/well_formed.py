"""Checks on jobs and spans that another process read, which the readers here always meet."""

from collections.abc import Iterable

from greenroom.core.errors import BadRecordError
from greenroom.core.job import REPLAY_PREFIX, Origin, Record
from greenroom.traces.span import SPAN_SOURCES, Fragment


def check_id(job_id: str, longest: int | None = None) -> None:
    """Of whatever is imported, wherever it was read. `longest` is the store's limit, in bytes."""
    if longest and len(job_id.encode(errors="replace")) > longest:
        raise BadRecordError(f"its id is longer than the {longest:,} bytes that this store takes")
    if job_id.startswith(REPLAY_PREFIX):
        raise BadRecordError(
            f"an id that starts with `{REPLAY_PREFIX}` is kept for Greenroom's replays; "
            "give it another"
        )


def check_record(record: Record) -> None:
    job, content = record.job, record.content
    if not job.id or job.origin is not Origin.IMPORTED or job.source in SPAN_SOURCES:
        raise BadRecordError(
            "it needs an id, and must be an imported job that was not made of spans"
        )
    if job.marks:
        raise BadRecordError("only `job.mark` flags a job by hand")
    if len(job.steps) != len(content.steps):
        raise BadRecordError("its shape and its content have different numbers of steps")
    _check_times((job.started_at, job.ended_at))
    _check_times(time for step in job.steps for time in (step.started_at, step.ended_at))
    messages = len(content.messages)
    for step, inner in zip(job.steps, content.steps, strict=True):
        runs_fit = all(0 <= start <= stop <= messages for start, stop in inner.sent)
        message_fits = inner.message is None or 0 <= inner.message < messages
        parent_fits = step.parent is None or 0 <= step.parent < len(job.steps)
        if not (runs_fit and message_fits and parent_fits):
            raise BadRecordError("a step points at a message or a step that is not there")


def check_fragment(fragment: Fragment) -> None:
    if not fragment.trace_id:
        raise BadRecordError("it has no trace id")
    _check_times(time for span in fragment.spans for time in (span.started_at, span.ended_at))


def _check_times(times: Iterable[int | None]) -> None:
    if not all(time is None or 0 < time < 2**63 for time in times):
        raise BadRecordError("a time is not a count of nanoseconds since 1970")
