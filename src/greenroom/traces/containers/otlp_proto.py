"""OTLP export requests in protobuf: traces or logs, bare or with the Collector's length prefix."""

import base64
from collections.abc import Callable, Iterable, Iterator

from google.protobuf.message import DecodeError
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import ResourceLogs
from opentelemetry.proto.trace.v1 import trace_pb2

from greenroom.core.errors import BadRecordError
from greenroom.core.limits import Limits
from greenroom.core.message import Json
from greenroom.traces.items import Item, Skip
from greenroom.traces.json_stream import WINDOW, too_long
from greenroom.traces.span import SPAN_ID_BYTES, TRACE_ID_BYTES, Event, Fragments, Span
from greenroom.traces.values import name_of

_RESOURCE_TAG = b"\x0a"  # field 1 of a request, for traces and logs alike
_LIST_TAG = b"\x12"  # field 2: a resource's scopes, and a scope's spans or log records
_LATEST = 2**63


class _Wire:
    """Reads fields one at a time, so that no request has to fit in memory."""

    def __init__(self, read: Callable[[int], bytes], limits: Limits) -> None:
        self._read = read
        self._limits = limits
        self.offset = 0

    def tag(self) -> bytes:
        tag = self._read(1)
        self.offset += len(tag)
        return tag

    def take(self, count: int) -> bytes:
        if count > self._limits.record_bytes:
            raise BadRecordError(too_long(self._limits))
        data = self._read(count)
        self.offset += len(data)
        if len(data) < count:
            raise BadRecordError("the file ends in the middle of it: it is cut off")
        return data

    def length(self) -> int:
        value = 0
        for shift in range(0, 64, 7):
            byte = self.take(1)[0]
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
        raise BadRecordError("it is not OTLP protobuf")

    def pieces(self, length: int, levels: int) -> Iterator[bytes]:
        """A message; if it is long, its list's items one by one, each with the other fields."""
        if length <= WINDOW or levels == 0:
            yield self.take(length)
            return
        end = self.offset + length
        header = b""
        while self.offset < end:
            tag = self.take(1)
            if tag == _LIST_TAG:
                for piece in self.pieces(self.length(), levels - 1):
                    yield header + _field(tag, piece)
            elif tag == _RESOURCE_TAG:
                header = _field(tag, self.take(self.length()))
            else:
                self.take(self.length())


def _field(tag: bytes, payload: bytes) -> bytes:
    length, digits = len(payload), bytearray()
    while length >= 0x80:
        digits.append(length & 0x7F | 0x80)
        length >>= 7
    return tag + digits + bytes([length]) + payload


def read_protobuf(read: Callable[[int], bytes], limits: Limits, *, framed: bool) -> Iterator[Item]:
    wire = _Wire(read, limits)
    frame_end = 0
    while True:
        start = wire.offset
        tag = wire.tag()
        if not tag:
            return
        try:
            if framed and start >= frame_end:
                frame_end = int.from_bytes(tag + wire.take(3)) + wire.offset
                continue
            if tag != _RESOURCE_TAG:
                raise BadRecordError("it is not OTLP protobuf, and nothing after it can be read")
            for piece in wire.pieces(wire.length(), levels=2):
                yield from _resource(piece, f"byte {start}")
        except BadRecordError as error:
            yield Skip(f"byte {start}", str(error))
            return


def _resource(payload: bytes, where: str) -> Iterable[Item]:
    """The two signals share their outer fields; a span's ids tell them apart."""
    fragments = Fragments()
    try:
        traces = trace_pb2.ResourceSpans.FromString(payload)
        spans = [span for scope in traces.scope_spans for span in scope.spans]
    except DecodeError:
        spans = []
    valid = [
        s for s in spans if len(s.trace_id) == TRACE_ID_BYTES and len(s.span_id) == SPAN_ID_BYTES
    ]
    if valid:
        service = name_of(_attributes(traces.resource.attributes).get("service.name"))
        for span in valid:
            fragments.add_span(span.trace_id.hex(), _span(span, service))
        skips = [Skip(where, "a span has no trace id or no span id")] * (len(spans) - len(valid))
        return [*skips, *fragments.by_trace.values()]
    try:
        _add_logs(fragments, ResourceLogs.FromString(payload))
    except DecodeError:
        return [Skip(where, "it holds neither OTLP spans nor OTLP log records")]
    return fragments.by_trace.values()


def _span(raw: trace_pb2.Span, service: str | None) -> Span:
    return Span(
        raw.span_id.hex(),
        raw.name.strip(),
        _attributes(raw.attributes),
        parent_id=raw.parent_span_id.hex() if any(raw.parent_span_id) else None,
        started_at=_time(raw.start_time_unix_nano),
        ended_at=_time(raw.end_time_unix_nano),
        failed=raw.status.code == trace_pb2.Status.STATUS_CODE_ERROR,
        status_message=raw.status.message or None,
        events=tuple(
            Event(event.name, _attributes(event.attributes), time=_time(event.time_unix_nano))
            for event in raw.events
        ),
        service=service,
    )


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
