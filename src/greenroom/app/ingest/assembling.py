"""From a trace's encoded spans to what is stored of it: the part of ingest that needs no store."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from greenroom.core.errors import BadRecordError
from greenroom.core.job import Record
from greenroom.core.limits import Limits
from greenroom.store.job_entry import Entry
from greenroom.traces.assembly import assemble_with_doubt
from greenroom.traces.assembly.doubts import Doubt
from greenroom.traces.bounds import check_bounds
from greenroom.traces.json_stream import too_long
from greenroom.traces.span import decode_fragment, merged, subjects_of
from greenroom.traces.well_formed import check_id


class Assembled(NamedTuple):
    spans: bytes  # all of them, as one fragment
    subjects: set[str]
    entry: Entry | None  # none for a trace that is no job
    doubt: Doubt | None


def assembled(fragments: Sequence[bytes], limits: Limits) -> Assembled:
    whole = merged([decode_fragment(body) for body in fragments])
    spans = fragments[0] if len(fragments) == 1 else msgspec.json.encode(whole)
    if len(spans) > limits.record_bytes:
        raise BadRecordError(too_long(limits))
    record, doubt = assemble_with_doubt(whole)
    return Assembled(spans, subjects_of(whole), prepare(record, limits) if record else None, doubt)


def prepare(record: Record, limits: Limits) -> Entry:
    check_id(record.job.id)
    check_bounds(record, limits)
    return Entry.of(record)
