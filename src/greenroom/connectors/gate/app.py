"""The gate of one harness session, as an ASGI application. Its server has checked the token."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from typing import TYPE_CHECKING

import msgspec
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from greenroom.connectors.gate.bodies import body_of
from greenroom.connectors.gate.own_calls import OwnCalls
from greenroom.core.errors import GreenroomError, Problem
from greenroom.core.own_call import ROUTE, Move
from greenroom.runtime.outside import OutsideCalls

if TYPE_CHECKING:
    from greenroom.connectors.gate.over_http import HttpFront


def is_gate_path(path: str) -> bool:
    return path.rstrip("/") in ("/mcp", ROUTE)


@asynccontextmanager
async def gate_app(calls: OutsideCalls) -> AsyncIterator[ASGIApp]:
    """On the job's loop."""
    app = _SessionGate(calls)
    try:
        yield app
    finally:
        await app.close()


class _SessionGate:
    def __init__(self, calls: OutsideCalls) -> None:
        self._calls, self._limits = calls, calls.place.execution.world.limits
        self._own = OwnCalls(calls.call, self._limits)
        self._front: HttpFront | None = None

    async def close(self) -> None:
        if self._front:
            await self._front.close()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer: object
        try:
            body = await body_of(receive, self._limits)
            if scope["path"].rstrip("/") != ROUTE:
                await (await self._mcp()).serve(scope, body, receive, send)
                return
            answer, status = await self._own.turn(_move_in(body)), 200
        except GreenroomError as error:
            answer, status = Problem(list(error.diagnostics)), 400
        response = Response(msgspec.json.encode(answer), status, media_type="application/json")
        await response(scope, receive, send)

    async def _mcp(self) -> "HttpFront":
        """The SDK is slow to import, and most sessions have no use for it."""
        if self._front is None:
            await asyncio.to_thread(import_module, "greenroom.connectors.gate.over_http")
            from greenroom.connectors.gate.over_http import HttpFront
            from greenroom.connectors.gate.toolbox import GatedTools, OneJob

            self._front = self._front or HttpFront(GatedTools(OneJob(self._calls)), self._limits)
        return self._front


def _move_in(body: bytes) -> Move:
    try:
        return msgspec.json.decode(body, type=Move)
    except (ValueError, RecursionError) as error:
        raise GreenroomError.of("bad-request", str(error)) from None
