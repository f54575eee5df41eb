"""Evaluates a flow's expressions, and bounds what it does between its deeds."""

import asyncio
from collections.abc import Callable
from time import thread_time
from typing import TypeVar

from greenroom.cel import CelError
from greenroom.cel.signatures import Variables
from greenroom.cel.values import kind_of
from greenroom.runtime.doing import JobFailedError
from greenroom.runtime.flow.frame import Frame, StepError
from greenroom.spec.flow.fields import Condition

T = TypeVar("T")
MOST_ITEMS = 100_000
MOST_STEPS = 1_000_000
MOST_SECONDS = 60.0  # few steps can be slow too: one expression may visit a million items
_STEPS_IN_A_BREATH = 200
_SECONDS_IN_A_BREATH = 0.01


class Work:
    """Passing a bound fails the job. No handler sees it, so no path depends on the clock."""

    def __init__(self) -> None:
        self._steps = 0
        self._seconds = 0.0
        self._breathed_at = 0.0

    async def begin(self, key: str) -> None:
        self._steps += 1
        self.check(key)
        is_due = self._seconds - self._breathed_at > _SECONDS_IN_A_BREATH
        if is_due or not self._steps % _STEPS_IN_A_BREATH:
            self._breathed_at = self._seconds
            await asyncio.sleep(0)

    def check(self, key: str) -> None:
        if self._steps > MOST_STEPS:
            passed = f"has run {MOST_STEPS:,} steps"
        elif self._seconds > MOST_SECONDS:
            passed = f"has spent {MOST_SECONDS:g} s on expressions"
        else:
            return
        raise JobFailedError(f"step {key}: the flow {passed}; move work of this size into a tool")

    def evaluate(self, fill: Callable[[Variables], T], key: str, frame: Frame) -> T:
        started = thread_time()
        try:
            return fill(frame.variables)
        except CelError as error:
            raise StepError(key, "expression", str(error)) from None
        finally:
            self._seconds += thread_time() - started

    def holds(self, condition: Condition, key: str, frame: Frame) -> bool:
        value = self.evaluate(condition.fill, key, frame)
        if not isinstance(value, bool):
            message = f"the condition `{condition.written}` gave {kind_of(value)}, not a bool"
            raise StepError(key, "expression", message)
        return value
