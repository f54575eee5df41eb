"""Continuing as new: a history that has grown too long gives way to the model's summary of it."""

from collections.abc import Iterable, Sequence

from greenroom.core.message import RUNTIME, Message
from greenroom.runtime.record import as_text

_CHARACTERS_A_TOKEN = 4
_SHORTEST = 200
_SUMMARISE = (
    "Below is an agent's work so far. Summarise it for that agent, which will go on from your "
    "summary alone. Keep the user's wishes, every id and figure that is still needed, each call "
    "that changed something and so must not be repeated, and what remains to be done."
)


def size_of(messages: Iterable[Message]) -> int:
    """In tokens, roughly. It is not the provider's count, which a resumed job might not have."""
    return sum(len(_line(message)) for message in messages) // _CHARACTERS_A_TOKEN


def summary_request(messages: Sequence[Message], tokens: int) -> list[Message]:
    """As one text, with the longest messages cut until it fits."""
    lines = [_line(message) for message in messages]
    room, longest = tokens * _CHARACTERS_A_TOKEN, max(map(len, lines))
    while longest > _SHORTEST and sum(min(len(line), longest) for line in lines) > room:
        longest = max(_SHORTEST, longest * 3 // 4)
    cut = (line if len(line) <= longest else f"{line[:longest]} [cut]" for line in lines)
    return [Message("system", _SUMMARISE), Message("user", "\n".join(cut), name=RUNTIME)]


def taking_over(summary: Message) -> list[Message]:
    """The summary stays the model's own words, so that nothing in it counts as the user's."""
    return [
        Message("assistant", f"My work so far: {summary.text or ''}"),
        Message("user", "Go on from there.", name=RUNTIME),
    ]


def _line(message: Message) -> str:
    calls = "".join(f" [calls {call.name} {as_text(call.arguments)}]" for call in message.calls)
    return f"{message.name or message.role}: {message.text or ''}{calls}"
