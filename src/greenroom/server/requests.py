"""What the API, the receiver and the studio read alike: the token, the body, an error's status."""

import asyncio
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request

from greenroom.app.context import Context
from greenroom.app.monitoring import logs
from greenroom.app.monitoring.monitor import Monitor
from greenroom.core import errors
from greenroom.core.errors import GreenroomError, TooLargeError, UnauthenticatedError
from greenroom.core.limits import setting, size
from greenroom.server.edge import Edge
from greenroom.store.promptly import WouldWaitError, without_waiting

R = TypeVar("R")

_BODY_SECONDS = 120
_STALL_SECONDS = 8
_STATUSES: dict[type[GreenroomError], int] = {
    errors.UnauthenticatedError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
    errors.UnsupportedError: 415,
    errors.UnavailableError: 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


def edge_of(request: Request) -> Edge:
    edge: Edge = request.app.state.edge
    return edge


def monitor_of(request: Request) -> Monitor:
    monitor: Monitor = request.app.state.monitor
    return monitor


def status_of(error: GreenroomError) -> tuple[int, dict[str, str]]:
    status = _STATUSES.get(type(error), 400)
    return status, _HEADERS.get(status, {})


def bearer_token(request: Request) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


async def caller(request: Request) -> Context:
    """Before the body is read, so that a stranger costs nothing."""
    token = bearer_token(request)
    if not token:
        fix = "send the header `Authorization: Bearer TOKEN`"
        raise UnauthenticatedError.of("no-token", "this needs a token", fix)
    try:
        context = without_waiting(edge_of(request).context_of, token)
    except WouldWaitError:
        context = await run_in_threadpool(edge_of(request).context_of, token)
    logs.turns_out(tenant=context.tenant.name)
    return context


async def read_body(request: Request, limit: str = "record_bytes") -> bytes:
    """Decompressed, and refused as soon as it is known to be past that limit."""
    most: int = getattr(edge_of(request).limits, limit)
    too_large = TooLargeError.of(
        "too-large",
        f"the body is larger than {size(most)}",
        f"send less, or raise {setting(limit)}",
    )
    encoding = request.headers.get("content-encoding", "identity").strip().lower()
    if encoding not in ("", "identity", "gzip", "deflate"):
        raise errors.UnsupportedError.of(
            "encoding", "unknown Content-Encoding", "use gzip, or none"
        )
    stated = request.headers.get("content-length", "")
    if stated.isdecimal() and (len(stated) > 18 or int(stated) > most):
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_SECONDS), asyncio.timeout(_STALL_SECONDS) as stall:
            async for chunk in request.stream():
                stall.reschedule(asyncio.get_running_loop().time() + _STALL_SECONDS)
                body += chunk
                if len(body) > most:
                    raise too_large
    except (TimeoutError, ClientDisconnect, asyncio.CancelledError):  # the last: the edge stops
        raise errors.UnavailableError.of("cut-off", "the body did not arrive whole") from None
    if encoding in ("", "identity") or not body:
        return bytes(body)
    return await run_in_threadpool(_inflated, memoryview(body), most, too_large)


def within_memory(work: Callable[[], R]) -> R:
    """A body of millions of tiny values takes some 30 times its size once it is parsed."""
    with suppress(MemoryError):  # refused after the block, which lets go of what was parsed
        return work()
    message = "the body holds more values than the edge has memory for"
    raise TooLargeError.of("too-large", message, "send less at a time")


def _inflated(data: memoryview, most: int, too_large: TooLargeError) -> bytes:
    """Fed a little at a time, so that many small gzip members cost no more than one large one."""
    body = bytearray()
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # gzip's header or zlib's
    try:
        for start in range(0, len(data), 8192):
            piece = bytes(data[start : start + 8192])
            while piece:
                if inflater.eof:
                    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
                body += inflater.decompress(piece, most + 1 - len(body))
                if len(body) > most:
                    raise too_large
                piece = inflater.unused_data
    except zlib.error as error:
        raise GreenroomError.of("bad-body", f"the body cannot be decompressed: {error}") from None
    if not inflater.eof:
        raise GreenroomError.of("bad-body", "the compressed body is cut off")
    return bytes(body)
