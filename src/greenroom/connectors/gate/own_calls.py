"""The gate's side of decorated functions' calls, which run in their caller's process."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeAlias

from greenroom.connectors.tools.worker.results import PastLimitError, plain
from greenroom.core.approval import Approval
from greenroom.core.errors import ConflictError, NotFoundError
from greenroom.core.limits import Limits
from greenroom.core.message import Json
from greenroom.core.own_call import Ended, Move, Ran, Turn
from greenroom.runtime.doing import Outcome
from greenroom.runtime.outside import Incoming, NotDecidedError
from greenroom.runtime.ports import ToolResult

Calling: TypeAlias = Callable[[Incoming], Awaitable[Outcome]]
_SECONDS_A_TURN = 1.0


class OwnCalls:
    def __init__(self, calling: Calling, limits: Limits) -> None:
        self._calling, self._limits = calling, limits
        self._calls: dict[str, _Call] = {}

    async def turn(self, move: Move) -> Turn:
        """Returns within a second or so. Raises `GreenroomError`."""
        call = self._calls.get(move.ticket)
        if call is None and move.function is not None:
            call = _Call(self._calling, move.function, move.args, self._limits)
            self._calls[move.ticket] = call
        if call is None:
            raise NotFoundError.of("no-call", "the gate no longer has this call: its job has ended")
        if move.gives_up:
            self._calls.pop(move.ticket).task.cancel()
            return Turn()
        if move.ran:
            call.take(move.ran)
        try:
            return await call.next_turn()
        except NotDecidedError as error:
            raise ConflictError.of("not-decided", str(error)) from None
        finally:
            if call.task.done():
                self._calls.pop(move.ticket, None)


class _Call:
    def __init__(
        self, calling: Calling, function: str, args: dict[str, Json], limits: Limits
    ) -> None:
        self._limits = limits
        self._news = asyncio.Event()
        self._standing = Turn()
        self._result: asyncio.Future[ToolResult] = asyncio.get_running_loop().create_future()
        self._ran: Ran | None = None
        incoming = Incoming(function, args, own=self._run, on_asking=self._on_asking)
        try:
            plain(args, limits)
        except PastLimitError:
            incoming.args, incoming.problem = None, "its arguments are too large, or too deep"
        self.task = asyncio.ensure_future(calling(incoming))
        self.task.add_done_callback(self._on_end)

    def take(self, ran: Ran) -> None:
        if self._standing.run is None or self._result.done():
            return
        self._ran, self._standing = ran, Turn()
        try:
            self._result.set_result(ToolResult(plain(ran.value, self._limits), ran.error))
        except PastLimitError as error:
            self._result.set_result(ToolResult(error=str(error)))

    async def next_turn(self) -> Turn:
        if not self.task.done() and self._standing == Turn():
            self._news.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(_SECONDS_A_TURN):
                    await self._news.wait()
        if not self.task.done():
            return self._standing
        outcome, ran = self.task.result(), self._ran
        has_failed_alike = ran and ran.error is not None and outcome.failure == "failed"
        if has_failed_alike or ran == Ran(outcome.value, outcome.error):
            return Turn(ended=Ended(is_as_it_ran=True))
        return Turn(ended=Ended(outcome.value, outcome.error, outcome.failure))

    async def _run(self, args: dict[str, Json]) -> ToolResult:
        self._standing = Turn(run=args)
        self._news.set()
        return await self._result

    def _on_asking(self, approval: Approval) -> None:
        self._standing = Turn(approval=approval.id)
        self._news.set()

    def _on_end(self, task: "asyncio.Future[Outcome]") -> None:
        if not task.cancelled():
            task.exception()  # its caller may be gone
        self._news.set()
