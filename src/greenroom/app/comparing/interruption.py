"""Ctrl-C ends a comparison, but does not cost the runs that were paid for."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from greenroom.app.testing.blocking import to_its_end

R = TypeVar("R")


class Interrupted(KeyboardInterrupt):
    """It has the partial report. To a caller with no use for that, it is a plain Ctrl-C."""

    def __init__(self, report: Any) -> None:
        super().__init__()
        self.report = report


def unless_interrupted(compare: Callable[[], Awaitable[R]]) -> R:
    """`compare` returns what it has when it is cancelled, which is how asyncio passes Ctrl-C on."""

    async def run() -> tuple[R, bool]:
        report, task = await compare(), asyncio.current_task()
        return report, bool(task and task.cancelling())

    report, was_interrupted = to_its_end(run())
    if was_interrupted:
        raise Interrupted(report)
    return report
