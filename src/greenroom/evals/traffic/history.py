"""Mends a traced history into one that providers take: each call, then its result."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from greenroom.core.message import Call, Message

_ACCEPTED_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")  # by both OpenAI and Anthropic
_LOST = "The trace holds no result of this call."


def coherent(history: Sequence[Message]) -> list[Message]:
    """Some tracers lose a result's id, or give its call another. A result with no call at all is
    told as plain text."""
    answered = {message.call_id for message in history if message.role == "tool"} - {None, ""}
    mended: list[Message] = []
    waiting: dict[int, Call] = {}  # by the place of its result
    for message in history:
        if message.role != "tool":
            calls = tuple(map(_with_accepted_id, message.calls))
            mended.append(replace(message, calls=calls))
            waiting.update(enumerate(message.calls, len(mended)))
            mended += [Message("tool", _LOST, call_id=one.id, name=one.name) for one in calls]
        elif (place := _place_of(message, waiting, answered)) is not None:
            del waiting[place]
            mended[place] = replace(message, call_id=mended[place].call_id)
        else:
            said = f"Result of {message.name or 'a call'}: {message.text or ''}"
            mended.append(Message("user", said))
    return mended


def _with_accepted_id(call: Call) -> Call:
    return call if _ACCEPTED_ID.fullmatch(call.id or "") else replace(call, id=None)


def _place_of(result: Message, waiting: dict[int, Call], answered: set[str | None]) -> int | None:
    free = [place for place, call in waiting.items() if call.id not in answered]
    by_id = [place for place, call in waiting.items() if call.id and call.id == result.call_id]
    by_name = [place for place in free if waiting[place].name == result.name]
    return next(iter(by_id or by_name or free), None)
