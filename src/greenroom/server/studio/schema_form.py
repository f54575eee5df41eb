"""The fields for a value that has a JSON Schema, and the value that was typed into them.

They only turn text into values. What cannot be turned stays text, and the operation says why it
does not fit.
"""

import math
import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

import msgspec
from starlette.datastructures import ImmutableMultiDict

from greenroom.core.codec import whole_characters
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.core.message import Json
from greenroom.runtime.record import as_text
from greenroom.spec.yaml.read import read_document

Mode: TypeAlias = Literal["form", "json", "text"]
Typed: TypeAlias = ImmutableMultiDict[str, str]
_NUMBER = re.compile(r"[+-]?(\d{1,300}(\.\d{0,300})?|\.\d{1,300})([eE][+-]?\d{1,3})?", re.ASCII)
_MOST_FIELDS = 60


@dataclass(frozen=True)
class Field:
    name: str
    kind: Literal["string", "number", "integer", "choice"]
    choices: dict[str, str]  # each value as JSON, and its label
    is_list: bool
    is_required: bool
    about: str | None
    default: list[str]  # as it would be typed

    @property
    def key(self) -> str:
        return f"field.{self.name}"

    def value(self, typed: Typed) -> list[Json]:
        """Nothing for a blank field."""
        texts = typed.getlist(self.key)
        if self.is_list and self.kind != "choice":
            texts = [line.strip() for text in texts for line in text.split("\n")]
        values = [self._turned(text) for text in texts if text.strip()]
        if self.is_list:
            return [values] if values or self.is_required else []
        return values[-1:]

    def _turned(self, text: str) -> Json:
        if self.kind == "choice":
            return msgspec.json.decode(text) if text in self.choices else text
        if self.kind == "string" or not _NUMBER.fullmatch(number := text.strip()):
            return text
        if number.lstrip("+-").isdecimal():
            return int(number)
        value = float(number)
        if self.kind == "integer" and value.is_integer():
            return int(value)
        return value if math.isfinite(value) else text


@dataclass(frozen=True)
class SchemaForm:
    schema: Json
    modes: tuple[Mode, ...]  # the ways to give it, the likeliest first
    fields: tuple[Field, ...] = ()
    is_one_value: bool = False  # its only field is the value, and not a key of it

    @property
    def laid_out(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self.schema)).decode()

    @property
    def only_text(self) -> "SchemaForm":
        return SchemaForm(self.schema, ("text",))

    def mode(self, typed: Typed) -> Mode:
        return next((mode for mode in self.modes if mode == typed.get("as")), self.modes[0])

    def value(self, typed: Typed, limits: Limits, noun: str) -> Json:
        """None when nothing was typed."""
        mode = self.mode(typed)
        if mode == "form":
            found = {one.name: value for one in self.fields for value in one.value(typed)}
            return found.get("") if self.is_one_value else found
        text = typed.get(mode, "")
        if not text.strip():
            return None
        return text if mode == "text" else parsed(text, limits, noun)

    def as_typed(self, value: Json) -> list[tuple[str, str]]:
        """The fields that give this value."""
        if self.is_one_value and "json" not in self.modes:
            (field,) = self.fields
            typed = msgspec.json.encode(value).decode() if field.choices else as_text(value)
            return [(field.key, typed)]
        mode: Mode = "text" if isinstance(value, str) and "text" in self.modes else "json"
        return [("as", mode), (mode, as_text(value))]


def form_for(schema: Json, without_one: tuple[Mode, ...]) -> SchemaForm:
    """`without_one` are the modes where there is no schema."""
    if not isinstance(schema, dict):
        return SchemaForm(None, without_one)
    if whole := _field("", schema, is_required=True):
        if whole.kind == "string" and not whole.is_list:
            return SchemaForm(schema, ("text",))
        return SchemaForm(schema, ("form", "json") if whole.is_list else ("form",), (whole,), True)
    properties, required = schema.get("properties") or {}, schema.get("required") or []
    fields = [_field(name, one, is_required=name in required) for name, one in properties.items()]
    flat = tuple(filter(None, fields))
    is_flat = 0 < len(flat) == len(fields) <= _MOST_FIELDS and {*required} <= properties.keys()
    return SchemaForm(schema, ("form", "json"), flat) if is_flat else SchemaForm(schema, ("json",))


def _field(name: str, schema: Json, *, is_required: bool) -> Field | None:
    """None where the schema is not flat."""
    is_list = _type_of(schema) == "array"
    item = schema.get("items") if is_list else schema
    kind = _type_of(item)
    values = item.get("enum") if isinstance(item, dict) else None
    values = values or ([True, False] if kind == "boolean" else [])
    choices = {msgspec.json.encode(value).decode(): _label(value) for value in values}
    if not choices and kind not in ("string", "number", "integer"):
        return None
    default = schema.get("default")
    defaults = [] if default is None else default if isinstance(default, list) else [default]
    return Field(
        name=name,
        kind="choice" if choices else kind,
        choices=choices,
        is_list=is_list,
        is_required=is_required,
        about=schema.get("description") or schema.get("title"),
        default=[
            msgspec.json.encode(one).decode() if choices else as_text(one) for one in defaults
        ],
    )


def _type_of(schema: Json) -> Json:
    """Its one type, apart from null."""
    kind = schema.get("type") if isinstance(schema, dict) else None
    others = [one for one in kind if one != "null"] if isinstance(kind, list) else [kind]
    return others[0] if len(others) == 1 else None


def _label(value: Json) -> str:
    return ("Yes" if value else "No") if isinstance(value, bool) else as_text(value)


def parsed(text: str, limits: Limits, noun: str) -> Json:
    problems: list[Diagnostic] = []
    value = read_document(text, f"{noun}.json", limits, problems).data
    for one in problems:
        line = f" at line {one.place.line}" if one.place and one.place.line else ""
        message = f"the {noun} is not valid JSON{line}: {one.message}"
        raise GreenroomError.of(f"bad-{noun}", message, one.fix)
    return whole_characters(value)
