"""A loan, as its owner holds it: here, or through an edge."""

import asyncio
import itertools
import time
from contextlib import suppress
from typing import Protocol, TypeVar

import msgspec

from greenroom.app.context import Context
from greenroom.app.lending.lending import Receipt
from greenroom.app.lending.operations import Exchange, Held, end_loan, exchange_with_nodes
from greenroom.app.lending.terms import Answer, Task
from greenroom.app.operation import Operation, Q, R
from greenroom.app.testing.budget import Spending
from greenroom.core.errors import GreenroomError, UnavailableError
from greenroom.runtime.ports import ModelError, SetupError, SourceError

T = TypeVar("T")
PATIENCE_SECONDS = 45.0  # with no node in the pool, or no answer from Temporal or the store
CHECK_SECONDS = 10.0  # between looks at whether the tasks' workflows still run
_PAUSE_SECONDS = 0.1


class LostError(SetupError):
    """No node did the task, and none will."""


_ERRORS = {"setup": SetupError, "source": SourceError, "model": ModelError, "lost": LostError}


class Call(Protocol):
    def __call__(self, operation: Operation[Q, R], request: Q) -> R: ...


def calling_here(context: Context) -> Call:
    return lambda operation, request: operation(context, request)


class Loan:
    """Make it on the event loop that uses it, and close it. It is renewed meanwhile."""

    def __init__(self, call: Call, receipt: Receipt) -> None:
        self.id, self._call, self._receipt = receipt.loan, call, receipt
        self.spending = Spending()  # by all the nodes, as of the latest answer
        self._numbers = itertools.count(1)
        self._unsent: dict[int, Task] = {}
        self._waiting: dict[int, asyncio.Future[Answer]] = {}
        self._taken: list[int] = []
        self._has_news = asyncio.Event()
        self._checked_at = time.monotonic()
        self._keeping = asyncio.ensure_future(self._keep())

    async def ask(self, task: Task, kind: type[T]) -> T:
        """Raises what the task raised on its node, or `LostError`."""
        number, answered = next(self._numbers), asyncio.Future[Answer]()
        self._unsent[number], self._waiting[number] = task, answered
        self._has_news.set()
        either: list[asyncio.Future[Answer] | asyncio.Future[str]] = [answered, self._keeping]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not answered.done():
            raise LostError(self._keeping.result())
        answer = answered.result()
        if answer.problem:
            raise _ERRORS[answer.problem[0]](answer.problem[1])
        return msgspec.convert(answer.value, kind)

    async def close(self) -> None:
        self._keeping.cancel()
        await asyncio.wait([self._keeping])
        await self._end()

    async def _end(self) -> None:
        with suppress(GreenroomError):  # it then ends by itself
            await asyncio.to_thread(self._call, end_loan, Held(receipt=self._receipt))

    async def _keep(self) -> str:
        """Returns why it gave up."""
        served_at = time.monotonic()
        while True:
            self._has_news.clear()
            try:
                trouble = await self._exchange()
            except UnavailableError as error:
                trouble = str(error)
            except GreenroomError as error:
                return str(error)
            if trouble is None:
                served_at = time.monotonic()
            elif time.monotonic() - served_at > PATIENCE_SECONDS:
                await self._end()  # so that a node which comes later begins nothing
                return trouble
            with suppress(TimeoutError):
                await asyncio.wait_for(self._has_news.wait(), 1 if trouble else _PAUSE_SECONDS)

    async def _exchange(self) -> str | None:
        request = Exchange(receipt=self._receipt, new=dict(self._unsent), taken=self._taken)
        if time.monotonic() - self._checked_at > CHECK_SECONDS:
            request.check = list(self._waiting)
        news = await asyncio.to_thread(self._call, exchange_with_nodes, request)
        for number in [*news.answers, *(() if news.trouble else request.new)]:
            self._unsent.pop(number, None)
        if request.check and not news.trouble:
            self._checked_at = time.monotonic()
        self.spending, self._taken = news.spending, list(news.answers)
        for number, answer in news.answers.items():
            if answered := self._waiting.pop(number, None):
                answered.set_result(answer)
        return news.trouble
