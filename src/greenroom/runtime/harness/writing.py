"""Writes a session's steps in the order given, while its harness goes on."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from greenroom.runtime.doing import Interrupted
from greenroom.runtime.execution import Execution
from greenroom.runtime.journal import Commit, Entry

_SECONDS_TO_GATHER = 0.05  # a write would compete with the call that is just being passed on


class Writer:
    """These steps only tell what has happened, so no call waits for them."""

    def __init__(self, execution: Execution, on_failure: Callable[[BaseException], None]) -> None:
        self._execution, self._on_failure = execution, on_failure
        self._waiting: list[Entry] = []
        self._task: asyncio.Task[None] | None = None
        self._is_awaited = asyncio.Event()

    def add(self, entry: Entry) -> None:
        self._waiting.append(entry)
        if self._task is None or self._task.done():
            self._is_awaited.clear()
            self._task = asyncio.create_task(self._write())

    async def flush(self) -> None:
        if self._task is not None and not self._task.done():
            self._is_awaited.set()
            await asyncio.shield(self._task)

    async def _write(self) -> None:
        while self._waiting:
            with suppress(TimeoutError):
                async with asyncio.timeout(_SECONDS_TO_GATHER):
                    await self._is_awaited.wait()
            entries, self._waiting = self._waiting, []
            try:
                await self._execution.write(Commit(entries))
            except (Exception, Interrupted) as error:
                self._on_failure(error)
