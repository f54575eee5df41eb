"""OTLP export requests in protobuf: traces or logs, bare or with the Collector's length prefix."""

import base64
import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from google.protobuf.message import DecodeError
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import ResourceLogs
from opentelemetry.proto.trace.v1 import trace_pb2

from greenroom.core.errors import BadRecordError
from greenroom.core.limits import Limits
from greenroom.core.message import Json
from greenroom.traces.containers.wire import FIRST_FIELD, NOT_OTLP, CutOffError, Wire
from greenroom.traces.items import Item, Skip
from greenroom.traces.json_stream import WINDOW, too_long
from greenroom.traces.span import (
    SPAN_ID_BYTES,
    TRACE_ID_BYTES,
    Event,
    Fragments,
    Span,
    from_resource,
)
from greenroom.traces.values import name_of

_LATEST = 2**63
_FAILED = trace_pb2.Status.STATUS_CODE_ERROR
_UNREADABLE = "it is neither a span with a trace id and a span id, nor a log record"


def read_protobuf(read: Callable[[int], bytes], limits: Limits, *, framed: bool) -> Iterator[Item]:
    wire = Wire(read, limits.record_bytes)
    frame_end = 0 if framed else None
    while tag := wire.tag():
        start = wire.offset - 1
        try:
            if frame_end is not None and start >= frame_end:
                frame_end = int.from_bytes(tag + wire.take(3)) + wire.offset
            elif tag == FIRST_FIELD:
                yield from _resource(wire, wire.field_end(frame_end), limits)
            else:
                raise BadRecordError(NOT_OTLP)
        except CutOffError as error:
            yield Skip(f"byte {start}", str(error))
            return
        except BadRecordError as error:
            if frame_end is None:
                yield Skip(f"byte {start}", f"{error}, and nothing after it can be read")
                return
            yield Skip(f"bytes {start} to {frame_end}", str(error))
            try:
                wire.skip_to(frame_end)
            except CutOffError:
                return
    if frame_end is not None and wire.offset < frame_end:
        yield Skip(f"byte {wire.offset}", str(CutOffError()))


def _resource(wire: Wire, end: int, limits: Limits, window: int = WINDOW) -> Iterator[Item]:
    try:
        for offset, piece in wire.pieces(end, window):
            if piece is None:
                yield Skip(f"byte {offset}", too_long(limits))
            elif (fragments := _fragments(piece)) is not None:
                yield from fragments.by_trace.values()
            elif window:
                yield from _one_by_one(piece, wire.offset, limits)
            else:
                yield Skip(f"byte {offset}", _UNREADABLE)
    except CutOffError:
        raise
    except BadRecordError as error:
        yield Skip(f"bytes {wire.offset} to {end}", str(error))
        wire.skip_to(end)


def _one_by_one(piece: bytes, end: int, limits: Limits) -> Iterator[Item]:
    wire = Wire(io.BytesIO(piece).read, limits.record_bytes, end - len(piece))
    try:
        yield from _resource(wire, end, limits, window=0)
    except CutOffError:
        yield Skip(f"byte {wire.offset}", NOT_OTLP)


def _fragments(payload: bytes) -> Fragments | None:
    """None unless all of it is valid. The two signals share their outer fields."""
    fragments = Fragments()
    with suppress(DecodeError):
        traces = trace_pb2.ResourceSpans.FromString(payload)
        spans = [span for scope in traces.scope_spans for span in scope.spans]
        if all(map(_has_ids, spans)):
            resource = _attributes(traces.resource.attributes)
            service = name_of(resource.get("service.name"))
            for span in spans:
                fragments.add_span(
                    span.trace_id.hex(), from_resource(_span(span, service), resource)
                )
            return fragments
        if any(span.trace_id or span.span_id or span.start_time_unix_nano for span in spans):
            return None  # a log record has none of these fields
    with suppress(DecodeError):
        _add_logs(fragments, ResourceLogs.FromString(payload))
        return fragments
    return None


def _has_ids(span: trace_pb2.Span) -> bool:
    trace_id, span_id = span.trace_id, span.span_id
    return (
        (len(trace_id), len(span_id)) == (TRACE_ID_BYTES, SPAN_ID_BYTES)
        and any(trace_id)
        and any(span_id)
    )


def _span(raw: trace_pb2.Span, service: str | None) -> Span:
    parent_id, status, events = raw.parent_span_id, raw.status, raw.events
    return Span(
        raw.span_id.hex(),
        raw.name.strip(),
        _attributes(raw.attributes),
        parent_id=parent_id.hex() if any(parent_id) else None,
        started_at=_time(raw.start_time_unix_nano),
        ended_at=_time(raw.end_time_unix_nano),
        failed=status.code == _FAILED,
        status_message=status.message or None,
        events=tuple(map(_event, events)) if events else (),
        service=service,
    )


def _event(raw: trace_pb2.Span.Event) -> Event:
    return Event(raw.name, _attributes(raw.attributes), time=_time(raw.time_unix_nano))


def _add_logs(fragments: Fragments, logs: ResourceLogs) -> None:
    for scope in logs.scope_logs:
        for raw in scope.log_records:
            attributes = _attributes(raw.attributes)
            name = raw.event_name or name_of(attributes.get("event.name"))
            if name and any(raw.trace_id):
                time = _time(raw.time_unix_nano or raw.observed_time_unix_nano)
                span_id = raw.span_id.hex() if any(raw.span_id) else None
                log = Event(name, attributes, _value(raw.body), time, span_id)
                fragments.add_log(raw.trace_id.hex(), log)


def _time(nanoseconds: int) -> int | None:
    return nanoseconds if 0 < nanoseconds < _LATEST else None


def _attributes(pairs: Iterable[KeyValue]) -> dict[str, Json]:
    return {pair.key: (value := pair.value).string_value or _value(value) for pair in pairs}


def _value(value: AnyValue) -> Json:
    kind = value.WhichOneof("value")
    if kind == "array_value":
        return [_value(item) for item in value.array_value.values]
    if kind == "kvlist_value":
        return _attributes(value.kvlist_value.values)
    if kind == "bytes_value":
        return base64.b64encode(value.bytes_value).decode()
    return getattr(value, kind) if kind else None
