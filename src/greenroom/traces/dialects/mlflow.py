"""The `mlflow.*` attributes, each of which is JSON."""

from greenroom.traces.dialects.bodies import read_bodies, read_stated_usage, read_usage
from greenroom.traces.dialects.reading import Kind, Reading
from greenroom.traces.messages import messages_of
from greenroom.traces.schemas import schemas_of
from greenroom.traces.values import list_of, loaded, name_of, number_of, object_of

_TYPE = "mlflow.spanType"
_KINDS = {"LLM": Kind.MODEL, "CHAT_MODEL": Kind.MODEL, "TOOL": Kind.TOOL, "AGENT": Kind.AGENT}


def read(reading: Reading) -> None:
    attributes = reading.span.attributes
    if _TYPE not in attributes:
        return
    kind = _KINDS.get(str(loaded(attributes[_TYPE])).upper())
    # Autologging names an agent's span after the method that ran it, as `Agent.run`.
    if kind is Kind.AGENT and reading.kind is None and "." not in reading.span.name:
        reading.agent = reading.agent or name_of(reading.span.name)
    if kind is Kind.MODEL:
        reading.name = reading.name or name_of(loaded(attributes.get("mlflow.llm.model")))
        reading.tools = reading.tools or schemas_of(attributes.get("mlflow.chat.tools"))
        _read_chat(reading)
    given, returned = (loaded(attributes.get(f"mlflow.span{k}")) for k in ("Inputs", "Outputs"))
    read_bodies(reading, kind, given, returned)
    thread = object_of(attributes.get("metadata")).get("thread_id")
    reading.conversation = reading.conversation or name_of(thread)
    if reading.kind is Kind.TOOL:
        reading.call_id = reading.call_id or name_of(loaded(attributes.get("tool_call_id")))
    elif reading.kind is Kind.MODEL:
        settings = object_of(attributes.get("invocation_params"))
        reading.name = reading.name or name_of(settings.get("model"))
        read_usage(reading, attributes.get("mlflow.chat.tokenUsage"))
        read_stated_usage(reading, returned)
        if reading.cost is None:
            reading.cost = number_of(object_of(attributes.get("mlflow.llm.cost")).get("total_cost"))


def _read_chat(reading: Reading) -> None:
    """MLflow 2 lists a call's input and its reply together, in one form for all providers."""
    messages = messages_of(list_of(reading.span.attributes.get("mlflow.chat.messages")))
    if messages and messages[-1].role == "assistant":
        reading.replied = reading.replied or [messages.pop()]
    reading.sent = reading.sent or messages


def restore_tool_names(readings: list[Reading]) -> None:
    """MLflow 2 numbers the spans that share a name: `search_1`, `search_2`."""
    tools = [r for r in readings if r.kind is Kind.TOOL and _TYPE in r.span.attributes]
    if not tools:
        return
    known = {tool.name for reading in readings for tool in reading.tools}
    known |= {call.name for r in readings for reply in r.replied for call in reply.calls}
    spans = {reading.span.name for reading in readings}
    for tool in tools:
        plain, _, number = (tool.name or "").rpartition("_")
        function = loaded(tool.span.attributes.get("mlflow.spanFunctionName"))
        is_numbered = number.isdecimal() and {f"{plain}_1", f"{plain}_2"} <= spans
        if is_numbered and tool.name not in known and tool.name != function:
            tool.name = plain
