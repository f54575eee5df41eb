"""A job's messages, each kept once although every model call repeats the history."""

from collections.abc import Hashable
from itertools import pairwise

from greenroom.core.message import Message


class MessagePool:
    def __init__(self) -> None:
        self.messages: list[Message] = []
        self._index: dict[Hashable, int] = {}
        self._latest: list[Message] = []  # with its indexes, and how often it says each thing
        self._indexes: list[int] = []
        self._seen: dict[Hashable, int] = {}

    def add(self, conversation: list[Message]) -> list[int]:
        """The index of each message. A second "yes" in one conversation is another message."""
        if conversation[: len(self._latest)] != self._latest:
            self._indexes, self._seen = [], {}
        for message in conversation[len(self._indexes) :]:
            key = _key(message)
            nth = self._seen[key] = self._seen.get(key, 0) + 1
            index = self._index.setdefault((key, nth), len(self.messages))
            if index == len(self.messages):
                self.messages.append(message)
            self._indexes.append(index)
        self._latest = conversation
        return self._indexes.copy()


def _key(message: Message) -> Hashable:
    if message.role == "tool":
        return (message.text, message.call_id or message.name, message.failed)
    if not (message.calls or message.attachments):
        return (message.role, message.text)
    calls = [(call.name, call.id, repr(call.arguments)) for call in message.calls]
    return (message.role, message.text, repr(message.attachments), *calls)


def runs(indexes: list[int]) -> tuple[tuple[int, int], ...]:
    if indexes and indexes == list(range(len(indexes))):
        return ((0, len(indexes)),)
    found: list[tuple[int, int]] = []
    for index in indexes:
        if found and found[-1][1] == index:
            found[-1] = (found[-1][0], index + 1)
        else:
            found.append((index, index + 1))
    return tuple(found)


def joined(messages: list[Message]) -> list[Message]:
    """Some instrumentations split one reply into a message for each call."""
    if ("assistant", "assistant") not in pairwise([message.role for message in messages]):
        return messages
    replies: list[list[Message]] = []
    has_calls = False
    for message in messages:
        goes_on = bool(replies) and replies[-1][0].role == message.role == "assistant"
        if goes_on and (has_calls or message.calls):
            replies[-1].append(message)
            has_calls = True
        else:
            replies.append([message])
            has_calls = bool(message.calls)
    return [parts[0] if len(parts) == 1 else _whole(parts) for parts in replies]


def _whole(parts: list[Message]) -> Message:
    return Message(
        "assistant",
        "\n".join(part.text for part in parts if part.text) or None,
        tuple(call for part in parts for call in part.calls),
        reasoning=next((part.reasoning for part in parts if part.reasoning), None),
    )
