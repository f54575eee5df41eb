"""Live models under a budget."""

from collections.abc import Callable
from typing import Protocol, TypeVar

from msgspec import Struct

from greenroom.evals.running import OutOfBudgetError
from greenroom.runtime.ports import ModelError, ModelReply, ModelRequest, Models

T = TypeVar("T")
_FAILURES_IN_A_ROW = 8


class Closable(Models, Protocol):
    async def close(self) -> None: ...


class Spending(Struct):
    budget: float | None = None
    priced: float = 0.0
    unpriced: str = ""  # a model whose price is unknown
    has_refused: bool = False  # a call, because the budget was spent
    failures: dict[str, int] = {}  # of each model, since it last answered

    @property
    def keeps_failing(self) -> bool:
        """Its provider is down, or its key or name is wrong."""
        return any(failures >= _FAILURES_IN_A_ROW for failures in self.failures.values())

    @property
    def spent(self) -> float | None:
        return None if self.unpriced else self.priced

    def refusal(self) -> ModelError | None:
        if self.budget is not None and self.unpriced:
            fix = "give the agent a `price`"
            return ModelError(f"{self.unpriced} has no known price, so no budget can hold; {fix}")
        if self.budget is not None and self.priced >= self.budget:
            self.has_refused = True
            return OutOfBudgetError(f"the budget of ${self.budget:g} is spent")
        return None

    def note(self, request: ModelRequest, reply: ModelReply | None) -> None:
        model = request.agent.model
        has_failed = reply is None or reply.fault
        self.failures[model] = self.failures.get(model, 0) + 1 if has_failed else 0
        if reply is not None:
            self.priced += reply.cost or 0
            if reply.cost is None and request.agent.script is None:
                self.unpriced = model


class Budgeted:
    """No call begins once the budget is spent. Those under way may pass it."""

    def __init__(self, live: Closable, budget: float | None) -> None:
        self.live, self.spending = live, Spending(budget)

    async def reply(self, request: ModelRequest) -> ModelReply:
        if self.spending.budget is not None and (refusal := await self._apply(Spending.refusal)):
            raise refusal
        try:
            reply = await self.live.reply(request)
        except ModelError:
            await self._apply(lambda spending: spending.note(request, None))
            raise
        await self._apply(lambda spending: spending.note(request, reply))
        return reply

    async def _apply(self, change: Callable[[Spending], T]) -> T:
        """Nodes that share a budget do this in the store."""
        return change(self.spending)
