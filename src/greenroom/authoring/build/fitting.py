"""Whether a value of one shape can fit another. It lets pass all that might."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from greenroom.authoring.build.naming import dotted, listing, nearest, offer, quoted
from greenroom.authoring.build.shapes import ANY, Form, Shape, item_of
from greenroom.cel.comparing import equal
from greenroom.cel.values import NUMBERS
from greenroom.core.message import Json
from greenroom.spec.base import KeyPath
from greenroom.spec.json_schema import misfits

_MOST_VISITS = 50_000
_DEEPEST = 24
_BOUNDS = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "exclusiveMinimum": "above {}",
    "exclusiveMaximum": "below {}",
    "minLength": "at least {} characters long",
    "maxLength": "at most {} characters long",
    "pattern": "text that matches {}",
    "minItems": "a list of at least {}",
    "maxItems": "a list of at most {}",
}


class Misfit(NamedTuple):
    kind: Literal["missing-field", "unknown-field", "wrong-type", "wrong-value"]
    path: KeyPath
    message: str
    fix: str | None = None


class Fitting:
    """One value against what `taker` takes. With `lists_all`, a written field that the schema does
    not list is a mistake; otherwise only where the schema forbids it, or it looks like a slip."""

    def __init__(self, given: Shape, wanted: Shape, taker: str, *, lists_all: bool) -> None:
        self._taker, self._lists_all = taker, lists_all
        self._visits = 0
        self._above: set[tuple[int, int]] = set()
        self.unknown: dict[str, KeyPath] = {}  # why a part could not be judged, and the first such
        self.misfits = self._of(given, wanted, ())

    def _of(self, given: Shape, wanted: Shape, path: KeyPath) -> list[Misfit]:
        pair = (id(given), id(wanted))
        if pair in self._above or not given.forms or wanted.of_kind("dyn"):
            return []
        self._visits += 1
        unknown = [form.why or "its type is not known" for form in given.of_kind("dyn")]
        if self._visits > _MOST_VISITS or len(path) > _DEEPEST:
            unknown = ["it is too large a value to follow"]
        if unknown:
            self.unknown.setdefault(unknown[0], path)
            return []
        self._above.add(pair)
        tries = [
            list(self._of_forms(form, other, wanted, path))
            for form in given.present
            for other in wanted.forms
            if _same_kind(form, other)
        ]
        self._above.remove(pair)
        if tries:
            return min(tries, key=_distance)
        message = f"{self._named(path)} must be {wanted}, and is {given}"
        return [Misfit("wrong-type", path, message, _conversion(given, wanted))]

    def _of_forms(self, given: Form, wanted: Form, whole: Shape, path: KeyPath) -> Iterator[Misfit]:
        if given.kind == "map":
            yield from self._of_maps(given, wanted, whole, path)
        elif given.kind == "list" and given.is_written:
            yield from self._out_of_bounds([None] * len(given.entries), wanted, path)
            for index, entry in enumerate(given.entries):
                yield from self._of(entry, wanted.item or ANY, (*path, index))
        elif given.kind == "list":
            yield from self._of(item_of(given), wanted.item or ANY, (*path, 0))
        elif given.choices:
            yield from self._of_choices(given, wanted, whole, path)

    def _of_choices(
        self, given: Form, wanted: Form, whole: Shape, path: KeyPath
    ) -> Iterator[Misfit]:
        own = given.choices or ()
        if wanted.choices and not any(equal(a, b) for a in own for b in wanted.choices):
            every = dict.fromkeys(one for form in whole.forms for one in form.choices or ())
            texts = [one for one in every if isinstance(one, str)]
            fix = nearest(str(own[0]), texts) or f"give one of {listing([*map(quoted, every)])}"
            message = f"{self._named(path)} cannot be {' or '.join(map(quoted, own[:3]))}"
            yield Misfit("wrong-value", path, message, fix)
        elif given.is_written:
            yield from self._out_of_bounds(own[0], wanted, path)

    def _out_of_bounds(self, value: Json, wanted: Form, path: KeyPath) -> Iterator[Misfit]:
        for rule, bound in wanted.rules:
            found = misfits(value, {rule: bound}, "it")
            if found and found[0].startswith("it:"):  # and not that the schema is at fault
                message = f"{self._named(path)} must be {_BOUNDS[rule].format(bound)}"
                yield Misfit("wrong-value", path, message)
                return

    def _of_maps(self, given: Form, wanted: Form, whole: Shape, path: KeyPath) -> Iterator[Misfit]:
        owner = self._named(path)
        # Under `anyOf`, an object may have the fields of several choices.
        listed = {name for form in whole.forms for name in (*form.by_name, *form.required)}
        free = [name for name in wanted.by_name if name not in given.by_name]
        mended = set()
        for name, shape in given.fields:
            if name not in given.required:
                continue
            if name in wanted.by_name or (wanted.is_open and wanted.item):
                inner = wanted.by_name.get(name) or wanted.item or ANY
                yield from self._of(shape, inner, (*path, name))
                continue
            near = nearest(name, free)
            is_slip = given.is_written and name not in listed and (self._lists_all or bool(near))
            if wanted.others == "none" or (is_slip and not wanted.is_open):
                mended.add(near)
                fix = near or offer(name, free, "it also takes") or "take it out"
                yield Misfit("unknown-field", (*path, name), f"{owner} has no field {name!r}", fix)
        for name in sorted(wanted.required - given.required - given.by_name.keys()):
            if given.is_open:
                self.unknown.setdefault(given.why or "its fields are not known", path)
            elif nearest(name, [name]) not in mended:  # a misspelt field is one mistake
                message = f"{owner} needs the field {name!r}"
                yield Misfit("missing-field", (*path, name), message, "add it")

    def _named(self, path: KeyPath) -> str:
        return f"{dotted(path)!r} of {self._taker}" if path else self._taker


def _distance(found: list[Misfit]) -> tuple[int, int]:
    """Among a `oneOf`, a wrong choice is mostly a tag that says that another form was meant."""
    return sum(one.kind == "wrong-value" for one in found), len(found)


def _same_kind(given: Form, wanted: Form) -> bool:
    """JSON Schema takes 2.0 as a whole number."""
    if given.kind == "double" and wanted.kind == "int" and given.is_written:
        return all(float(one).is_integer() for one in given.choices or ())
    return given.kind == wanted.kind or {given.kind, wanted.kind} <= NUMBERS


def _conversion(given: Shape, wanted: Shape) -> str | None:
    first = given.present[0]
    if first.kind == "null":
        return "give it a value, or leave it out"
    if wanted.of_kind("string") and first.kind in (*NUMBERS, "bool"):
        return "put it in quotes" if first.is_written else "convert it with string()"
    if first.kind == "string" and wanted.of_kind("int", "double") and not first.is_written:
        return f"convert it with {'double' if wanted.of_kind('double') else 'int'}()"
    return "put it in a list" if wanted.of_kind("list") else None
