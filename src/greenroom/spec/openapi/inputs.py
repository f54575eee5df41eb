"""One input schema from an operation's parameters and body."""

from dataclasses import dataclass
from typing import Any

from greenroom.spec.listed import Argument, Endpoint, Inputs
from greenroom.spec.openapi.access import Access
from greenroom.spec.openapi.references import References
from greenroom.spec.openapi.schemas import is_read_only, standalone

_SET_BY_THE_CLIENT = frozenset(
    {"accept", "content-type", "authorization", "host", "content-length", "transfer-encoding"}
)
_COLLECTION_STYLES = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}
_FORM = "application/x-www-form-urlencoded"
_NOT_JUST_FIELDS = frozenset({"oneOf", "anyOf", "not", "if", "patternProperties"})


@dataclass(frozen=True)
class Operation:
    """An operation as it is written, with the references to its parameters and body followed."""

    method: str
    path: str
    parameters: list[dict[str, Any]]
    body: dict[str, Any]  # OpenAPI 3's `requestBody`
    consumes: list[str]  # Swagger 2's media types
    references: References
    access: Access

    def inputs(self) -> Inputs:
        """A body's fields stand beside the parameters. One that is not a plain object, or that
        shares a name with a parameter, is the argument `body`."""
        gathered = _Gathered(self.access)
        media_type, body = None, self.body
        for parameter in self.parameters:
            place, name = parameter["in"], parameter["name"]
            if place == "body":
                media_type = _preferred(self.consumes) or "application/json"
                body = {**parameter, "content": {media_type: parameter}}
            elif place == "formData":
                media_type = next((kind for kind in self.consumes if "form" in kind), _FORM)
                gathered.add_parameter(_argument("field", name, parameter), parameter)
            elif place != "cookie" and not (
                place == "header" and name.lower() in _SET_BY_THE_CLIENT
            ):
                gathered.add_parameter(_argument(place, name, parameter), parameter)
        if content := _content(body):
            media_type = content[0]
            media = body["content"][media_type]
            encoding = media.get("encoding") if type(media) is dict else None
            self._add_body(gathered, content[1], body.get("required") is True, encoding)
        schema: dict[str, Any] = {"type": "object", "properties": gathered.properties}
        if gathered.required:
            schema["required"] = gathered.required
        made = standalone(schema, self.references)
        for name, description in gathered.descriptions.items():
            if type(made["properties"].get(name)) is dict:
                made["properties"][name]["description"] = description
        access = self.access.server(), self.access.schemes, self.access.security()
        endpoint = Endpoint(self.method, self.path, media_type, gathered.arguments, *access)
        return Inputs(made, endpoint)

    def _add_body(
        self, gathered: "_Gathered", schema: Any, is_required: bool, encoding: Any
    ) -> None:
        fields, required = self._fields(schema)
        if not fields or fields.keys() & gathered.properties.keys():
            gathered.add(Argument("body", "body"), schema, is_required)
            return
        for name, field in fields.items():
            if not is_read_only(field, self.references):
                written = encoding.get(name) if type(encoding) is dict else None
                written = {"type": "file"} if _is_file(field) else written
                gathered.add(_argument("field", name, written), field, name in required)

    def _fields(self, schema: Any) -> tuple[dict[str, Any], list[Any]]:
        """The properties of an object and of all that it is made of; none unless that is all."""
        fields: dict[str, Any] = {}
        required: list[Any] = []
        parts, seen = [schema], set()
        for part in parts:  # which grows
            if type(part) is not dict or id(part) in seen:
                continue
            seen.add(id(part))
            properties = part["properties"] if type(part.get("properties")) is dict else {}
            is_open = part.get("additionalProperties", False) is not False
            if is_open or part.keys() & _NOT_JUST_FIELDS:
                return {}, []
            for name, field in properties.items():
                fields[name] = {"allOf": [fields[name], field]} if name in fields else field
            required += part["required"] if type(part.get("required")) is list else ()
            parts += part["allOf"] if type(part.get("allOf")) is list else ()
            if target := self.references.target(part):
                parts.append(target.value)
        return fields, required


class _Gathered:
    def __init__(self, access: Access) -> None:
        self._access = access
        self.properties: dict[str, Any] = {}
        self.required: list[str] = []
        self.descriptions: dict[str, str] = {}
        self.arguments: dict[str, Argument] = {}

    def add(self, argument: Argument, schema: Any, is_required: bool) -> str:
        name = argument.name
        while name in self.arguments:
            name = f"{argument.place}_{name}"
        self.arguments[name] = argument
        if not self._access.supplies(argument):
            self.properties[name] = schema
            if is_required:
                self.required.append(name)
        return name

    def add_parameter(self, argument: Argument, parameter: dict[str, Any]) -> None:
        content = _content(parameter)
        schema = content[1] if content else parameter.get("schema", parameter)
        is_required = argument.place == "path" or parameter.get("required") is True
        name = self.add(argument, schema, is_required)
        if type(parameter.get("description")) is str:
            self.descriptions[name] = parameter["description"]


def _argument(place: Any, name: str, written: Any) -> Argument:
    """With the style that a parameter, or a field's `encoding`, gives it."""
    if type(written) is not dict:
        return Argument(place, name)
    if written.get("type") == "file":
        return Argument(place, name, "file")
    if written.get("type") == "array":  # only Swagger 2 has a type here
        collection = str(written.get("collectionFormat"))
        return Argument(place, name, _COLLECTION_STYLES.get(collection), collection == "multi")
    if "json" in (_content(written) or [""])[0]:
        return Argument(place, name, "json")
    style, explode = written.get("style"), written.get("explode")
    return Argument(
        place,
        name,
        style if type(style) is str else None,
        explode if type(explode) is bool else None,
    )


def _is_file(schema: Any) -> bool:
    if type(schema) is dict and type(schema.get("items")) is dict:
        schema = schema["items"]
    if type(schema) is not dict:
        return False
    return schema.get("format") == "binary" or "contentMediaType" in schema


def _content(holder: dict[str, Any]) -> tuple[str, Any] | None:
    """The media type to send, and its schema."""
    content = holder["content"] if type(holder.get("content")) is dict else {}
    kind = _preferred(list(content))
    if kind is None:
        return None
    return kind, content[kind].get("schema", {}) if type(content[kind]) is dict else {}


def _preferred(kinds: list[str]) -> str | None:
    return min(kinds, key=lambda kind: ("json" not in kind, "form" not in kind), default=None)
