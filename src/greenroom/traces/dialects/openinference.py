"""OpenInference: LangGraph, OpenAI Agents, smolagents, LlamaIndex and others."""

from greenroom.core.message import Json
from greenroom.traces.dialects.indexed import unflatten
from greenroom.traces.dialects.payloads import read_run, read_tool_input, read_tool_output
from greenroom.traces.dialects.reading import Kind, Reading
from greenroom.traces.messages import messages_of, reply_items
from greenroom.traces.schemas import schemas_of
from greenroom.traces.values import count_of, first, list_of, loaded, name_of, number_of, object_of

_KIND = "openinference.span.kind"
_KINDS = {"LLM": Kind.MODEL, "TOOL": Kind.TOOL, "AGENT": Kind.AGENT}
# Graphs mark each node as an agent, and frameworks give their outermost span a fixed name.
_NOT_AGENT_NAMES = frozenset({"Agent workflow", "Agent Workflow", "CodeAgent", "ToolCallingAgent"})


def read(reading: Reading) -> None:
    attributes = reading.span.attributes
    stated = attributes.get(_KIND)
    if stated is None:
        return
    reading.kind = reading.kind or _KINDS.get(str(stated).upper(), Kind.OTHER)
    if reading.kind is Kind.MODEL:
        _read_model(reading, attributes)
    elif reading.kind is Kind.TOOL:
        _read_tool(reading, attributes)
    else:
        _read_run(reading, attributes)
    if _is_outermost(reading) and "session.id" not in attributes:
        metadata = object_of(attributes.get("metadata"))
        thread = first(metadata, "thread_id", "session_id", "conversation_id")
        reading.conversation = reading.conversation or name_of(thread)


def _is_outermost(reading: Reading) -> bool:
    """An application often puts a plain span of its own around the framework's."""
    parent = reading.parent_span
    return reading.span.parent_id is None if parent is None else _KIND not in parent.attributes


def _read_run(reading: Reading, attributes: dict[str, Json]) -> None:
    agent = name_of(first(attributes, "agent.name", "graph.node.id"))
    is_smolagent = "smolagents.max_steps" in attributes
    if is_smolagent:
        reading.callable_as = reading.span.name.removesuffix(".run")
        agent = agent or reading.callable_as
    if reading.kind is Kind.AGENT and agent not in _NOT_AGENT_NAMES:
        reading.agent = reading.agent or agent
    if _is_outermost(reading) or reading.agent or is_smolagent:
        read_run(reading, attributes.get("input.value"), attributes.get("output.value"))


def _read_model(reading: Reading, attributes: dict[str, Json]) -> None:
    settings = object_of(attributes.get("llm.invocation_parameters"))
    reading.name = reading.name or name_of(
        settings.get("model") or attributes.get("llm.model_name")
    )
    reading.add_usage(
        count_of(attributes.get("llm.token_count.prompt")),
        count_of(attributes.get("llm.token_count.completion")),
    )
    reading.cost = number_of(attributes.get("llm.cost.total"))
    definitions = [tool.get("tool.json_schema") for tool in unflatten(attributes, "llm.tools.")]
    reading.tools = reading.tools or schemas_of(definitions or settings.get("tools"))
    reading.sent = reading.sent or reading.history.read(_chat(attributes, "input"), "user")
    reading.replied = reading.replied or messages_of(_chat(attributes, "output"), "assistant")
    # The SDK keeps 128 attributes by default, so a long history loses its flattened messages;
    # the request and response bodies are one attribute each.
    if "llm.input_messages.0.message.role" not in attributes:
        body = attributes.get("input.value")
        items = list_of(body) or list_of(first(object_of(body), "messages", "input"))
        if len(items) == 1 and type(items[0]) is list:  # LangChain's batch of one
            items = items[0]
        reading.sent = messages_of(items) or reading.sent
    if not any(reply.text or reply.calls for reply in reading.replied):  # as for a refusal
        body = loaded(attributes.get("output.value"))
        reading.replied = messages_of(list_of(body) or reply_items(object_of(body)))


def _chat(attributes: dict[str, Json], side: str) -> list[Json]:
    return [_as_chat(flat) for flat in unflatten(attributes, f"llm.{side}_messages.")]


def _as_chat(flat: dict[str, Json]) -> dict[str, Json]:
    content = flat.get("message.content")
    if content is None:
        blocks = unflatten(flat, "message.contents.")
        content = [_part(block) for block in blocks if _is_said(block)] or None
    calls = [
        {
            "id": call.get("tool_call.id"),
            "name": call.get("tool_call.function.name"),
            "arguments": call.get("tool_call.function.arguments"),
        }
        for call in unflatten(flat, "message.tool_calls.")
    ]
    if name := flat.get("message.function_call_name"):
        calls = calls or [
            {"name": name, "arguments": flat.get("message.function_call_arguments_json")}
        ]
    call_id = flat.get("message.tool_call_id")
    return {
        "role": "tool" if call_id else flat.get("message.role"),
        "content": content,
        "tool_calls": calls,
        "tool_call_id": call_id,
        "name": flat.get("message.name"),
    }


def _is_said(block: dict[str, Json]) -> bool:
    return block.get("message_content.type") != "tool_use"  # those are in `tool_calls` too


def _part(block: dict[str, Json]) -> dict[str, Json]:
    part = {key.removeprefix("message_content."): value for key, value in block.items()}
    return {"type": "text", **part}


def _read_tool(reading: Reading, attributes: dict[str, Json]) -> None:
    name = name_of(first(attributes, "tool.name", "tool_call.function.name"))
    if name is None and reading.span.name.startswith("handoff"):
        reading.kind = Kind.HANDOFF
        return
    reading.name = reading.name or name
    call_id = first(attributes, "tool_call.id", "tool.id")
    call_id = call_id or object_of(attributes.get("metadata")).get("lc_tool_call_id")
    reading.call_id = reading.call_id or name_of(call_id)
    read_tool_input(reading, first(attributes, "tool_call.function.arguments", "input.value"))
    read_tool_output(reading, attributes.get("output.value"))
