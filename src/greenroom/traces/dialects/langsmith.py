"""The `langsmith.*` attributes: a run's type, with its inputs and outputs."""

from greenroom.traces.dialects.bodies import read_bodies, read_stated_usage, read_usage
from greenroom.traces.dialects.reading import Kind, Reading
from greenroom.traces.schemas import schemas_of
from greenroom.traces.values import first, name_of, number_of, object_of

_KIND = "langsmith.span.kind"
_KINDS = {"llm": Kind.MODEL, "chat_model": Kind.MODEL, "tool": Kind.TOOL}
_THREAD = tuple(
    f"langsmith.metadata.{key}" for key in ("thread_id", "session_id", "conversation_id")
)


def read(reading: Reading) -> None:
    attributes = reading.span.attributes
    if _KIND not in attributes:
        return
    kind = _KINDS.get(str(attributes[_KIND]).lower())
    given, returned = attributes.get("gen_ai.prompt"), attributes.get("gen_ai.completion")
    outputs = object_of(returned)
    if outputs.keys() == {"output"}:  # around whatever is not a dictionary
        returned = outputs["output"]
    if kind is Kind.MODEL:
        settings = object_of(attributes.get("langsmith.invocation_params"))
        model = attributes.get("langsmith.metadata.ls_model_name") or settings.get("model")
        reading.name = reading.name or name_of(model)
        reading.tools = reading.tools or schemas_of(first(settings, "tools", "functions"))
    read_bodies(reading, kind, given, returned)
    reading.conversation = reading.conversation or name_of(first(attributes, *_THREAD))
    reading.agent = reading.agent or name_of(attributes.get("langsmith.metadata.lc_agent_name"))
    if reading.kind is Kind.TOOL:
        reading.call_id = reading.call_id or name_of(attributes.get("langsmith.tool_call_id"))
    elif reading.kind is Kind.MODEL or reading.span.parent_id is None:
        read_usage(reading, attributes.get("langsmith.usage"))
        if reading.kind is Kind.MODEL:
            read_stated_usage(reading, returned)
        if reading.cost is None:
            reading.cost = number_of(attributes.get("langsmith.cost"))
