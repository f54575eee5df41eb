"""A toolbox that lives on another thread's loop."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from greenroom.connectors.gate.toolbox import Toolbox, ToolCall
from greenroom.core.message import Json

T = TypeVar("T")


async def on_loop(
    loop: asyncio.AbstractEventLoop, work: Callable[..., Awaitable[T]], *given: Any
) -> T:
    """Cancelling this cancels the work."""

    async def run() -> T:
        return await work(*given)

    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(run(), loop))


class Elsewhere:
    def __init__(self, toolbox: Toolbox, loop: asyncio.AbstractEventLoop) -> None:
        self._toolbox, self._there, self._here = toolbox, loop, asyncio.get_running_loop()

    async def tools(self) -> list[Json]:
        return await on_loop(self._there, self._toolbox.tools)

    async def call(self, call: ToolCall) -> Json:
        relay = replace(
            call.relay,
            on_progress=partial(on_loop, self._here, call.relay.on_progress),
            elicit=partial(on_loop, self._here, call.relay.elicit),
        )
        moved = call._replace(relay=relay, on_waiting=partial(self._soon, call.on_waiting))
        return await on_loop(self._there, self._toolbox.call, moved)

    def watch(self, on_change: Callable[[], None]) -> None:
        self._toolbox.watch(partial(self._soon, on_change))

    def _soon(self, callback: Callable[..., None], *given: object) -> None:
        with suppress(RuntimeError):  # this loop has ended
            self._here.call_soon_threadsafe(callback, *given)
