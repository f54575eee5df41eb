"""OpenTelemetry's GenAI and MCP conventions: content in attributes, span events or log records."""

from greenroom.core.message import Json, Message, Role
from greenroom.traces.calls import total
from greenroom.traces.dialects.reading import Kind, Reading
from greenroom.traces.messages import messages_of, system_messages
from greenroom.traces.parts import span_result
from greenroom.traces.schemas import schemas_of
from greenroom.traces.span import Event
from greenroom.traces.values import (
    arguments_of,
    count_of,
    first,
    list_of,
    loaded,
    name_of,
    number_of,
    object_of,
    text_of,
)

_KINDS = {
    **dict.fromkeys(("chat", "generate_content", "text_completion", "call_llm"), Kind.MODEL),
    **dict.fromkeys(("invoke_agent", "invoke_workflow", "create_agent"), Kind.AGENT),
    **dict.fromkeys(("handoff", "agent_handoff"), Kind.HANDOFF),
    "execute_tool": Kind.TOOL,
}
_MESSAGE_EVENTS: dict[str, Role] = {
    "gen_ai.system.message": "system",
    "gen_ai.user.message": "user",
    "gen_ai.assistant.message": "assistant",
    "gen_ai.tool.message": "tool",
}
_DETAILS = "gen_ai.client.inference.operation.details"
_WITHHELD = "<elided>"


def read(reading: Reading) -> None:
    attributes = reading.span.attributes
    for event in reading.events:
        if event.name == _DETAILS:
            attributes = {**object_of(event.body), **event.attributes, **attributes}
        elif event.name == "gen_ai.evaluation.result":
            score = number_of(event.attributes.get("gen_ai.evaluation.score.value"))
            if score is not None and (reading.score is None or score < reading.score):
                reading.score = score
    reading.kind = reading.kind or _kind(attributes)
    agent = first(attributes, "gen_ai.agent.name", "agent_name")
    reading.agent = reading.agent or name_of(agent)
    reading.conversation = reading.conversation or name_of(attributes.get("gen_ai.conversation.id"))
    if reading.kind is Kind.TOOL:
        _read_tool(reading, attributes)
    elif reading.kind in (Kind.MODEL, Kind.AGENT):
        _read_usage(reading, attributes)
        _read_messages(reading, attributes)


def _kind(attributes: dict[str, Json]) -> Kind | None:
    operation = name_of(attributes.get("gen_ai.operation.name"))
    if operation in _KINDS:
        return _KINDS[operation]
    if attributes.get("mcp.method.name") == "tools/call":
        return Kind.TOOL
    if operation is not None:
        return Kind.OTHER
    if "gen_ai.tool.name" in attributes:
        return Kind.TOOL
    if "gen_ai.request.model" in attributes:
        return Kind.OTHER if "embed" in str(attributes["gen_ai.request.model"]) else Kind.MODEL
    return Kind.AGENT if "agent_name" in attributes and "model_name" in attributes else None


def _read_usage(reading: Reading, attributes: dict[str, Json]) -> None:
    model = first(attributes, "gen_ai.request.model", "gen_ai.response.model")
    reading.name = reading.name or name_of(model)
    reading.response_id = reading.response_id or name_of(attributes.get("gen_ai.response.id"))
    reading.add_usage(
        count_of(first(attributes, "gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens")),
        count_of(first(attributes, "gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens")),
    )
    if reading.cost is None:
        costs = ("gen_ai.usage.cost", "operation.cost", "gen_ai.cost.total_cost")
        reading.cost = number_of(first(attributes, *costs))
    if reading.cost is None and "gen_ai.usage.input_cost" in attributes:  # any-agent's
        halves = ("gen_ai.usage.input_cost", "gen_ai.usage.output_cost")
        reading.cost = total(number_of(attributes.get(key)) for key in halves)


def _read_messages(reading: Reading, attributes: dict[str, Json]) -> None:
    if not reading.instructions and (stated := attributes.get("gen_ai.system_instructions")):
        reading.instructions = system_messages(list_of(stated) or stated)
    reading.tools = reading.tools or schemas_of(attributes.get("gen_ai.tool.definitions"))
    if not reading.tools and "model_request_parameters" in attributes:  # older Pydantic AI
        settings = object_of(attributes["model_request_parameters"])
        reading.tools = schemas_of(settings.get("function_tools"))
    if not reading.sent:
        inputs = list_of(attributes.get("gen_ai.input.messages"))
        reading.sent = reading.history.read(inputs, "user")
    if not reading.replied:
        choices = list_of(attributes.get("gen_ai.output.messages"))
        # Without a count they are the items of one reply, as some instrumentations write them.
        has_rivals = (count_of(attributes.get("gen_ai.request.choice.count")) or 1) > 1
        reading.replied = messages_of(choices[:1] if has_rivals else choices, "assistant")
    if not reading.replied and (answer := attributes.get("final_result")):
        reading.replied = [Message("assistant", text_of(answer))]
    if not reading.replied and (output := attributes.get("gen_ai.output")):  # any-agent's
        calls = [call for call in list_of(output) if "tool.name" in object_of(call)]
        reply = {"tool_calls": calls} if calls else {"content": text_of(output)}
        reading.replied = messages_of([reply], "assistant")
    if not (reading.sent and reading.replied):
        _read_message_events(reading, attributes)


def _read_message_events(reading: Reading, attributes: dict[str, Json]) -> None:
    """The older form: an event for each message. Pydantic AI listed them in one attribute."""
    listed = [object_of(event) for event in list_of(attributes.get("events"))]
    events = [*reading.events, *(Event(str(raw.get("event.name")), raw) for raw in listed)]
    sent: list[Message] = []
    replied: list[Message] = []
    for event in events:
        if event.name in _MESSAGE_EVENTS:
            sent += _message(_fields(event), _MESSAGE_EVENTS[event.name])
        elif event.name == "gen_ai.choice" and not replied:
            fields = _fields(event)
            message = loaded(fields.get("message"))
            if type(message) is not dict:
                message = {"content": fields.get("message", fields.get("content"))}
            replied = _message({"tool_calls": fields.get("tool_calls"), **message}, "assistant")
    reading.sent = reading.sent or sent
    reading.replied = reading.replied or replied


def _fields(event: Event) -> dict[str, Json]:
    body = object_of(event.body) or object_of(event.attributes.get("gen_ai.event.content"))
    return body or event.attributes


def _message(fields: dict[str, Json], role: Role) -> list[Message]:
    content = fields.get("content")
    if content == _WITHHELD or (content == "[]" and role == "assistant"):
        return []
    if type(content) is dict and "parts" in content:  # a whole Gemini message
        return messages_of([content], role)
    blocks = list_of(content) if type(content) is str and content.startswith("[{") else None
    if blocks and (role != "tool" or "toolResult" in object_of(blocks[0])):
        content = blocks
    return messages_of([{**fields, "role": role, "content": content}])


def _read_tool(reading: Reading, attributes: dict[str, Json]) -> None:
    named = first(attributes, "gen_ai.tool.name", "mcp.tool.name")
    reading.name = reading.name or name_of(named)
    reading.call_id = reading.call_id or name_of(attributes.get("gen_ai.tool.call.id"))
    reading.failed = reading.failed or attributes.get("gen_ai.tool.status") == "error"
    arguments = first(
        attributes, "gen_ai.tool.call.arguments", "gen_ai.tool.args", "tool_arguments"
    )
    result = first(attributes, "gen_ai.tool.call.result", "tool_response", "gen_ai.output")
    # On a tool's span, Strands puts the arguments in the message and the result in the choice.
    for event in reading.events:
        if event.name == "gen_ai.tool.message" and arguments is None:
            arguments = _fields(event).get("content")
        elif event.name == "gen_ai.choice" and result is None:
            result = _fields(event).get("message")
    if arguments is None:
        arguments = _arguments_in(attributes)
    if result is None:
        answers = messages_of(list_of(attributes.get("gen_ai.output.messages")), "tool")
        result = answers[0].text if answers else None
    if reading.arguments is None:
        reading.arguments = arguments_of(arguments)
    if reading.result is None:
        reading.result = span_result(result)
    if reading.name and not reading.tools and "gen_ai.tool.json_schema" in attributes:
        definition = {
            "name": reading.name,
            "description": attributes.get("gen_ai.tool.description"),
            "parameters": attributes["gen_ai.tool.json_schema"],
        }
        reading.tools = schemas_of([definition])


def _arguments_in(attributes: dict[str, Json]) -> Json:
    """The arguments of the call that a tool's span holds as its input message."""
    for message in list_of(attributes.get("gen_ai.input.messages")):
        for part in list_of(object_of(message).get("parts")):
            if object_of(part).get("type") == "tool_call":
                return object_of(part).get("arguments")
    return None
