"""Spans with no OTLP envelope, as SDKs print them and span stores return them."""

from typing import ClassVar

from greenroom.core.errors import BadRecordError
from greenroom.core.message import Json
from greenroom.traces.containers.attributes import flattened
from greenroom.traces.containers.otlp_json import attributes_of
from greenroom.traces.containers.records import (
    Batch,
    Fields,
    SpanRecords,
    decoded,
    fields_of,
    list_in,
    object_in,
    present,
    required,
)
from greenroom.traces.json_stream import Envelopes
from greenroom.traces.span import SPAN_ID_BYTES, TRACE_ID_BYTES, Event, Source, Span, hex_id
from greenroom.traces.times import time_of
from greenroom.traces.values import first, name_of, number_of, text_of

_ATTRIBUTES = ("attributes", "spanattributes", "tags")
_STARTS = ("starttimeunixnano", "starttime", "starttimens", "starttimestamp", "timestamp")
_ENDS = ("endtimeunixnano", "endtime", "endtimens", "endtimestamp")
_CHILDREN = ("spans", "childspans", "children")
_COLUMN = "attributes."
_STATES_A_KIND = ("gen_ai.operation", "ai.", "traceloop.", "langfuse.", "langsmith.", "mlflow.")


class FlatSpans(SpanRecords):
    name: ClassVar[str] = "lists of spans"
    source: ClassVar[Source] = "spans"
    envelopes: ClassVar[Envelopes] = {"spans": {}, "data": {}, "traces": {}}

    def is_record(self, record: Fields) -> bool:
        spans = record.get("spans")
        if "traceid" in record and type(spans) is list:  # a trace around its spans
            return any(self.is_span({**record, **fields_of(span)}) for span in spans[:3])
        return self.is_span(record)

    def is_span(self, record: Fields) -> bool:
        if "name" not in record and "spanname" not in record:
            return False
        if "context.traceid" in record or "traceid" in fields_of(_context(record)):
            return True
        if "traceid" not in record:
            return False
        if "spanid" in record:  # a table of tool calls has these columns too
            return any(key in record for key in (*_ATTRIBUTES, "parentspanid", *_STARTS[:1]))
        return "id" in record and any(type(record.get(key)) is dict for key in _ATTRIBUTES)

    def add(self, record: Fields, batch: Batch, within: Fields | None = None) -> None:
        context = fields_of(_context(record))
        stated = first(context, "traceid") or first(record, "context.traceid", "traceid")
        if stated is None and within:
            stated = within["traceid"]
        trace_id = required(hex_id(stated, TRACE_ID_BYTES), "trace_id")
        span_id = None
        if type(record.get("spans")) is not list:
            span = self.span(record)
            span.parent_id = span.parent_id or (within or {}).get("spanid")
            span_id = span.id
            batch.add_span(trace_id, span)
        for note in map(fields_of, list_in(record.get("annotations"), "annotations")):
            if (score := object_in(note.get("result")).get("score")) is not None:
                batch.add_score(trace_id, note.get("name"), score, span_id)
        for key in _CHILDREN:
            if type(children := record.get(key)) is list:
                for child in batch.each(children, key):
                    with batch:
                        self.add(fields_of(child), batch, {"traceid": trace_id, "spanid": span_id})

    def span(self, record: Fields) -> Span:
        """A span of no convention may state its kind, input and output beside its attributes."""
        span = span_of(record)
        kinds = (str(record.get(key)).upper() for key in ("spankind", "spantype", "kind", "type"))
        kind = next((kind for kind in kinds if kind in ("TOOL", "LLM", "AGENT")), None)
        if kind and not any(key.startswith(_STATES_A_KIND) for key in span.attributes):
            beside = {
                "openinference.span.kind": kind,
                "input.value": text_of(first(record, "input", "inputs")),
                "output.value": text_of(first(record, "output", "outputs")),
            }
            span.attributes = present(beside) | span.attributes
        return span


class Phoenix(FlatSpans):
    name: ClassVar[str] = "Phoenix spans"
    source: ClassVar[Source] = "phoenix"

    def is_span(self, record: Fields) -> bool:
        has_context = "context" in record or "context.traceid" in record
        return has_context and "spankind" in record and super().is_span(record)

    def span(self, record: Fields) -> Span:
        """Undoes what Phoenix does to a span's attributes."""
        span = span_of(record)
        for side in ("input", "output"):
            if f"gen_ai.{side}.messages" in span.attributes:  # its translation of these loses some
                copied = f"llm.{side}_messages."
                kept = span.attributes.items()
                span.attributes = {k: v for k, v in kept if not k.startswith(copied)}
        if record.get("spankind", "UNKNOWN") != "UNKNOWN":
            span.attributes.setdefault("openinference.span.kind", record["spankind"])
        return span


def span_of(record: Fields) -> Span:
    context = fields_of(_context(record))
    stated = first(context, "spanid") or first(record, "context.spanid", "spanid", "id")
    parent = first(record, "parentspanid", "parentid", "parent", "parentspancontext")
    if type(parent) is dict:
        parent = fields_of(parent).get("spanid")
    attributes = _attributes(record)
    status = fields_of(record.get("status"))
    code = first(status, "code", "statuscode") or first(record, "statuscode", "status")
    message = first(status, "message", "description") or record.get("statusmessage")
    started_at = _time(first(record, *_STARTS), "start_time")
    events = list_in(first(record, "events", "spanevents"), "events")
    return Span(
        required(hex_id(stated, SPAN_ID_BYTES), "span_id"),
        name_of(first(record, "name", "spanname")) or "",
        attributes,
        parent_id=hex_id(parent, SPAN_ID_BYTES),
        started_at=started_at,
        ended_at=_time(first(record, *_ENDS), "end_time") or _end(record, started_at),
        failed=is_error(code) or is_error(attributes.get("otel.status_code")),
        status_message=text_of(message),
        events=tuple(_event(fields_of(event)) for event in events),
        service=_service(record),
    )


def is_error(code: Json) -> bool:
    return code in (2, "2") or (type(code) is str and code.lower().endswith("error"))


def after(started_at: int | None, microseconds: Json) -> int | None:
    duration = number_of(microseconds)
    if started_at is None or duration is None or duration < 0:
        return None
    if duration * 1000 >= 2**62 or started_at >= 2**62:
        raise BadRecordError("its `duration` ends in the far future")
    return started_at + round(duration * 1000)


def _context(record: Fields) -> Json:
    return first(record, "context", "spancontext")


def _attributes(record: Fields) -> dict[str, Json]:
    stated = decoded(first(record, *_ATTRIBUTES))
    if type(stated) is list and not any(type(pair) is dict for pair in stated):
        stated = None  # labels
    tree = dict(attributes_of(stated))
    for key, cell in record.items():
        if key.startswith(_COLUMN):  # a data frame's
            is_payload = key.endswith((".value", ".content"))
            tree[key.removeprefix(_COLUMN)] = cell if is_payload else decoded(cell)
    return present(flattened(tree))


def _time(value: Json, name: str) -> int | None:
    if type(value) is list and [type(part) for part in value] == [int, int]:
        value = value[0] * 10**9 + value[1]  # JavaScript's seconds and nanoseconds
    return None if value in ("0", "NaT") else time_of(value, name)


def _end(record: Fields, started_at: int | None) -> int | None:
    """A bare duration has the unit of its start: microseconds, for Zipkin and JavaScript."""
    if 1e14 < (number_of(record.get("timestamp")) or 0) < 1e17:
        return after(started_at, record.get("duration"))
    milliseconds = number_of(record.get("durationms"))
    return after(started_at, milliseconds and milliseconds * 1000)


def _event(event: Fields) -> Event:
    attributes = flattened(attributes_of(decoded(event.get("attributes"))))
    time = _time(first(event, "timeunixnano", "timestamp", "time"), "timestamp")
    return Event(name_of(first(event, "name", "eventname")) or "", attributes, time=time)


def _service(record: Fields) -> str | None:
    resource = object_in(first(record, "resource", "resourceattributes"))
    about = attributes_of(resource.get("attributes", resource))
    endpoint = fields_of(record.get("localendpoint")) or record
    return name_of(about.get("service.name")) or name_of(endpoint.get("servicename"))
