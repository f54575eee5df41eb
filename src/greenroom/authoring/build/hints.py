"""A Python type hint as a JSON Schema, from its text alone. What is not plain is anything."""

import ast
from collections.abc import Mapping
from typing import Any

_PLAIN = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}
_LISTS = frozenset({"list", "List", "Sequence", "set", "Set", "frozenset", "Iterator"})
_MAPS = frozenset({"dict", "Dict", "Mapping"})
_WRAPPERS = frozenset({"Annotated", "Required", "NotRequired"})


def last_name(node: ast.AST) -> str:
    """`typing.Optional[int]` and `dataclass(frozen=True)` give `Optional` and `dataclass`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Subscript(value=inner) | ast.Call(func=inner):
            return last_name(inner)
    return ""


class Hints:
    """`classes` are those of the file. Their schemas are gathered in `definitions`."""

    def __init__(self, classes: Mapping[str, ast.ClassDef]) -> None:
        self._classes = classes
        self.definitions: dict[str, Any] = {}

    def schema(self, hint: ast.expr | None) -> dict[str, Any]:
        match hint:
            case None:
                return {}
            case ast.Constant(value=None):
                return {"type": "null"}
            case ast.Constant(value=str(text)):
                return self.schema(_parsed(text))
            case ast.BinOp(op=ast.BitOr()):
                return {"anyOf": [self.schema(hint.left), self.schema(hint.right)]}
            case ast.Name(id=name) if name in self._classes:
                if name not in self.definitions:
                    self.definitions[name] = {}
                    self.definitions[name] = self._of_class(self._classes[name])
                return {"$ref": f"#/$defs/{name}"}
            case ast.Subscript(slice=ast.Tuple(elts=inside)):
                return self._generic(last_name(hint), inside)
            case ast.Subscript(slice=only):
                return self._generic(last_name(hint), [only])
        return self._generic(last_name(hint), []) if isinstance(hint, ast.Name) else {}

    def _generic(self, name: str, inside: list[ast.expr]) -> dict[str, Any]:
        if name in _PLAIN:
            return {"type": _PLAIN[name]}
        if name == "Literal":
            values = [one.value for one in inside if isinstance(one, ast.Constant)]
            is_plain = all(type(one) in (str, int, bool, type(None)) for one in values)
            return {"enum": values} if is_plain and len(values) == len(inside) else {}
        parts = [self.schema(one) for one in (inside[:1] if name in _WRAPPERS else inside)] or [{}]
        if name in _LISTS:
            return {"type": "array", "items": parts[0]}
        if name in _MAPS:
            return {"type": "object", "additionalProperties": parts[-1]}
        if name in ("Optional", "Union"):
            return {"anyOf": [*parts, *[{"type": "null"}] * (name == "Optional")]}
        return parts[0] if name in _WRAPPERS else {}

    def _of_class(self, node: ast.ClassDef) -> dict[str, Any]:
        """Only one whose fields are all in sight, and keep their names in JSON."""
        made_by = [last_name(one) for one in (*node.bases, *node.decorator_list)]
        fields = [one for one in node.body if isinstance(one, ast.AnnAssign)]
        is_bare = all(isinstance(one, ast.AnnAssign | ast.Expr) for one in node.body)
        has_calls = any(isinstance(part, ast.Call) for one in fields for part in ast.walk(one))
        is_model = made_by == ["BaseModel"] and is_bare and not has_calls and not node.keywords
        if not is_model and made_by not in (["TypedDict"], ["dataclass"]):
            return {}
        required = [
            last_name(one.target)
            for one in fields
            if one.value is None and not node.keywords
            if last_name(one.annotation) not in ("NotRequired", "ClassVar", "KW_ONLY", "")
        ]
        properties = {last_name(one.target): self.schema(one.annotation) for one in fields}
        return {"type": "object", "properties": properties, "required": required}


def _parsed(text: str) -> ast.expr | None:
    try:
        return ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError):
        return None
