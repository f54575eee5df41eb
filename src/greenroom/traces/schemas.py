"""Tool definitions as OpenAI, Anthropic, Gemini, Bedrock, Vercel and MCP write them."""

from functools import lru_cache

import msgspec

from greenroom.core.function import ToolSchema
from greenroom.core.message import Json
from greenroom.traces.values import first, loaded, name_of, object_of, text_of

_PARAMETERS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema", "params")
_LONGEST_REMEMBERED = 1 << 18
_encode = msgspec.json.Encoder().encode


def schemas_of(definitions: Json) -> list[ToolSchema]:
    """The definitions that have a name, from a list or from an object keyed by name."""
    if not definitions:
        return []
    try:
        text = _encode(definitions)
    except UnicodeEncodeError:
        return _read(definitions)
    return list(_remembered(text)) if len(text) < _LONGEST_REMEMBERED else _read(definitions)


@lru_cache(maxsize=32)
def _remembered(text: bytes) -> list[ToolSchema]:
    """An agent offers the same tools in every call."""
    return _read(msgspec.json.decode(text))


def _read(definitions: Json) -> list[ToolSchema]:
    definitions = loaded(definitions)
    if type(definitions) is dict:
        definitions = list(definitions.values())
    schemas = []
    for definition in map(object_of, definitions if type(definitions) is list else ()):
        if group := first(definition, "function_declarations", "functionDeclarations"):
            schemas.extend(_read(group))
            continue
        if definition.get("type") == "namespace":  # OpenAI's, whose calls name the tool inside
            schemas.extend(_read(definition.get("tools")))
            continue
        inner = object_of(first(definition, "function", "toolSpec", "custom")) or definition
        if name := name_of(inner.get("name")):
            description = text_of(first(inner, "description", "doc"))
            parameters = loaded(first(inner, *_PARAMETERS))
            schemas.append(ToolSchema(name, description, parameters, inner.get("annotations")))
    return schemas
