"""The functions of a `listing` source: an MCP or OpenAI tool list, as its server gave it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import Any

import msgspec

from greenroom.core.codec import encoded
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import GreenroomError
from greenroom.core.function import ClassFrom, FunctionClass
from greenroom.core.message import Json
from greenroom.spec.base import KeyPath
from greenroom.spec.listed import Inputs, Listed
from greenroom.spec.source_file import SourceFile

_SCHEMA_KEYS = ("inputSchema", "input_schema", "parameters")
_SAVE = "save an MCP server's answer to tools/list, or the `tools` of an OpenAI request"


def listed_functions(source: str, file: SourceFile, *, prefix: bool = True) -> list[Listed]:
    """Keys that Greenroom has no use for are passed over."""
    entries, at = _entries(file)
    functions: dict[str, Listed] = {}
    problems = []
    for index, entry in enumerate(entries):
        entry = entry if isinstance(entry, dict) else {}
        tool = entry["function"] if isinstance(entry.get("function"), dict) else entry
        name = tool.get("name")
        if name is None and entry.get("type") not in (None, "function"):
            continue  # a provider's own tool, such as web search, is not a function
        if not isinstance(name, str) or not name:
            place = file.place(*at, index)
            problems.append(
                Diagnostic("bad-listing", "a tool has no name", place, "give it a `name`")
            )
        elif name in functions:
            message, place = f"the tool {name!r} is listed twice", file.place(*at, index)
            problems.append(Diagnostic("repeated-name", message, place, "keep one of them"))
        else:
            functions[name] = listed_tool(source, file.file, tool)
    if problems:
        raise GreenroomError(*problems)
    return [one if prefix else replace(one, name=name) for name, one in functions.items()]


def listed_tool(source: str, file: str, tool: dict[str, Any]) -> Listed:
    """One tool of a list, which has a name."""
    description, hints = tool.get("description"), tool.get("annotations")
    hints = hints if type(hints) is dict else {}
    return Listed(
        f"{source}.{tool['name']}",
        source,
        file,
        description if isinstance(description, str) else None,
        _stated(tool),
        partial(Inputs, next((tool[key] for key in _SCHEMA_KEYS if key in tool), None)),
        idempotent=hints.get("idempotentHint", hints.get("idempotent_hint")) is True,
        whole=tool,
        result=partial(_same, tool.get("outputSchema", tool.get("output_schema"))),
    )


def _same(schema: Json) -> Json:
    return schema


class _Stored(msgspec.Struct, omit_defaults=True):
    name: str  # without its source
    file: str
    description: str | None = None
    stated: tuple[FunctionClass, ClassFrom] | None = None
    schema: Json = None
    idempotent: bool = False
    result: Json = None


def stored_listing(functions: Sequence[Listed]) -> bytes:
    """What a `python` or `mcp` source listed, the same whatever the order of its functions."""
    rows = [
        _Stored(
            one.name.removeprefix(f"{one.source}."),
            one.file,
            one.description,
            one.stated,
            one.inputs().schema,
            one.idempotent,
            one.result(),
        )
        for one in sorted(functions, key=attrgetter("name"))
    ]
    return encoded(rows)[1]


def from_stored(source: str, body: bytes) -> list[Listed]:
    return [
        Listed(
            f"{source}.{row.name}",
            source,
            row.file,
            row.description,
            row.stated,
            partial(Inputs, row.schema),
            idempotent=row.idempotent,
            result=partial(_same, row.result),
        )
        for row in msgspec.json.decode(body, type=list[_Stored])
    ]


def _entries(file: SourceFile) -> tuple[list[Any], KeyPath]:
    data, at = file.data, []
    for wrapper in ("result", "tools", "functions"):
        if isinstance(data, dict) and wrapper in data:
            data = data[wrapper]
            at.append(wrapper)
    if isinstance(data, list):
        return data, tuple(at)
    if file.data is None:
        raise GreenroomError.of("bad-listing", "the file is empty", _SAVE, file.place())
    is_api = isinstance(data, dict) and ("openapi" in data or "swagger" in data)
    fix = "it is an OpenAPI document, so name it with `openapi:`" if is_api else _SAVE
    raise GreenroomError.of("bad-listing", "this is not a tool list", fix, file.place(*at))


def _stated(tool: dict[str, Any]) -> tuple[FunctionClass, ClassFrom] | None:
    """MCP's hints have defaults, which hold for a tool with no annotations too. OpenAI's and
    Anthropic's lists have no hints, and so say nothing."""
    if hinted := class_from_hints(tool.get("annotations")):
        return hinted, "annotations"
    is_mcp = "inputSchema" in tool or "annotations" in tool
    return (FunctionClass.DESTRUCTIVE, "mcp-defaults") if is_mcp else None


def class_from_hints(annotations: Json) -> FunctionClass | None:
    """A tool that is not read-only is destructive unless it says otherwise."""
    if type(annotations) is not dict:
        return None
    # The second spellings are those of the Python SDK's `model_dump()`.
    read_only = annotations.get("readOnlyHint", annotations.get("read_only_hint"))
    destructive = annotations.get("destructiveHint", annotations.get("destructive_hint"))
    if read_only is None and destructive is None:
        return None
    if read_only is True:
        return FunctionClass.READ
    return FunctionClass.WRITE if destructive is False else FunctionClass.DESTRUCTIVE
