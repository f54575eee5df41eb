"""The `langfuse.observation.*` attributes: Langfuse's own type, input and output of a span."""

from greenroom.core.message import Json
from greenroom.traces.dialects.bodies import read_bodies, read_stated_usage, read_usage
from greenroom.traces.dialects.reading import Kind, Reading
from greenroom.traces.schemas import schemas_of
from greenroom.traces.values import loaded, name_of, number_of, object_of

_PREFIX = "langfuse.observation."
_TYPE = f"{_PREFIX}type"
_KINDS = {"generation": Kind.MODEL, "tool": Kind.TOOL, "agent": Kind.AGENT}
_GRAPH_PLUMBING = ("ChannelWrite", "Branch<", "Runnable", "_", "tools", "route", "should_")


def read(reading: Reading) -> None:
    attributes = reading.span.attributes
    if _TYPE not in attributes:
        return
    stated = {k.removeprefix(_PREFIX): v for k, v in attributes.items() if k.startswith(_PREFIX)}
    kind = _KINDS.get(str(stated["type"]).lower())
    if stated["type"] == "span" and reading.kind is None and _is_untyped_tool(reading, stated):
        kind = Kind.TOOL
    if kind is Kind.AGENT and reading.kind is None:
        reading.agent = reading.agent or name_of(stated.get("metadata.lc_agent_name"))
        reading.agent = reading.agent or _agent_name(reading)
    given = stated.get("input")
    if kind is Kind.TOOL and object_of(stated.get("metadata.inputs")):
        given = stated["metadata.inputs"]
    read_bodies(reading, kind, given, stated.get("output"))
    reading.failed = reading.failed or stated.get("level") == "ERROR"
    reading.conversation = name_of(attributes.get("session.id")) or reading.conversation
    reading.conversation = reading.conversation or name_of(loaded(stated.get("metadata.thread_id")))
    if reading.kind is Kind.MODEL:
        reading.name = reading.name or name_of(stated.get("model.name"))
        reading.tools = reading.tools or schemas_of(stated.get("metadata.tools"))
        read_usage(reading, stated.get("usage_details"))
        read_stated_usage(reading, stated.get("output"))
        if reading.cost is None:
            reading.cost = number_of(object_of(stated.get("cost_details")).get("total"))


def _agent_name(reading: Reading) -> str | None:
    """The LangChain handler calls every node an agent that has the word in its name."""
    is_node = f"{_PREFIX}metadata.langgraph_node" in reading.span.attributes
    return None if is_node else name_of(reading.span.name)


def _is_untyped_tool(reading: Reading, stated: dict[str, Json]) -> bool:
    """Before observations had the type `tool`, LangChain's tools were plain spans."""
    name = reading.span.name
    output = object_of(stated.get("output"))
    message = object_of(output.get("kwargs")) or output
    if "metadata.color" in stated or ("tool_call_id" in message and message.get("name") == name):
        return True
    parent = reading.parent_span
    is_in_tool_node = parent is not None and parent.name == "tools"
    is_graph = stated.get("metadata.langgraph_node") == "tools"
    takes_state = "messages" in object_of(stated.get("input"))
    return is_in_tool_node and is_graph and not (takes_state or name.startswith(_GRAPH_PLUMBING))
