"""What to do when an imported job's id is already in the store."""

from collections.abc import Sequence

from msgspec import structs

from greenroom.core.errors import BadRecordError
from greenroom.core.job import Origin, Record
from greenroom.core.message import Message
from greenroom.traces.span import SPAN_SOURCES

_LABELS = ("agent", "score", "case", "conversation", "started_at", "ended_at")


def reconcile(stored: Record, new: Record) -> Record:
    """The job to hold. A log may repeat a job once it has gone on, or has been scored."""
    new = Record(structs.replace(new.job, marks=stored.job.marks), new.content)
    from_spans = (stored.job.source in SPAN_SOURCES, new.job.source in SPAN_SOURCES)
    if stored.job.origin is Origin.IMPORTED and all(from_spans):
        return new  # assembled from the stored spans too
    before, now = _events(stored), _events(new)
    if stored.job.origin is not Origin.IMPORTED or any(from_spans) or not _same_start(before, now):
        raise BadRecordError(
            f"its id {new.job.id!r} belongs to another job; give each job its own id, or none"
        )
    if len(now) < len(before):
        return stored
    missing = [name for name in _LABELS if getattr(new.job, name) is None]
    job = structs.replace(new.job, **{name: getattr(stored.job, name) for name in missing})
    subject = new.content.subject or stored.content.subject
    return Record(job, structs.replace(new.content, subject=subject))


def _events(record: Record) -> Sequence[Message | str]:
    """A table may hold nothing but the names of a job's calls."""
    return record.content.messages or record.job.path


def _same_start(one: Sequence[object], other: Sequence[object]) -> bool:
    shared = min(len(one), len(other))
    return one[:shared] == other[:shared]
