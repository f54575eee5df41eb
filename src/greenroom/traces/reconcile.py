"""What to do when an imported job's id is already in the store."""

from msgspec import structs

from greenroom.core.errors import BadRecordError
from greenroom.core.job import Origin, Record
from greenroom.core.message import Message

_LABELS = ("agent", "score", "case", "conversation", "started_at", "ended_at")


def reconcile(stored: Record, new: Record) -> Record:
    """The job to hold. A log may repeat a job once it has gone on, or has been scored."""
    from_spans = (stored.job.source == "otlp", new.job.source == "otlp")
    if stored.job.origin is Origin.IMPORTED and all(from_spans):
        return new  # assembled from the stored spans too
    before, now = stored.content.messages, new.content.messages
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


def _same_start(one: list[Message], other: list[Message]) -> bool:
    shared = min(len(one), len(other))
    return one[:shared] == other[:shared]
