"""The rules on calls that hold for every format."""

from collections import deque
from collections.abc import Iterable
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
        self._replies: dict[tuple[str, str], list[deque[list[T]]]] = {}

    def add(self, calls: Iterable[tuple[Call, T]]) -> None:
        """The calls of one reply, each with what `answer` is to return for it."""
        waiting: dict[tuple[str, str], deque[list[T]]] = {}
        for call, item in calls:
            slot = [item]  # shared by its queues, and emptied once answered
            keys = [("id", call.id or ""), ("name", call.name), ("any", "")]
            for key in keys:
                waiting.setdefault(key, deque()).append(slot)
        for key, queue in waiting.items():
            self._replies.setdefault(key, []).append(queue)

    def answer(self, result: Message) -> T | None:
        if result.call_id is not None:
            found = self._take(("id", result.call_id))
            return self._take(("id", "")) if found is None else found
        return self._take(("name", result.name) if result.name else ("any", ""))

    def _take(self, key: tuple[str, str]) -> T | None:
        replies = self._replies.get(key)
        while replies:
            queue = replies[-1]
            while queue:
                if slot := queue.popleft():
                    return slot.pop()
            replies.pop()
        return None
