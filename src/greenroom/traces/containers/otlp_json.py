"""OTLP export requests in JSON: traces and logs, with keys in camel case or snake case."""

from collections.abc import Iterator
from typing import ClassVar

from greenroom.core.errors import BadRecordError
from greenroom.core.message import Json
from greenroom.traces.items import Item, Skip
from greenroom.traces.json_stream import Document, Envelopes
from greenroom.traces.span import (
    SPAN_ID_BYTES,
    TRACE_ID_BYTES,
    Event,
    Fragments,
    Span,
    from_resource,
    hex_id,
)
from greenroom.traces.times import time_of
from greenroom.traces.values import (
    first,
    kind_of,
    name_of,
    object_of,
    require_list,
    require_object,
    text_of,
)

_RESOURCES = ("resourceSpans", "resource_spans", "batches", "resourceLogs", "resource_logs")
_SCOPES = (
    *("scopeSpans", "scope_spans", "scopeLogs", "scope_logs"),
    *("instrumentationLibrarySpans", "instrumentation_library_spans"),
)
_LOGS = ("logRecords", "log_records")
_ERROR_CODES = (2, "2", "STATUS_CODE_ERROR", "ERROR", "Error", "error")


class OtlpJson:
    name: ClassVar[str] = "OTLP traces and logs (JSON, JSON Lines, protobuf)"
    envelopes: ClassVar[Envelopes] = {
        resources: {scopes: {key: {} for key in ("spans", *_LOGS)} for scopes in _SCOPES}
        for resources in _RESOURCES
    }

    def holds(self, value: Json) -> bool:
        if type(value) is not dict or "messages" in value:
            return False
        return any(key in value for key in (*_RESOURCES, "resourceMetrics"))

    def read(self, document: Document) -> Iterator[Item]:
        request = _Request(document)
        yield from request.skips
        yield from request.fragments.by_trace.values()


class _Request:
    """Reads one export request. A bad part is named, and costs none of the others."""

    def __init__(self, document: Document) -> None:
        self.fragments = Fragments()
        self.skips: list[Skip] = []
        self._document = document
        self._counts = {"resource": 0, "scope": 0, "span": 0, "log record": 0}
        for resource in self._children(document.value, _RESOURCES, "resource"):
            try:
                about = attributes_of(object_of(resource.get("resource")).get("attributes"))
            except BadRecordError as error:
                self._skip("resource", error)
                about = {}
            for scope in self._children(resource, _SCOPES, "scope"):
                self._read_scope(scope, about)

    def _read_scope(self, scope: dict[str, Json], resource: dict[str, Json]) -> None:
        for span in self._children(scope, ("spans",), "span"):
            try:
                _add_span(self.fragments, span, resource)
            except BadRecordError as error:
                self._skip("span", error)
        for log in self._children(scope, _LOGS, "log record"):
            try:
                _add_log(self.fragments, log)
            except BadRecordError as error:
                self._skip("log record", error)

    def _children(
        self, parent: dict[str, Json], keys: tuple[str, ...], noun: str
    ) -> Iterator[dict[str, Json]]:
        for key in keys:
            children = parent.get(key)
            if type(children) is list:
                for child in children:
                    self._counts[noun] += 1
                    if type(child) is dict:
                        yield child
                    else:
                        self._skip(noun, f"it is {kind_of(child)}, not an object")
            elif children is not None:
                reason = f"`{key}` is {kind_of(children)}, not a list"
                self.skips.append(Skip(self._document.where, reason))

    def _skip(self, noun: str, reason: BadRecordError | str) -> None:
        where = self._document.where
        if not self._document.is_piece:
            where += f", {noun} {self._counts[noun]}"
        self.skips.append(Skip(where, str(reason)))


def _add_span(fragments: Fragments, raw: dict[str, Json], resource: dict[str, Json]) -> None:
    trace_id = hex_id(first(raw, "traceId", "trace_id"), TRACE_ID_BYTES)
    span_id = hex_id(first(raw, "spanId", "span_id"), SPAN_ID_BYTES)
    if trace_id is None or span_id is None:
        raise BadRecordError(f"it has no `{'traceId' if trace_id is None else 'spanId'}`")
    span = Span(
        span_id,
        name_of(raw.get("name")) or "",
        attributes_of(raw.get("attributes")),
        parent_id=hex_id(first(raw, "parentSpanId", "parent_span_id"), SPAN_ID_BYTES),
        started_at=_time(raw, "startTimeUnixNano", "start_time_unix_nano"),
        ended_at=_time(raw, "endTimeUnixNano", "end_time_unix_nano"),
        service=name_of(resource.get("service.name")),
    )
    if status := object_of(raw.get("status")):
        span.failed = status.get("code") in _ERROR_CODES
        span.status_message = text_of(status.get("message")) or None
    if events := require_list(raw.get("events"), "events"):
        span.events = tuple(_event(require_object(event, "an event")) for event in events)
    fragments.add_span(trace_id, from_resource(span, resource))


def _event(raw: dict[str, Json]) -> Event:
    time = _time(raw, "timeUnixNano", "time_unix_nano")
    return Event(name_of(raw.get("name")) or "", attributes_of(raw.get("attributes")), time=time)


def _add_log(fragments: Fragments, raw: dict[str, Json]) -> None:
    attributes = attributes_of(raw.get("attributes"))
    name = name_of(first(raw, "eventName", "event_name")) or name_of(attributes.get("event.name"))
    trace_id = hex_id(first(raw, "traceId", "trace_id"), TRACE_ID_BYTES)
    if name is None or trace_id is None:
        return  # an ordinary line of the application's log
    try:
        body = _value(raw.get("body"))
    except (TypeError, KeyError, AttributeError, ValueError):
        raise BadRecordError("its `body` is not an OTLP value") from None
    time = _time(raw, "timeUnixNano", "time_unix_nano")
    time = time or _time(raw, "observedTimeUnixNano", "observed_time_unix_nano")
    span_id = hex_id(first(raw, "spanId", "span_id"), SPAN_ID_BYTES)
    fragments.add_log(trace_id, Event(name, attributes, body, time, span_id))


def _time(raw: dict[str, Json], key: str, other_key: str) -> int | None:
    value = raw.get(key) or raw.get(other_key)
    if type(value) is str and len(value) <= 19 and value.isascii() and value.isdigit():
        value = int(value)
    elif type(value) is dict and type(value.get("high")) is type(value.get("low")) is int:
        value = value["high"] << 32 | value["low"] & 0xFFFFFFFF  # older JavaScript exporters
    if type(value) is int and 0 <= value < 2**63:
        return value or None
    return time_of(value, key)


def attributes_of(pairs: Json) -> dict[str, Json]:
    if type(pairs) is dict:
        return pairs
    try:
        return _pairs(pairs or ())
    except (TypeError, KeyError, AttributeError, ValueError):
        raise BadRecordError("its `attributes` are not a list of {key, value}") from None


def _pairs(pairs: Json) -> dict[str, Json]:
    attributes = {}
    for pair in pairs:
        value = pair.get("value")
        text = value.get("stringValue") if type(value) is dict else None
        if "key" in pair or type(value) is dict:  # protobuf's JSON leaves an empty key out
            attributes[str(pair.get("key", ""))] = _value(value) if text is None else text
        elif pair:
            raise KeyError("key")
    return attributes


def _value(wrapped: Json) -> Json:
    if type(wrapped) is not dict:
        return wrapped
    for kind, value in wrapped.items():
        if value is None or not kind.endswith(("Value", "_value")):  # a later OTLP's field
            continue
        if kind in ("intValue", "int_value"):
            return int(value) if type(value) is str else value
        if kind in ("arrayValue", "array_value"):
            return [_value(item) for item in value.get("values") or ()]
        if kind in ("kvlistValue", "kvlist_value"):
            return _pairs(value.get("values") or ())
        return value
    return None
