"""What a function's input schema says of one argument. Anything unusual is "not known"."""

from dataclasses import dataclass

from greenroom.core.message import Json
from greenroom.policy.lint.facts import ArgumentPath

_MOST_HOPS = 8  # through references and unions


@dataclass(frozen=True)
class Shape:
    schema: dict[str, Json]
    root: Json  # what its references point into

    @classmethod
    def of(cls, schema: Json, root: Json = None) -> "Shape":
        root = schema if root is None else root
        for _ in range(_MOST_HOPS):
            if not isinstance(schema, dict):
                break
            if (inner := _stands_for(schema, root)) is None:
                return cls(schema, root)
            schema = inner
        return cls({}, root)

    @property
    def kind(self) -> str | None:
        """Its one type in JSON Schema's words, null aside."""
        given = self.schema.get("type")
        kinds = [one for one in (given if isinstance(given, list) else [given]) if one != "null"]
        return kinds[0] if len(kinds) == 1 and isinstance(kinds[0], str) else None

    @property
    def choices(self) -> list[Json]:
        return _list(self.schema.get("enum"))

    @property
    def names(self) -> list[str]:
        properties = self.schema.get("properties")
        return list(properties) if isinstance(properties, dict) else []

    def requires(self, name: str) -> bool:
        return name in _list(self.schema.get("required"))

    def at(self, path: ArgumentPath) -> "Shape":
        shape = self
        for key in path:
            if key is None:
                inner = None if "prefixItems" in shape.schema else shape.schema.get("items")
            else:
                inner = shape.schema["properties"][key] if key in shape.names else None
            shape = Shape.of(inner, self.root)
        return shape


def _stands_for(schema: dict[str, Json], root: Json) -> Json:
    """What a reference points at, or a union's one member that is not null."""
    if isinstance(reference := schema.get("$ref"), str):
        for step in reference.split("/")[1:]:
            root = root.get(step) if isinstance(root, dict) else None
        return root or {}
    for union in ("anyOf", "oneOf", "allOf"):
        members = [one for one in _list(schema.get(union)) if one != {"type": "null"}]
        if len(members) == 1 and "properties" not in schema:
            return members[0]
    return None


def _list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []
