"""Jaeger's JSON: the UI's download, and the answers of its query API."""

from typing import ClassVar

from greenroom.core.message import Json
from greenroom.traces.containers.flat_spans import after, is_error
from greenroom.traces.containers.otlp_json import attributes_of
from greenroom.traces.containers.records import (
    LONGEST_NAME,
    Batch,
    Fields,
    SpanRecords,
    fields_of,
    list_in,
    object_in,
    required,
)
from greenroom.traces.json_stream import Envelopes
from greenroom.traces.span import SPAN_ID_BYTES, TRACE_ID_BYTES, Event, Source, Span, hex_id
from greenroom.traces.times import time_of
from greenroom.traces.values import name_of, text_of


class Jaeger(SpanRecords):
    name: ClassVar[str] = "Jaeger traces"
    source: ClassVar[Source] = "jaeger"
    envelopes: ClassVar[Envelopes] = {"data": {}}

    def is_record(self, record: Fields) -> bool:
        spans = record.get("spans")
        if type(spans) is list:
            return "processes" in record or any(_is_span(fields_of(span)) for span in spans[:3])
        return _is_span(record)

    def add(self, record: Fields, batch: Batch) -> None:
        if "spans" not in record:
            _add_span(record, {}, batch)
        for span in batch.each(list_in(record.get("spans"), "spans"), "spans"):
            with batch:
                _add_span(fields_of(span), object_in(record.get("processes")), batch)


def _is_span(record: Fields) -> bool:
    return "operationname" in record and "spanid" in record and "duration" in record


def _add_span(record: Fields, processes: dict[str, Json], batch: Batch) -> None:
    tags = attributes_of(record.get("tags"))
    process = record.get("process") or processes.get(str(record.get("processid")))
    service = name_of(object_in(process).get("serviceName"))
    started_at = time_of(record.get("starttime"), "startTime")
    span = Span(
        required(hex_id(record.get("spanid"), SPAN_ID_BYTES), "spanID"),
        name_of(record.get("operationname")) or "",
        tags,
        parent_id=hex_id(_parent(record), SPAN_ID_BYTES),
        started_at=started_at,
        ended_at=after(started_at, record.get("duration")),
        failed=tags.get("error") in (True, "true") or is_error(tags.get("otel.status_code")),
        status_message=text_of(tags.get("otel.status_description")) or None,
        events=tuple(_event(fields_of(log)) for log in list_in(record.get("logs"), "logs")),
        service=service and service[:LONGEST_NAME],
    )
    batch.add_span(required(hex_id(record.get("traceid"), TRACE_ID_BYTES), "traceID"), span)


def _parent(record: Fields) -> Json:
    """Links are references too, of another type."""
    references = map(fields_of, list_in(record.get("references"), "references"))
    parents = (one for one in references if one.get("reftype", "CHILD_OF") == "CHILD_OF")
    return next(parents, {}).get("spanid", record.get("parentspanid"))


def _event(log: Fields) -> Event:
    fields = attributes_of(log.get("fields"))
    time = time_of(log.get("timestamp"), "timestamp")
    return Event(name_of(fields.get("event")) or "", fields, time=time)
