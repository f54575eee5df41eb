"""Attributes that a tool has stored as a tree, under the flat names that conventions give them."""

from greenroom.core.message import Json

# An attribute whose name ends so holds a user's own data, not more attributes.
_WHOLE = frozenset(
    {"value", "metadata", "content", "messages", "result", "tool_response"}
    | {"arguments", "args", "tool_arguments", "tool_call_args", "llm_request", "llm_response"}
    | {"parameters", "invocation_parameters", "json_schema", "definitions", "final_result"}
    | {"model_request_parameters"}
)
_WHOLE_NAMES = ("ai.toolCall.input", "ai.toolCall.output", "ai.response.object", "gen_ai.output")
_WHOLE_UNDER = ("mlflow.span", "mlflow.chat.", "mlflow.llm.", "traceloop.entity.")
_LONGEST_NAME = 128  # every leaf repeats its branch's name
_INDEXED_UNDER = ("llm.", "gen_ai.prompt", "gen_ai.completion")


def flattened(tree: dict[str, Json]) -> dict[str, Json]:
    flat: dict[str, Json] = {}
    for key, value in tree.items():
        _add(flat, key, value)
    return flat


def _add(flat: dict[str, Json], name: str, value: Json) -> None:
    if value is None:
        return
    if type(value) not in (dict, list) or _is_whole(name, value):
        flat[name] = value
    elif type(value) is dict:
        for key, inner in value.items():
            _add(flat, f"{name}.{key}", inner)
    else:
        for index, inner in enumerate(value):
            _add(flat, f"{name}.{index}", inner)


def _is_whole(name: str, value: Json) -> bool:
    if (
        len(name) > _LONGEST_NAME
        or name.rpartition(".")[2] in _WHOLE
        or name.startswith(_WHOLE_UNDER)
    ):
        return True
    if type(value) is list:
        return not (name.startswith(_INDEXED_UNDER) and value and type(value[0]) is dict)
    is_request_body = name in ("ai.prompt", "gen_ai.prompt") and (
        "prompt" in value or type(value.get("messages")) is list
    )
    return is_request_body or (name in _WHOLE_NAMES and not value.keys() & {"messages", "type"})
