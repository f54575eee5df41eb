"""The attributes that Google's Agent Development Kit adds beside the GenAI ones."""

from greenroom.traces.dialects.reading import Kind, Reading
from greenroom.traces.messages import messages_of, system_messages
from greenroom.traces.schemas import schemas_of
from greenroom.traces.values import count_of, list_of, name_of, object_of, text_of

_WITHHELD = "{}"


def read(reading: Reading) -> None:
    attributes = reading.span.attributes
    if "gcp.vertex.agent.tool_call_args" in attributes:
        reading.kind = Kind.TOOL
        arguments = attributes["gcp.vertex.agent.tool_call_args"]
        result = attributes.get("gcp.vertex.agent.tool_response")
        if arguments != _WITHHELD or result != _WITHHELD:
            reading.arguments, reading.result = object_of(arguments), text_of(result)
        return
    if "gcp.vertex.agent.llm_request" not in attributes or reading.span.name != "call_llm":
        return
    request = object_of(attributes["gcp.vertex.agent.llm_request"])
    response = object_of(attributes.get("gcp.vertex.agent.llm_response"))
    config = object_of(request.get("config"))
    usage = object_of(response.get("usage_metadata"))
    reading.kind = Kind.MODEL
    reading.conversation = name_of(attributes.get("gcp.vertex.agent.session_id"))
    reading.instructions = system_messages(config.get("system_instruction"))
    reading.tools = schemas_of(config.get("tools"))
    reading.sent = reading.history.read(list_of(request.get("contents")), "user")
    reading.replied = messages_of([response.get("content")], "assistant")
    reading.add_usage(
        count_of(usage.get("prompt_token_count")), count_of(usage.get("candidates_token_count"))
    )
