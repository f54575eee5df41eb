"""The OTLP/HTTP receiver. A 200 means that the spans are on disk."""

import asyncio
import io
import json
from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import msgspec
from fastapi import APIRouter
from google.protobuf.message import DecodeError
from google.protobuf.wrappers_pb2 import StringValue
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as logs
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as traces
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from greenroom.app.context import Context
from greenroom.app.ingest.receiving import receive
from greenroom.core.access import SEND
from greenroom.core.encoding import decode
from greenroom.core.errors import (
    BadRecordError,
    GreenroomError,
    NotFoundError,
    UnavailableError,
    UnsupportedError,
)
from greenroom.server.edge import Edge
from greenroom.server.requests import (
    caller,
    edge_of,
    monitor_of,
    read_body,
    status_of,
    within_memory,
)
from greenroom.traces.containers.otlp_json import OtlpJson
from greenroom.traces.containers.otlp_proto import read_protobuf
from greenroom.traces.items import Item, Skip
from greenroom.traces.json_stream import Document
from greenroom.traces.span import Fragment
from greenroom.traces.well_formed import check_id

PROTOBUF = "application/x-protobuf"
JSON = "application/json"
BODIES_AT_ONCE = 8  # for each tenant
_WAIT_SECONDS = 3  # well within the 10 seconds that exporters allow a request

router = APIRouter()


class _Signal(NamedTuple):
    request: Any
    response: Any
    key: str  # of the request in JSON
    rejected_field: str
    rejected_key: str


_TRACES = _Signal(
    traces.ExportTraceServiceRequest,
    traces.ExportTraceServiceResponse,
    "resourceSpans",
    "rejected_spans",
    "rejectedSpans",
)
_LOGS = _Signal(
    logs.ExportLogsServiceRequest,
    logs.ExportLogsServiceResponse,
    "resourceLogs",
    "rejected_log_records",
    "rejectedLogRecords",
)


# With a closing slash too: an exporter may take a redirect for a success, and not follow it.
@router.post("/v1/traces")
@router.post("/v1/traces/")
async def receive_traces(request: Request) -> Response:
    return await _receive(request, _TRACES)


@router.post("/v1/logs")
@router.post("/v1/logs/")
async def receive_logs(request: Request) -> Response:
    return await _receive(request, _LOGS)


@router.post("/v1/metrics")
async def refuse_metrics(request: Request) -> Response:
    """An SDK that is given one endpoint sends every signal to it."""
    said = "Greenroom takes no metrics; set OTEL_METRICS_EXPORTER=none, or send them elsewhere"
    return _failure(NotFoundError.of("no-metrics", said), _media_type_of(request))


def _media_type_of(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def _receive(request: Request, signal: _Signal) -> Response:
    media_type = _media_type_of(request)
    metrics = None
    try:
        context = await caller(request)
        metrics = monitor_of(request).of(context.tenant)
        context.require(SEND, "sending traces")
        if media_type not in (PROTOBUF, JSON):
            raise UnsupportedError.of("media-type", f"send {PROTOBUF} or {JSON}")
        slots: asyncio.Semaphore = request.app.state.receiver_slots[context.tenant.name]
        try:
            await asyncio.wait_for(slots.acquire(), _WAIT_SECONDS)
        except TimeoutError:
            raise _busy() from None
        try:
            body = await read_body(request)
            storing = partial(_store, edge_of(request), context, signal, media_type, body)
            stored, skips = await run_in_threadpool(within_memory, storing)
        finally:
            slots.release()
    except GreenroomError as error:
        if metrics:
            metrics.note_refused_export(status_of(error)[0])
        return _failure(error, media_type)
    metrics.spans_received.inc(stored)
    metrics.spans_refused.inc(len(skips))
    return _success(signal, media_type, skips)


def _busy() -> UnavailableError:
    """503, since older exporters do not retry a 429."""
    return UnavailableError.of("busy", "the edge is behind, and stored none of this; send it again")


def _store(
    edge: Edge, context: Context, signal: _Signal, media_type: str, body: bytes
) -> tuple[int, list[Skip]]:
    """How many spans or log records were read, and those that could not be."""
    if not edge.assembler.wait_for_room(context.tenant, _WAIT_SECONDS):
        raise _busy()
    try:
        items = list(map(_unless_reserved, _read(context, signal, media_type, body)))
        if items and all(isinstance(item, Skip) for item in items):
            raise BadRecordError(_reason([item for item in items if isinstance(item, Skip)]))
        stored = receive(context, (item for item in items if isinstance(item, Fragment)))
    except (DecodeError, BadRecordError, json.JSONDecodeError) as error:
        raise GreenroomError.of("bad-body", f"this is not an OTLP request: {error}") from None
    except (RecursionError, ValueError):
        raise GreenroomError.of(
            "bad-body", "the body nests too deep, or holds a vast number"
        ) from None
    if stored:
        edge.assembler.note(context.tenant, stored)
    skips = [item for item in items if isinstance(item, Skip)]
    return sum(len(one.spans) + len(one.logs) for one in items if isinstance(one, Fragment)), skips


def _read(context: Context, signal: _Signal, media_type: str, body: bytes) -> Iterable[Item]:
    if media_type == PROTOBUF:
        # The file reader passes over what is broken; a request is refused whole. Fields that a
        # later OTLP adds are dropped.
        parsed = signal.request.FromString(body)
        parsed.DiscardUnknownFields()
        return read_protobuf(
            io.BytesIO(parsed.SerializeToString()).read, context.limits, framed=False
        )
    try:
        value = msgspec.json.decode(body or b"{}")
    except ValueError:
        value = json.loads(decode(body))  # NaN, and half surrogate pairs
    if type(value) is not dict or (value and not OtlpJson().holds(value)):
        raise BadRecordError(f"it has no `{signal.key}`")
    return OtlpJson().read(Document(value, "the request"))


def _unless_reserved(item: Item) -> Item:
    if isinstance(item, Fragment):
        try:
            check_id(item.trace_id)
        except BadRecordError as error:
            return Skip(f"trace {item.trace_id[:100]}", str(error))
    return item


def _reason(skips: list[Skip]) -> str:
    return f"{skips[0].where}: {skips[0].reason}" if skips else ""


def _success(signal: _Signal, media_type: str, skips: list[Skip]) -> Response:
    reason = _reason(skips)
    if media_type == JSON:
        in_part = {signal.rejected_key: str(len(skips)), "errorMessage": reason}
        return Response(json.dumps({"partialSuccess": in_part} if skips else {}), media_type=JSON)
    response = signal.response()
    if skips:
        setattr(response.partial_success, signal.rejected_field, len(skips))
        response.partial_success.error_message = reason
    return Response(response.SerializeToString(), media_type=PROTOBUF)


def _failure(error: GreenroomError, media_type: str) -> Response:
    """A google.rpc.Status, whose field 2 is the message."""
    status, headers = status_of(error)
    if media_type != PROTOBUF:
        return Response(json.dumps({"message": str(error)}), status, headers, JSON)
    as_field_1 = StringValue(value=str(error)).SerializeToString()
    return Response(b"\x12" + as_field_1[1:], status, headers, PROTOBUF)
