"""The functions of a `listing` source: an MCP or OpenAI tool list, as its server gave it."""

from greenroom.core.diagnostic import Diagnostic
from greenroom.core.function import ToolSchema
from greenroom.spec.document import Document

_SCHEMA_KEYS = ("inputSchema", "input_schema", "parameters")


def listed_functions(
    source: str, document: Document, problems: list[Diagnostic]
) -> list[ToolSchema]:
    """Each is named <source>.<name>. Keys that Greenroom has no use for are passed over."""
    for wrapper in ("result", "tools"):
        if isinstance(document.data, dict) and wrapper in document.data:
            document = document.part(wrapper)
    if document.data is not None and not isinstance(document.data, list):
        fix = "save an MCP server's answer to tools/list, or the `tools` of an OpenAI request"
        problems.append(Diagnostic("bad-listing", "this is not a tool list", document.place(), fix))
        return []

    functions: dict[str, ToolSchema] = {}
    for entry in document.items():
        tool = entry.part("function") if entry.part("function").data else entry
        name = tool.part("name").data
        if name is None and entry.part("type").data not in (None, "function"):
            continue  # a provider's own tool, such as web search, is not a function
        if not isinstance(name, str) or not name:
            fix = "give it a `name`"
            problems.append(Diagnostic("bad-listing", "a tool has no name", tool.place(), fix))
        elif name in functions:
            message = f"the tool {name!r} is listed twice"
            problems.append(Diagnostic("repeated-name", message, tool.place(), "keep one of them"))
        else:
            functions[name] = _schema(f"{source}.{name}", tool)
    return list(functions.values())


def _schema(name: str, tool: Document) -> ToolSchema:
    description, annotations = tool.part("description").data, tool.part("annotations").data
    return ToolSchema(
        name,
        description if isinstance(description, str) else None,
        next((tool.data[key] for key in _SCHEMA_KEYS if key in tool.data), None),
        annotations if isinstance(annotations, dict) else None,
    )
