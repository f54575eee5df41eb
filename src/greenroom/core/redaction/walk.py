"""Visits each key, text and number of a JSON value, going into JSON that is held in strings."""

import json
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from greenroom.core.message import Json
from greenroom.core.redaction.kinds import Kind
from greenroom.core.redaction.labels import GUESSED_NAME, TOKEN, Label, address_line, label_of

# Past these, a string is searched as text: the stack and the time stay bounded.
_DEEPEST_IN_A_STRING = 100
_MOST_ENCODINGS = 4

_MOST_PARTS_OF_AN_ADDRESS = 32
_NAME_KEYS = frozenset({"name", "display_name", "displayname"})
_OF_A_PERSON = (Kind.BIRTH_DATE, Kind.PHONE, Kind.SSN, Kind.ADDRESS)


class Leaf(NamedTuple):
    value: str | int | float
    label: Label | None  # only where the value fits it
    names_beside: list[str]  # shared by the leaves of one object, for the visitor's own use
    is_key: bool = False
    key: str = ""  # that it stands under


def rewrite(value: Json, visit: Callable[[Leaf], Json]) -> Json:
    """A copy in which each leaf is what `visit` returned for it."""
    return _Walk(visit, 0).value(value, "", None, [])


class _Walk(NamedTuple):
    visit: Callable[[Leaf], Json]
    encodings: int

    def value(self, value: Json, key: str, label: Label | None, beside: list[str]) -> Json:
        if isinstance(value, dict):
            return self.object(value, key, label)
        if isinstance(value, list | tuple):
            return [self.value(item, key, label, beside) for item in value]
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            return value
        if label and label.fits(str(value)):
            return self.visit(Leaf(value, label, beside))
        if isinstance(value, str) and (decoded := self.decoded(value)) is not None:
            rewritten = _Walk(self.visit, self.encodings + 1).value(decoded, key, label, beside)
            return value if rewritten == decoded else _encoded_like(value, rewritten)
        return self.visit(Leaf(value, None, beside, key=key))

    def object(self, members: dict[Json, Json], parent: str, outer: Label | None) -> Json:
        beside: list[str] = []
        labels = _labels_of(members, parent, outer)
        result = {}
        for key, value in members.items():
            new_key = self.visit(Leaf(key, None, beside, True)) if isinstance(key, str) else key
            result[new_key] = self.value(value, str(key), labels[key], beside)
        return result

    def decoded(self, text: str) -> Json:
        if self.encodings == _MOST_ENCODINGS or not text.lstrip().startswith(("{", "[", '"')):
            return None
        try:
            decoded = json.loads(text, object_pairs_hook=_without_repeats)
        except (ValueError, RecursionError):
            return None
        return decoded if _is_shallow(decoded) else None


def _labels_of(
    members: dict[Json, Json], parent: str, outer: Label | None
) -> dict[Json, Label | None]:
    # Inside `credentials` or `cookies`, whatever looks like a token is one.
    inherited = TOKEN if outer and outer.kind is Kind.SECRET else None
    nearby = [parent, *(str(key) for key in islice(members, _MOST_PARTS_OF_AN_ADDRESS))]
    labels = {
        key: label_of(str(key), parent)
        or address_line(str(key), nearby)
        or (inherited if key != "description" else None)
        for key in members
    }
    is_person = any(
        "email" in str(key).lower() or (label and label.kind in _OF_A_PERSON)
        for key, label in labels.items()
    )
    for key in members:
        if is_person and str(key).lower() in _NAME_KEYS:
            labels[key] = labels[key] or GUESSED_NAME
    # Headers, settings and form fields: {"name": "password", "value": ...}
    field = members.get("name") or members.get("key") or members.get("field")
    if "value" in members and isinstance(field, str):
        labels["value"] = label_of(field) or labels["value"]
    return labels


def _without_repeats(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("a repeated key would hide a value")
    return members


def _is_shallow(value: Json) -> bool:
    level = [value]
    for _ in range(_DEEPEST_IN_A_STRING):
        containers = (item for item in level if isinstance(item, dict | list))
        level = [
            x for item in containers for x in (item.values() if isinstance(item, dict) else item)
        ]
        if not level:
            return True
    return False


def _encoded_like(original: str, value: Json) -> str:
    indent = 2 if "\n" in original.strip() else None
    is_compact = indent is None and '": ' not in original and '", ' not in original
    return json.dumps(
        value,
        indent=indent,
        separators=(",", ":") if is_compact else None,
        ensure_ascii=original.isascii(),
    )
