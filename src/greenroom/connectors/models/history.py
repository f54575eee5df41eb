"""A conversation, as Pydantic AI sends it."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
from pydantic_ai import messages as ai

from greenroom.connectors.models import carried
from greenroom.connectors.models.names import Names, made_id
from greenroom.core.message import Call, Message


def history_of(messages: Sequence[Message], names: Names) -> list[ai.ModelMessage]:
    history: list[ai.ModelMessage] = []
    calls = _Calls(names)
    for message in messages:
        if message.role == "assistant":
            reply = carried.restored(message, [calls.made(call) for call in message.calls])
            if reply.parts:
                history.append(reply)
        elif history and isinstance(last := history[-1], ai.ModelRequest):
            history[-1] = replace(last, parts=[*last.parts, _part(message, calls)])
        else:
            history.append(ai.ModelRequest([_part(message, calls)]))
    return history


class _Calls:
    """A recorded history may lack ids or repeat them, and providers refuse both."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._ids: set[str] = set()
        self._unanswered: list[tuple[str | None, ai.ToolCallPart]] = []

    def made(self, call: Call) -> ai.ToolCallPart:
        is_own = call.id and call.id not in self._ids
        call_id = call.id if call.id and is_own else made_id("history", len(self._ids))
        self._ids.add(call_id)
        # Pydantic AI wraps text that is no JSON object in one.
        arguments = call.arguments
        if not isinstance(arguments, str | None):
            arguments = msgspec.json.encode(arguments).decode()
        part = ai.ToolCallPart(self._names.sent(call.name), arguments, call_id)
        self._unanswered.append((call.id or None, part))
        return part

    def answered(self, call_id: str | None) -> ai.ToolCallPart | None:
        for index, (waiting, _) in enumerate(self._unanswered):
            if waiting == (call_id or None):
                return self._unanswered.pop(index)[1]
        return None


def _part(message: Message, calls: _Calls) -> ai.ModelRequestPart:
    text = message.text or ""
    if message.role == "system":
        return ai.SystemPromptPart(text)
    if message.role == "tool" and (call := calls.answered(message.call_id)):
        result = ai.ToolReturnPart(call.tool_name, text, call.tool_call_id)
        return replace(result, outcome="failed") if message.failed else result
    if message.role == "tool":
        raise ValueError(f"the history holds a result for {message.call_id!r}, but no such call")
    return ai.UserPromptPart(text)
