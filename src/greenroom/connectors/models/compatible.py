"""Chat completions, as the many servers that imitate OpenAI's write them."""

import json

from openai.types.chat import ChatCompletion
from pydantic_ai.models.openai import LenientChatCompletion, OpenAIChatModel

from greenroom.core.message import Json


class CompatibleChatModel(OpenAIChatModel):
    def validate_completion(self, response: ChatCompletion) -> LenientChatCompletion:
        body = response.model_dump(warnings=False)
        body |= {"id": body.get("id") or "", "object": "chat.completion"}
        body["model"] = body.get("model") or self.model_name
        for choice in body.get("choices") or ():
            for call in (choice.get("message") or {}).get("tool_calls") or ():
                _mend(call)
        return LenientChatCompletion.model_validate(body)


def _mend(call: dict[str, Json]) -> None:
    """It may lack its id, type or arguments, or hold the arguments as JSON in place of text."""
    call["id"] = str(call.get("id") or "")
    call["type"] = call.get("type") or "function"
    function = call.get("function") or {}
    arguments = function.get("arguments")
    if not isinstance(arguments, str):
        function["arguments"] = "" if arguments is None else json.dumps(arguments)
