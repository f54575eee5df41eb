"""A provider's response, as the runtime's reply."""

import json
from collections.abc import Iterator

import msgspec
from pydantic_ai import messages as ai
from pydantic_core import from_json

from greenroom.connectors.models import carried
from greenroom.connectors.models.attempt import AttemptError
from greenroom.connectors.models.names import Names, made_id
from greenroom.core.codec import whole_text
from greenroom.core.message import Call, Json, Message
from greenroom.runtime.ports import ModelReply, ModelRequest
from greenroom.spec.agent import Price

_RANDOM_ID = "pyd_ai_"  # how Pydantic AI's stand-in for a missing id starts
# The providers' words for a reply that is not whole, which Pydantic AI takes for one that is.
_BROKEN_OFF = (
    *("server_timeout", "schema_enforcement_failed"),
    *("reasoning_deadline_exceeded", "max_messages", "steered", "incomplete"),
)


def reply_of(response: ai.ModelResponse, request: ModelRequest, names: Names) -> ModelReply:
    _require_whole(response)
    message = Message(
        "assistant",
        whole_text(response.text or "") or None,
        tuple(_calls(response, request, names)),
        reasoning=whole_text(response.thinking or "") or None,
        attachments=carried.attachments_of(response),
    )
    reply = ModelReply(message, is_cut_off=response.finish_reason == "length")
    # No request is empty, so this is a server that does not count.
    if response.usage.input_tokens:
        reply.input_tokens = response.usage.input_tokens
        reply.output_tokens = response.usage.output_tokens
        reply.cost = _cost(response, request.agent.price)
    return reply


def _require_whole(response: ai.ModelResponse) -> None:
    """What came before the end may look like an answer, or like a call."""
    details = response.provider_details or {}
    if response.finish_reason == "content_filter":
        refusal = f": {details['refusal']}" if details.get("refusal") else ""
        raise AttemptError(f"the provider withheld the answer{refusal}", cause="withheld")
    if (reason := details.get("finish_reason")) in _BROKEN_OFF:
        raise AttemptError(f"the provider broke its answer off ({reason})", may_pass=True)


def _calls(response: ai.ModelResponse, request: ModelRequest, names: Names) -> Iterator[Call]:
    taken = {call.id for message in request.messages for call in message.calls}
    for index, part in enumerate(response.tool_calls):
        call_id = whole_text(part.tool_call_id or "")
        if not call_id or call_id.startswith(_RANDOM_ID) or call_id in taken:
            call_id = made_id(request.key, index)
        taken.add(call_id)
        yield Call(names.meant(whole_text(part.tool_name)), _arguments(part.args), call_id)


def _arguments(given: Json) -> Json:
    text = given if isinstance(given, str) else "" if given is None else json.dumps(given)
    text = whole_text(text)
    if not text.strip():
        return {}
    try:
        from_json(text)  # refuses nesting past 200
        value = msgspec.json.decode(text)  # refuses NaN, and numbers out of range
    except ValueError:
        return text
    return value if isinstance(value, dict) else text


def _cost(response: ai.ModelResponse, price: Price | None) -> float | None:
    usage = response.usage
    if price is not None:
        return (usage.input_tokens * price.input + usage.output_tokens * price.output) / 1e6
    try:
        # The bundled data also lists models that it has no price for.
        return float(response.cost().total_price) or None
    except (LookupError, ValueError):
        return None
