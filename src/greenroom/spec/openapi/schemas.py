"""OpenAPI's schemas to one JSON Schema that stands alone, no larger than what it was made of."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from greenroom.spec.openapi.references import References, Spot

_HOLD_SCHEMAS = frozenset(
    """items prefixItems additionalItems unevaluatedItems contains additionalProperties
    unevaluatedProperties propertyNames allOf anyOf oneOf not if then else""".split()  # noqa: SIM905
)
_NAME_SCHEMAS = frozenset({"properties", "patternProperties", "dependentSchemas"})
_KEPT_AS_WRITTEN = frozenset(
    """type format title description default enum const required dependentRequired deprecated
    minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength pattern
    minItems maxItems uniqueItems minContains maxContains minProperties maxProperties
    contentEncoding contentMediaType""".split()  # noqa: SIM905
)
_DEEPEST = 32  # a schema below this goes to `$defs`, which keeps the stack and the JSON shallow


def standalone(
    schema: dict[str, Any], references: References, *, is_response: bool = False
) -> dict[str, Any]:
    """What is referred to once is written in its place. What is shared or circular is written
    once, under `$defs`."""
    return _Writer(schema, references, is_response).result


def is_read_only(schema: Any, references: References) -> bool:
    """Such a property comes in responses, and is no part of a request."""
    target = references.target(schema)
    candidates = (schema, target.value if target else None)
    return any(type(one) is dict and one.get("readOnly") is True for one in candidates)


def _map_parts(schema: dict[str, Any], change: Callable[[Any], Any]) -> dict[str, Any]:
    """The keywords of JSON Schema, with each schema inside them changed."""
    made: dict[str, Any] = {}
    for key, value in schema.items():
        if key in _KEPT_AS_WRITTEN:
            made[key] = value
        elif key in _HOLD_SCHEMAS:
            made[key] = list(map(change, value)) if type(value) is list else change(value)
        elif key in _NAME_SCHEMAS and type(value) is dict:
            made[key] = {name: change(part) for name, part in value.items()}
    return made


class _Writer:
    def __init__(self, root: dict[str, Any], references: References, is_response: bool) -> None:
        self._references, self._is_response = references, is_response
        self._uses = self._count_uses(root)
        self._names: dict[int, str] = {}
        self._waiting: dict[str, Any] = {}
        self._definitions: dict[str, Any] = {}
        self.result: dict[str, Any] = self._write(root, 0)
        while self._waiting:
            name, schema = self._waiting.popitem()
            self._definitions[name] = self._write(schema, 0)
        if self._definitions:
            self.result["$defs"] = self._definitions

    def _count_uses(self, root: dict[str, Any]) -> Counter[int]:
        uses: Counter[int] = Counter()
        waiting: list[Any] = [root]
        while waiting:
            schema = waiting.pop()
            if type(schema) is dict:
                _map_parts(schema, waiting.append)
                if target := self._references.target(schema):
                    uses[id(target.value)] += 1
                    if uses[id(target.value)] == 1:
                        waiting.append(target.value)
        return uses

    def _write(self, schema: Any, depth: int) -> Any:
        if type(schema) is not dict:
            return schema if type(schema) is bool else {}
        if depth > _DEEPEST:
            return self._defined(schema, "nested")
        made = _map_parts(schema, lambda part: self._write(part, depth + 1))
        self._leave_out_read_only(schema, made)
        _modernise(schema, made)
        if self._is_response:
            _read_as_meant(schema, made)
        target = self._references.target(schema)
        whole = made if target is None else self._joined(target, made, depth)
        is_composed = target is not None or not made.keys().isdisjoint(("allOf", "anyOf", "oneOf"))
        if is_composed and _is_nullable(schema) and not self._is_response:
            return {"anyOf": [whole, {"type": "null"}]}  # as its authors mean it
        return whole

    def _joined(self, target: Spot, beside: dict[str, Any], depth: int) -> Any:
        if type(target.value) is dict and self._uses[id(target.value)] > 1:
            hint = str(target.path[-1]) if target.path else target.file.file
            return {**self._defined(target.value, hint), **beside}
        inner = self._write(target.value, depth + 1)
        if type(inner) is dict and inner.keys() & beside.keys() <= {"title", "description"}:
            return {**inner, **beside}
        return {"allOf": [inner, beside]} if beside else inner

    def _defined(self, schema: dict[str, Any], hint: str) -> dict[str, Any]:
        if id(schema) not in self._names:
            name = re.sub(r"[^\w.-]", "_", hint, flags=re.ASCII) or "schema"
            if name in self._definitions:
                name = f"{name}+{len(self._names)}"
            self._names[id(schema)] = name
            self._definitions[name] = self._waiting[name] = schema
        return {"$ref": f"#/$defs/{self._names[id(schema)]}"}

    def _leave_out_read_only(self, schema: dict[str, Any], made: dict[str, Any]) -> None:
        if type(made.get("required")) is not list:  # a parameter's own `required: true`
            made.pop("required", None)
        written = schema["properties"] if "properties" in made and not self._is_response else {}
        for name in [name for name in written if is_read_only(written[name], self._references)]:
            del made["properties"][name]
            if "required" in made:
                made["required"] = [other for other in made["required"] if other != name]


def _is_nullable(schema: dict[str, Any]) -> bool:
    return True in (schema.get("nullable"), schema.get("x-nullable"))


def _modernise(schema: dict[str, Any], made: dict[str, Any]) -> None:
    """What Swagger 2.0 and OpenAPI 3.0 say in words of their own."""
    if made.get("type") == "file":
        made.update(type="string", format="binary")
    if _is_nullable(schema) and type(made.get("type")) is str:
        made["type"] = [made["type"], "null"]
    if "discriminator" in schema and not made.keys() & {"oneOf", "anyOf"}:
        made.setdefault("additionalProperties", True)  # it stands for its subtypes too
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if type(made.get(exclusive)) is bool and made.pop(exclusive) and bound in made:
            made[exclusive] = made.pop(bound)


def _read_as_meant(schema: dict[str, Any], made: dict[str, Any]) -> None:
    """Of a response."""
    if schema.get("type") == "file" or schema.get("format") == "binary":
        made.clear()  # text, or a note of its size
    elif type(made.get("items")) is list and not made.keys() & {"type", "anyOf"}:
        # Swagger 2 has no `anyOf`, and converters write its choices so.
        made["anyOf"] = [*made.pop("items"), {"type": "array"}]
