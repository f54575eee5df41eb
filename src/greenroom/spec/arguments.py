"""An input schema as the rows of a table."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from msgspec import Struct

from greenroom.core.message import Json

MOST_ROWS = 300
_DEEPEST = 5
_MOST_PARTS = 50
_MOST_CHOICES = 12
_FORMATS = ("date", "date-time", "time", "duration", "email", "uri", "uuid", "binary", "byte")
_INLINE_MARKUP = re.compile(r"</?(?:code|strong|b|em|i|a)(?: [^<>]{0,300})?>")
_BLOCK_MARKUP = re.compile(r"(?:</?(?:p|br|ul|ol|li|blockquote) ?/?>)+")
_LINK = re.compile(r"\[([^\[\]]{1,200})\]\([^()\s]{1,300}\)")
_RULES = {
    "default": "default",
    "const": "always",
    "minimum": "at least",
    "maximum": "at most",
    "exclusiveMinimum": "above",
    "exclusiveMaximum": "below",
    "pattern": "matches",
}


class ArgumentRow(Struct):
    path: str  # as in `payments[].amount`
    depth: int
    type: str
    required: bool  # within what holds it
    description: str | None
    rules: list[str]


def argument_rows(schema: Json) -> tuple[list[ArgumentRow], bool]:
    """The rows, and whether they are all. Any JSON is taken, as traces hold anything."""
    for depth in range(_DEEPEST, -1, -1):  # a shallower table shows every argument; a cut one not
        table = _Table(schema, depth)
        rows = list(islice(table.rows(schema, "", 0, frozenset()), MOST_ROWS + 1))
        if len(rows) <= MOST_ROWS:
            return rows, not table.is_cut
    return rows[:MOST_ROWS], False


def readable(description: str) -> str:
    """Without the HTML and the Markdown links that API documents put in their prose."""
    text = _BLOCK_MARKUP.sub(" ", _INLINE_MARKUP.sub("", description))
    return _LINK.sub(r"\1", text).strip()


class _Table:
    def __init__(self, root: Json, deepest: int) -> None:
        self._root = root
        self._deepest = deepest
        self.is_cut = False

    def rows(
        self, schema: Any, prefix: str, depth: int, above: frozenset[int]
    ) -> Iterator[ArgumentRow]:
        fields: dict[str, Any] = {}
        required: list[Any] = []
        parts = [(part, is_sure) for part, is_sure in self._parts(schema) if id(part) not in above]
        for part, is_sure in parts:
            if type(part.get("properties")) is dict:
                fields |= {
                    name: one for name, one in part["properties"].items() if name not in fields
                }
            if is_sure and type(part.get("required")) is list:
                required += part["required"]
        if fields and depth > self._deepest:
            self.is_cut = True
            return
        above |= {id(part) for part, _ in parts if "properties" in part}
        for name, field in fields.items():
            said = self._merged(field)
            text = readable(said["description"]) if type(said.get("description")) is str else None
            kind = self._type(field)
            yield ArgumentRow(prefix + name, depth, kind, name in required, text, self._rules(said))
            inner, joint = (said["items"], "[].") if "items" in said else (field, ".")
            yield from self.rows(inner, prefix + name + joint, depth + 1, above)

    def _parts(self, schema: Any) -> list[tuple[dict[str, Any], bool]]:
        """The schema and those that it is made of, each with whether it must hold."""
        found: dict[int, tuple[dict[str, Any], bool]] = {}
        waiting = [(schema, True)]
        for part, is_sure in waiting:  # which grows
            if type(part) is dict and id(part) not in found and len(found) < _MOST_PARTS:
                found[id(part)] = (part, is_sure)
                waiting.append((self._referred(part.get("$ref")), is_sure))
                for key in ("allOf", "anyOf", "oneOf"):
                    members = part[key] if type(part.get(key)) is list else []
                    is_only = key == "allOf" or len(members) - members.count({"type": "null"}) == 1
                    waiting += [(one, is_sure and is_only) for one in members]
        return list(found.values())

    def _referred(self, reference: Any) -> Any:
        if type(reference) is not str or not reference.startswith("#"):
            return None
        value: Any = self._root
        for step in reference.split("/")[1:]:
            value = value.get(step) if type(value) is dict else None
        return value

    def _merged(self, schema: Any) -> dict[str, Any]:
        parts = reversed(self._parts(schema))
        return {
            key: value
            for part, is_sure in parts
            for key, value in part.items()
            if is_sure or key == "items"
        }

    def _type(self, schema: Any, *, is_item: bool = False) -> str:
        names = []
        for part, _ in self._parts(schema):
            given = part.get("type", "object" if "properties" in part else [])
            for name in given if type(given) is list else [given]:
                if name == "array" and "items" in part and not is_item:
                    names.append(f"array of {self._type(part['items'], is_item=True)}")
                elif name == "string" and part.get("format") in _FORMATS:
                    names.append(f"string ({part['format']})")
                elif type(name) is str:
                    names.append(name)
        return " or ".join(sorted(dict.fromkeys(names), key="null".__eq__)) or "any"

    def _rules(self, said: dict[str, Any]) -> list[str]:
        rules = [f"{words} {_shown(said[key])}" for key, words in _RULES.items() if key in said]
        choices = said.get("enum") or self._merged(said.get("items")).get("enum")
        if type(choices) is list:
            left = len(choices) - _MOST_CHOICES
            listed = ", ".join(map(_shown, choices[:_MOST_CHOICES]))
            rules.insert(0, f"one of {listed}" + (f" and {left:,} more" if left > 0 else ""))
        return rules


def _shown(value: Any) -> str:
    return value if type(value) is str and value else json.dumps(value, ensure_ascii=False)
