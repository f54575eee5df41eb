"""MCP's streamable HTTP transport, telling each call how far its own request got."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import Any

import httpx2
from mcp.client.streamable_http import streamable_http_client

from greenroom.connectors.tools.http_calls import USER_AGENT, Exchange, client_for
from greenroom.core.limits import Limits, setting, size

# The SDK posts each message in the context of the task that sent it.
EXCHANGE: ContextVar[Exchange] = ContextVar("exchange")


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, most: int) -> None:
        self._stream = stream
        self._most = most

    async def __aiter__(self) -> AsyncIterator[bytes]:
        count = 0
        async for chunk in self._stream:
            count += len(chunk)
            if count > self._most:
                most = f"{size(self._most)} ({setting('record_bytes')})"
                raise httpx2.ReadError(f"its answer is larger than {most}")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


@asynccontextmanager
async def http_transport(
    url: httpx2.URL, headers: dict[str, str], limits: Limits
) -> AsyncIterator[Any]:
    async def on_request(request: httpx2.Request) -> None:
        if request.method == "POST" and (exchange := EXCHANGE.get(None)):
            request.extensions = {**request.extensions, "trace": exchange.trace}

    async def on_response(response: httpx2.Response) -> None:
        if response.request.method == "POST" and (exchange := EXCHANGE.get(None)):
            exchange.status = response.status_code
            assert isinstance(response.stream, httpx2.AsyncByteStream)
            response.stream = _Bounded(response.stream, limits.record_bytes)

    headers = {"user-agent": USER_AGENT, "accept-encoding": "identity", **headers}
    async with (
        client_for(
            url,
            headers={name.encode(): value.encode() for name, value in headers.items()},
            event_hooks={"request": [on_request], "response": [on_response]},
        ) as client,
        streamable_http_client(
            str(url),
            http_client=client,
            max_sse_event_size=limits.record_bytes + 1,
            keep_open_on_network_error=True,
        ) as streams,
    ):
        yield streams
