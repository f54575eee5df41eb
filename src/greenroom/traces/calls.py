"""The rules on calls that hold for every format."""

from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

from greenroom.core.message import Call, Json, Message
from greenroom.traces.values import text_of

# Frameworks deliver the answer through these, or add them for their own bookkeeping.
ANSWER_TOOLS = frozenset({"final_answer", "final_output", "final_result"})
PSEUDO_TOOLS = ANSWER_TOOLS | {"(merged tools)"}

T = TypeVar("T")
N = TypeVar("N", int, float)


def answer_in(message: Message) -> str | None:
    """What an assistant's message tells the user."""
    for call in message.calls:
        if call.name in ANSWER_TOOLS:
            return delivered_answer(call.arguments)
    return message.text


def delivered_answer(arguments: Json) -> str | None:
    if type(arguments) is dict and len(arguments) == 1:
        (arguments,) = arguments.values()
    return text_of(arguments)


def total(values: Iterable[N | None]) -> N | None:
    """The sum of the known values; None when none is known."""
    known = [value for value in values if value is not None]
    return sum(known) if known else None


class OpenCalls(Generic[T]):
    """Calls that wait for a result. Ids may repeat: a result belongs to the unanswered call
    with its id, in the latest reply that has one. A result with no id goes by name, then order.
    """

    def __init__(self) -> None:
        # Stacks, with the call to answer first on top. They share each call's slot.
        self._by_id: dict[str | None, list[list[T]]] = {}
        self._by_name: dict[str, list[list[T]]] = {}
        self._all: list[list[T]] = []

    def add(self, calls: Sequence[tuple[Call, T]]) -> None:
        """The calls of one reply, each with what `answer` is to return for it."""
        for call, item in reversed(calls):
            slot = [item]  # emptied once answered
            self._by_id.setdefault(call.id or None, []).append(slot)
            self._by_name.setdefault(call.name, []).append(slot)
            self._all.append(slot)

    def answer(self, result: Message) -> T | None:
        if result.call_id is not None:
            found = _take(self._by_id.get(result.call_id))
            return _take(self._by_id.get(None)) if found is None else found
        return _take(self._by_name.get(result.name) if result.name else self._all)


def _take(stack: list[list[T]] | None) -> T | None:
    while stack:
        if slot := stack.pop():
            return slot.pop()
    return None
