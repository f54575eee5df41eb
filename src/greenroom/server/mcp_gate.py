"""`/mcp`: the MCP gate over streamable HTTP. A client is bound to the token that it came with."""

import asyncio
import hashlib
import time
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

from greenroom.app.context import Context
from greenroom.app.runs.open_client import OpenClient, Visitor
from greenroom.connectors.gate.elsewhere import Elsewhere, on_loop
from greenroom.connectors.gate.screening import error_reply
from greenroom.connectors.gate.toolbox import UNNAMED_AGENT, GatedTools
from greenroom.core.access import OPERATE
from greenroom.core.codec import digest
from greenroom.core.errors import GreenroomError, NotFoundError
from greenroom.server.api import json_response
from greenroom.server.requests import bearer_token, caller, read_body, status_of

if TYPE_CHECKING:
    from greenroom.connectors.gate.over_http import HttpFront

_SESSION, _VERSION = "mcp-session-id", "mcp-protocol-version"
_FORGOTTEN_AFTER_SECONDS = 24 * 3600
_MOST_FOR_A_TOKEN = 1000
_LONGEST_NAME = 100


class _Key(NamedTuple):
    token: bytes  # its digest
    session: str | None
    # Since 2026-07-28 there are no sessions, and the address tells a token's clients apart.
    agent: str = ""
    client: str = ""


@dataclass
class _Served:
    client: OpenClient
    front: "HttpFront"
    used_at: float = field(default_factory=time.monotonic)


class McpGate:
    """An ASGI application."""

    def __init__(self) -> None:
        self._served: dict[_Key, _Served] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            context = await caller(request)
            context.require(OPERATE, "calling tools through the gate")
            body = await read_body(request)
            key, served = await self._served_for(request, context)
        except GreenroomError as error:
            reply = error_reply(None, str(error))
            await json_response(reply, *status_of(error))(scope, receive, send)
            return
        served.used_at = time.monotonic()
        if served is self._served.get(key):
            await served.front.serve(scope, body, receive, send)
            if request.method == "DELETE" and key.session:
                await self._forget(key)
        else:
            await self._shake_hands(key, served, request, body, send)

    async def close(self) -> None:
        await asyncio.gather(*map(self._forget, list(self._served)))

    async def _served_for(self, request: Request, context: Context) -> tuple[_Key, _Served]:
        token = hashlib.sha256((bearer_token(request) or "").encode()).digest()
        if session := request.headers.get(_SESSION):
            if served := self._served.get(key := _Key(token, session)):
                return key, served
            raise NotFoundError.of("no-session", "Session not found")
        agent = request.query_params.get("agent") or UNNAMED_AGENT
        key = _Key(token, None, agent, request.query_params.get("client", ""))
        if max(len(key.agent), len(key.client)) > _LONGEST_NAME:
            raise GreenroomError.of("usage", f"a name has at most {_LONGEST_NAME} characters")
        if not self._served:
            await asyncio.to_thread(import_module, "greenroom.connectors.gate.over_http")
        from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

        if request.headers.get(_VERSION) in (None, *HANDSHAKE_PROTOCOL_VERSIONS):
            return key, await self._open(key, context)
        if key not in self._served:
            known_as = digest([token.hex(), key.agent, key.client])[:16]
            opened = await self._open(key, context, known_as)
            if self._served.setdefault(key, opened) is not opened:  # two came at once
                await _end(opened)
        return key, self._served[key]

    async def _open(self, key: _Key, context: Context, known_as: str | None = None) -> _Served:
        from greenroom.connectors.gate.over_http import HttpFront

        await self._make_room(key.token)
        runner = context.tenant.runner
        visitor = Visitor(context, key.agent, known_as=known_as)
        client = await on_loop(runner.loop, runner.clients.open, visitor)
        toolbox = Elsewhere(GatedTools(client), runner.loop)
        return _Served(client, HttpFront(toolbox, context.limits))

    async def _shake_hands(
        self, key: _Key, served: _Served, request: Request, body: bytes, send: Send
    ) -> None:
        is_kept = False

        async def note_session(message: Message) -> None:
            nonlocal is_kept
            is_welcome = message["type"] == "http.response.start" and message["status"] < 400
            if is_welcome and (session := Headers(raw=message["headers"]).get(_SESSION)):
                self._served[_Key(key.token, session)], is_kept = served, True
            await send(message)

        try:
            await served.front.serve(request.scope, body, request.receive, note_session)
        finally:
            if not is_kept:
                await _end(served)

    async def _make_room(self, token: bytes) -> None:
        """Many clients leave without a word."""
        before = time.monotonic() - _FORGOTTEN_AFTER_SECONDS
        by_age = sorted(self._served.items(), key=lambda item: item[1].used_at)
        unused = [key for key, one in by_age if one.used_at < before and not one.client.is_busy]
        own = [key for key, _ in by_age if key.token == token]
        await asyncio.gather(*map(self._forget, {*unused, *own[: 1 - _MOST_FOR_A_TOKEN]}))

    async def _forget(self, key: _Key) -> None:
        if served := self._served.pop(key, None):
            await _end(served)


async def _end(served: _Served) -> None:
    runner = served.client.visitor.context.tenant.runner
    await on_loop(runner.loop, runner.clients.close, served.client)
    await served.front.close()
