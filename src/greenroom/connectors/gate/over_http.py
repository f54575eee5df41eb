"""One MCP client's front, over streamable HTTP. Its server has checked the token and the origin."""

import asyncio
from collections.abc import Callable

import msgspec
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from greenroom.connectors.gate.front import Front
from greenroom.connectors.gate.relaying import ON_HANG_UP
from greenroom.connectors.gate.screening import refusal_of
from greenroom.connectors.gate.toolbox import Toolbox
from greenroom.core.limits import Limits
from greenroom.core.message import Json


class HttpFront:
    """The SDK's scopes must end in the task that began them, so it has one of its own."""

    def __init__(self, toolbox: Toolbox, limits: Limits) -> None:
        self._front = Front(toolbox)
        self._manager = StreamableHTTPSessionManager(
            self._front, session_idle_timeout=None, max_request_body_size=limits.record_bytes
        )
        self._is_ready, self._must_end = asyncio.Event(), asyncio.Event()
        self._task = asyncio.create_task(self._live())

    async def serve(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        """`body` has been read from `receive`."""
        if scope["method"] == "POST" and (refusal := refusal_of(body)):
            await error_response(refusal, 400)(scope, receive, send)
            return
        unread: list[Message] = [{"type": "http.request", "body": body}]

        on_hang_up: list[Callable[[], None]] = []

        async def receive_again() -> Message:
            message = unread.pop() if unread else await receive()
            while on_hang_up and message["type"] == "http.disconnect":
                on_hang_up.pop()()
            return message

        await self._is_ready.wait()
        if (b"mcp-method", b"tools/call") in scope["headers"]:
            await self._front.learn_tools()
        await self._manager.handle_request({**scope, ON_HANG_UP: on_hang_up}, receive_again, send)

    async def close(self) -> None:
        self._front.close()
        self._must_end.set()
        await self._task

    async def _live(self) -> None:
        async with self._manager.run():
            self._is_ready.set()
            await self._must_end.wait()


def error_response(reply: Json, status: int) -> Response:
    return Response(msgspec.json.encode(reply), status, media_type="application/json")
