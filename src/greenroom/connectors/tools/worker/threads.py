"""Where a worker's calls run."""

import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

Task: TypeAlias = Callable[[], bytes | None]  # gives its reply, unless that comes later


class Threads:
    """A task gets the main thread whenever that is free. So calls that do not overlap run where
    their module was imported, as a module's own SQLite connection demands."""

    def __init__(self, send: Callable[[bytes], None]) -> None:
        self._send = send
        self._main: SimpleQueue[Task | None] = SimpleQueue()
        self._is_main_free = True
        self._free: list[SimpleQueue[Task | None]] = []
        self._loop: AbstractEventLoop | None = None
        self._starting = threading.Lock()

    def submit(self, task: Task) -> None:
        """For one thread to call."""
        if self._is_main_free:
            self._is_main_free, inbox = False, self._main
        elif self._free:
            inbox = self._free.pop()
        else:
            inbox = SimpleQueue()
            threading.Thread(target=self._serve, args=(inbox,), daemon=True).start()
        inbox.put(task)

    def submit_async(self, task: Coroutine[Any, Any, None]) -> None:
        """All share one loop, so that a module may keep a client between calls."""
        import asyncio

        with self._starting:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=_turn, args=(self._loop,), daemon=True).start()
        asyncio.run_coroutine_threadsafe(task, self._loop)

    def serve_until_stopped(self) -> None:
        self._serve(self._main)

    def stop(self) -> None:
        self._main.put(None)

    def _serve(self, inbox: "SimpleQueue[Task | None]") -> None:
        while task := inbox.get():
            reply = task()
            if inbox is self._main:  # before the reply, which may bring the next call at once
                self._is_main_free = True
            else:
                self._free.append(inbox)
            if reply:
                self._send(reply)


def _turn(loop: "AbstractEventLoop") -> None:
    while True:
        with suppress(SystemExit, KeyboardInterrupt):  # of a task that a tool started
            loop.run_forever()
