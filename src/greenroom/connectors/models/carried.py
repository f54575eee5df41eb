"""What a provider wants back with its own reply: signed reasoning, and the ids of its items.

It travels as one attachment of the message, which lists the reply's parts in their order.
"""

from dataclasses import replace

from pydantic_ai import messages as ai
from pydantic_core import to_jsonable_python

from greenroom.core.message import PROVIDER_STATE, Json, Message

_OF_REPLY = ("provider_name", "provider_url", "canonical_system", "model_name")
_OF_PART = ("id", "provider_name", "provider_details")


def attachments_of(response: ai.ModelResponse) -> tuple[Json, ...]:
    kinds = ai.ThinkingPart | ai.TextPart | ai.ToolCallPart
    parts = [part for part in response.parts if isinstance(part, kinds)]
    if not any(isinstance(part, ai.ThinkingPart) or part.provider_details for part in parts):
        return ()
    has_one_text = sum(isinstance(part, ai.TextPart) for part in parts) == 1
    held: dict[str, tuple[str, ...]] = {
        "thinking": ("content", "signature"),
        "text": () if has_one_text else ("content",),
        "tool-call": (),
    }
    listed = [_fields(part, ("part_kind", *_OF_PART, *held[part.part_kind])) for part in parts]
    return ({"type": PROVIDER_STATE, **_fields(response, _OF_REPLY), "parts": listed},)


def restored(message: Message, calls: list[ai.ToolCallPart]) -> ai.ModelResponse:
    states = (
        a for a in message.attachments if isinstance(a, dict) and a.get("type") == PROVIDER_STATE
    )
    state = next(states, {})
    kinds = [part["part_kind"] for part in state.get("parts", ())]
    if not kinds or kinds.count("tool-call") != len(calls):
        return ai.ModelResponse([ai.TextPart(message.text), *calls] if message.text else calls)
    waiting = iter(calls)
    parts: list[ai.ModelResponsePart] = []
    for part in state["parts"]:
        own = {name: part.get(name) for name in _OF_PART}
        if part["part_kind"] == "thinking":
            parts.append(ai.ThinkingPart(part["content"], signature=part.get("signature"), **own))
        elif part["part_kind"] == "text":
            parts.append(ai.TextPart(part.get("content", message.text or ""), **own))
        else:
            parts.append(replace(next(waiting), **own))
    origin: dict[str, Json] = {name: state.get(name) for name in _OF_REPLY}
    return ai.ModelResponse(parts, **origin)


def _fields(holder: object, names: tuple[str, ...]) -> dict[str, Json]:
    values = {name: getattr(holder, name) for name in names}
    return {name: to_jsonable_python(value) for name, value in values.items() if value is not None}
