"""The schema of what an operation gives when it succeeds, which is its response's body."""

from typing import Any

from greenroom.core.errors import GreenroomError
from greenroom.core.message import Json
from greenroom.spec.openapi.references import References, Spot
from greenroom.spec.openapi.schemas import standalone

_EMPTY, _TEXT = {"type": "null"}, {"type": "string"}


def result_schema(method: str, operation: Spot, root: Spot, references: References) -> Json:
    """None where the document does not say. `default` is passed over: it mostly tells of errors."""
    if method == "head":
        return _EMPTY
    produces = operation.part("produces").items() or root.part("produces").items()
    kinds = [one.value for one in produces if type(one.value) is str]
    try:
        responses = references.followed(operation.part("responses"))
        statuses = responses.value if type(responses.value) is dict else ()
        bodies = [
            _body(status, references.followed(responses.part(status)), kinds)
            for status in statuses
            if status.startswith("2")
        ]
    except GreenroomError:  # a `$ref` that leads nowhere keeps no call from being made
        return None
    if not bodies or all(body is None for body in bodies):
        return None
    choices: list[Any] = [{} if body is None else body for body in bodies]
    return standalone({"anyOf": choices}, references, is_response=True)


def _body(status: str, response: Spot, produces: list[str]) -> Any:
    """JSON is asked for, so where a response has it, that is what comes."""
    content = response.part("content")
    if type(content.value) is dict and content.value:
        schemas = {kind: content.part(kind).part("schema").value for kind in content.value}
    elif (schema := response.part("schema").value) is not None:  # Swagger 2
        schemas = dict.fromkeys(produces or ["*/*"], schema)
    else:
        return _EMPTY if status in ("204", "205") else None
    as_json = [one for kind, one in schemas.items() if "json" in kind.lower() or "*/*" in kind]
    if as_json:
        return as_json[0] if len(as_json) == 1 else {"anyOf": as_json}
    is_text = all(kind.startswith("text/") or kind.endswith("xml") for kind in schemas)
    return _TEXT if is_text else None
