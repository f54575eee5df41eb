"""What is known of a value before it exists: the forms that it may take."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from greenroom.cel.values import Kind, kind_of
from greenroom.core.message import Json

# Of a map's other keys. Where a schema is `silent`, the fields that it lists are taken as all.
Others: TypeAlias = Literal["none", "silent", "any"]
_LARGEST = 2000  # forms in a shape that a flow makes, which can double with each step
_WORDS: dict[Kind, str] = {
    "string": "text",
    "double": "a number",
    "int": "a whole number",
    "bool": "true or false",
    "list": "a list",
    "map": "an object",
    "null": "null",
}


@dataclass(frozen=True)
class Form:
    kind: Kind  # dyn: anything
    why: str | None = None  # of dyn: why nothing is known
    is_written: bool = False  # the flow spells it out, so its choice, fields or entries are exact
    choices: tuple[Json, ...] | None = None
    rules: tuple[tuple[str, Json], ...] = ()  # a schema's bounds and pattern
    fields: "tuple[tuple[str, Shape], ...]" = ()
    required: frozenset[str] = frozenset()
    others: Others = "silent"
    item: "Shape | None" = None  # a list's items, or the values of a map's other keys
    entries: "tuple[Shape, ...]" = ()  # of a written list

    @cached_property
    def by_name(self) -> "dict[str, Shape]":
        return dict(self.fields)

    @property
    def is_open(self) -> bool:
        return self.others == "any" or (self.others == "silent" and not self.fields)


class Shape:
    """One of several forms; with none, there is no such value. Equal when its forms are."""

    def __init__(self, forms: Iterable[Form]) -> None:
        self._forms = tuple(dict.fromkeys(forms))
        self._key: object = frozenset(self._forms)
        self.size: int = sum(map(_size_of, self._forms))

    @property
    def forms(self) -> tuple[Form, ...]:
        return self._forms

    @property
    def present(self) -> tuple[Form, ...]:
        """Without null, unless that is all: a flow may well have ruled null out by then."""
        return tuple(form for form in self.forms if form.kind != "null") or self.forms

    def of_kind(self, *kinds: Kind) -> list[Form]:
        return [form for form in self.forms if form.kind in kinds]

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Shape) and self._key == other._key)

    def __str__(self) -> str:
        kinds = {form.kind for form in self.present}
        kinds -= {"int"} if "double" in kinds else set()
        return " or ".join(words for kind, words in _WORDS.items() if kind in kinds) or "nothing"


class LazyShape(Shape):
    """Worked out when first read, since a schema may be large or circular."""

    def __init__(self, make: Callable[[], Iterable[Form]]) -> None:
        self._make: Callable[[], Iterable[Form]] | None = make
        self._forms, self._key, self.size = (Form("dyn"),), object(), 1

    @property
    def forms(self) -> tuple[Form, ...]:
        if make := self._make:
            self._make = None  # so a schema that is made of itself stands for anything
            self._forms = tuple(dict.fromkeys(make()))
        return self._forms


def _size_of(form: Form) -> int:
    parts = (*(part for _, part in form.fields), *form.entries, *filter(None, [form.item]))
    return 1 + (sum(part.size for part in parts) if form.is_written else _item_size(form))


def _item_size(form: Form) -> int:
    return form.item.size if form.item else 0


def unknown(why: str | None = None) -> Shape:
    return Shape([Form("dyn", why)])


def plain(*kinds: Kind) -> Shape:
    return Shape(map(Form, kinds))


ANY, NEVER, NULL, TEXT, BOOL = unknown(), Shape(()), plain("null"), plain("string"), plain("bool")


def _bounded(forms: Iterable[Form]) -> Shape:
    shape = Shape(forms)
    return shape if shape.size <= _LARGEST else unknown("it is too large a value to follow")


def either(shapes: Iterable[Shape]) -> Shape:
    distinct = list(dict.fromkeys(shapes))
    if len(distinct) == 1:
        return distinct[0]
    return _bounded(form for shape in distinct for form in shape.forms)


def constant(value: Json) -> Shape:
    return Shape([Form(kind_of(value), is_written=True, choices=(value,))])


def record(fields: Mapping[str, Shape]) -> Shape:
    pairs, names = tuple(fields.items()), frozenset(fields)
    return _bounded([Form("map", is_written=True, fields=pairs, required=names, others="none")])


def row(entries: Iterable[Shape]) -> Shape:
    return _bounded([Form("list", is_written=True, entries=tuple(entries))])


def list_of(item: Shape) -> Shape:
    return _bounded([Form("list", item=item)])


def item_of(form: Form) -> Shape:
    """Of a list, or of what nothing is known of."""
    if form.kind == "dyn":
        return Shape([form])
    return either(form.entries) if form.is_written else form.item or ANY
