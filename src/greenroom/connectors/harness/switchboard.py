"""The sessions that this process runs, each found by its token. An edge serves them all."""

import asyncio
import hashlib
import secrets
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress
from typing import TypeVar

from starlette.types import ASGIApp, Receive, Scope, Send

from greenroom.connectors.gateway.serving import refuse

T = TypeVar("T")
_lines: dict[bytes, "Line"] = {}  # by a digest of the token
_edges: list[str] = []
_UNKNOWN = "this is not the token of a running session"


class Line:
    """One session's application, which answers only to its token."""

    def __init__(self, app: ASGIApp) -> None:
        self.token = f"grs_{secrets.token_urlsafe(24)}"
        self._app, self._loop = app, asyncio.get_running_loop()
        self._serving: set[asyncio.Task[object]] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        task = asyncio.current_task()
        if _line_for(scope) is not self or task is None:
            await refuse(send, 401, _UNKNOWN)
            return
        self._serving.add(task)
        try:
            with suppress(asyncio.CancelledError):  # the session has ended
                await self._app(scope, receive, send)
        finally:
            self._serving.discard(task)

    async def from_another_loop(self, scope: Scope, receive: Receive, send: Send) -> None:
        home = asyncio.get_running_loop()
        await _on(
            self._loop, self(scope, lambda: _on(home, receive()), lambda m: _on(home, send(m)))
        )

    async def hang_up(self) -> None:
        for task in self._serving:
            task.cancel()
        await asyncio.gather(*self._serving, return_exceptions=True)


@asynccontextmanager
async def connected(app: ASGIApp) -> AsyncIterator[Line]:
    line = Line(app)
    key = _digest(line.token.encode())
    _lines[key] = line
    try:
        yield line
    finally:
        del _lines[key]
        await line.hang_up()


async def put_through(scope: Scope, receive: Receive, send: Send) -> None:
    """The edge's application for them, on its own loop."""
    if line := _line_for(scope):
        await line.from_another_loop(scope, receive, send)
    else:
        await refuse(send, 401, _UNKNOWN)


def note_edge(url: str) -> None:
    """Where other machines reach `put_through`."""
    _edges[:] = [url]


def address_of_the_edge() -> str | None:
    return next(iter(_edges), None)


def _line_for(scope: Scope) -> Line | None:
    headers = dict(scope["headers"])
    given = (headers.get(b"authorization", b"").rpartition(b" ")[2], headers.get(b"x-api-key", b""))
    return next(filter(None, (_lines.get(_digest(token)) for token in given if token)), None)


def _digest(token: bytes) -> bytes:
    return hashlib.sha256(token).digest()


async def _on(loop: asyncio.AbstractEventLoop, work: Awaitable[T]) -> T:
    async def awaited() -> T:
        return await work

    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(awaited(), loop))
