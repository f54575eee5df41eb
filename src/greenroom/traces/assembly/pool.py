"""A job's messages, each kept once although every model call repeats the history."""

from collections import Counter
from collections.abc import Hashable

from greenroom.core.message import Message


class MessagePool:
    def __init__(self) -> None:
        self.messages: list[Message] = []
        self._index: dict[Hashable, int] = {}

    def add(self, conversation: list[Message]) -> list[int]:
        """The index of each message. A second "yes" in one conversation is another message."""
        seen: Counter[Hashable] = Counter()
        indexes = []
        for message in conversation:
            key = _key(message)
            seen[key] += 1
            index = self._index.setdefault((key, seen[key]), len(self.messages))
            if index == len(self.messages):
                self.messages.append(message)
            indexes.append(index)
        return indexes


def _key(message: Message) -> Hashable:
    calls = [(call.name, call.id, repr(call.arguments)) for call in message.calls]
    return (message.role, message.text, message.call_id, repr(message.attachments), *calls)


def runs(indexes: list[int]) -> tuple[tuple[int, int], ...]:
    found: list[tuple[int, int]] = []
    for index in indexes:
        if found and found[-1][1] == index:
            found[-1] = (found[-1][0], index + 1)
        else:
            found.append((index, index + 1))
    return tuple(found)


def joined(messages: list[Message]) -> list[Message]:
    """Some instrumentations split one reply into a message for each call."""
    result: list[Message] = []
    for message in messages:
        before = result[-1] if result else None
        if (
            before
            and before.role == message.role == "assistant"
            and (before.calls or message.calls)
        ):
            text = "\n".join(filter(None, (before.text, message.text))) or None
            reasoning = before.reasoning or message.reasoning
            calls = before.calls + message.calls
            result[-1] = Message("assistant", text, calls, reasoning=reasoning)
        else:
            result.append(message)
    return result
