"""Short work on a store, from an event loop.

The trip to a thread and back costs more than a small transaction on SQLite. So the work is tried on
the loop itself, and goes to a thread only if it would have to wait for something.
"""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar, TypeVarTuple

T = TypeVar("T")
Given = TypeVarTuple("Given")
_TURNS_IN_A_ROW = 16


class WouldWaitError(Exception):
    """For a lock, a connection, a server or a slow disk. Nothing has been written."""


class _Thread(threading.local):
    may_wait = True
    turns = 0


this_thread = _Thread()


async def promptly(work: Callable[[*Given], T], *given: *Given) -> T:
    """`work` may be begun twice, so it must change nothing before its first write has begun."""
    with suppress(WouldWaitError):
        done = without_waiting(work, *given)
        this_thread.turns += 1
        if this_thread.turns % _TURNS_IN_A_ROW == 0:  # a job may await nothing else
            await asyncio.sleep(0)
        return done
    return await asyncio.to_thread(work, *given)


def without_waiting(work: Callable[[*Given], T], *given: *Given) -> T:
    """Raises `WouldWaitError`."""
    this_thread.may_wait = False
    try:
        return work(*given)
    finally:
        this_thread.may_wait = True


def about_to_wait() -> None:
    if not this_thread.may_wait:
        raise WouldWaitError


@contextmanager
def holding(lock: threading.Lock) -> Iterator[None]:
    if not lock.acquire(blocking=this_thread.may_wait):
        raise WouldWaitError
    try:
        yield
    finally:
        lock.release()
