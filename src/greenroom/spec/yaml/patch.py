"""The fewest edits that make a part of a YAML or JSON text hold other data."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from greenroom.spec.yaml import emit
from greenroom.spec.yaml.layout import Block, Brackets, Edit, indented, line_end
from greenroom.spec.yaml.splice import Source, Span

_SHORT = 60
_REMARK = re.compile(r"[ \t]+#.*")
_MARGIN = re.compile(r"^[ \t]+", re.MULTILINE)


class Traced(list[Any]):
    """A list that knows where each of its items stood before; None for a new one."""

    def __init__(self, items: Sequence[Any], origins: Sequence[int | None]) -> None:
        super().__init__(items)
        self.origins = origins


def fingerprint(value: Any) -> str:
    """Equal for equal data. Unlike `==`, it tells 1 from true, and NaN equals itself."""
    return json.dumps(value, sort_keys=True)


def origins_of(old: Sequence[Any], new: Sequence[Any]) -> list[int | None]:
    """Each new item's place among the old: that of an equal, else its own if that is free."""
    places: dict[str, list[int | None]] = {}
    for index, item in reversed(list(enumerate(old))):
        places.setdefault(fingerprint(item), []).append(index)
    found = [(places.get(fingerprint(item)) or [None]).pop() for item in new]
    free = set(range(len(old))) - set(found)
    return [at if was is None and at in free else was for at, was in enumerate(found)]


class Patch:
    def __init__(self, source: Source, text: str, *, as_json: bool, blocks: bool) -> None:
        """`source` gives the places in `text`. Without `blocks`, a new value takes one line."""
        self.source, self.text = source, text
        self._as_json, self._blocks = as_json, blocks
        source.text = text

    def within(self, span: Span, old: Any, new: Any) -> list[Edit] | None:
        """Edits inside a list or mapping; None when it has to be written anew."""
        if not (span.parts and new) or span.in_brackets != self.source.is_closed(span):
            return None
        if span.is_mapping and isinstance(new, dict):
            return self._mapping(span, old, new)
        if span.is_list and isinstance(new, list):
            return self.items(span, old, new)
        return None

    def items(self, span: Span, old: list[Any], new: list[Any]) -> list[Edit]:
        origins = new.origins if isinstance(new, Traced) else origins_of(old, new)
        layout = self._layout(span)
        order: list[int | str] = []
        inner: dict[int, list[Edit]] = {}
        for item, was in zip(new, origins, strict=True):
            order.append(self._new_item(span, layout, item) if was is None else was)
            if was is not None and item is not old[was] and _differ(old[was], item):
                part = span.parts[was]
                edits = self.within(part, old[was], item)
                inner[was] = edits or [Edit(part.start, part.end, self.one_line(item))]
        return _arranged(layout, len(old), order, inner)

    def one_line(self, value: Any) -> str:
        return (
            json.dumps(value, ensure_ascii=False) if self._as_json else emit.inline(_plain(value))
        )

    def lines(self, value: Any) -> str:
        """A list or mapping of YAML, an entry to a line."""
        if self._blocks:
            return emit.block(_compact(value))
        if isinstance(value, list):
            return emit.block([emit.Inline(item) for item in value])
        return "".join(f"{self.one_line(k)}: {self.one_line(item)}\n" for k, item in value.items())

    def _mapping(self, span: Span, old: dict[str, Any], new: dict[str, Any]) -> list[Edit]:
        keys = [part.text for part in span.parts[::2]]
        places = {key: number for number, key in enumerate(keys)}
        if "<<" in places:  # a key that is left out would be inherited
            new = new | {key: None for key in old if key not in new}
        layout = self._layout(span)
        inner: dict[int, list[Edit]] = {}
        added: dict[int, list[str]] = {}  # by the entry that they follow
        last = -1
        for key, value in new.items():
            last = places.get(key, last)
            if key in old and not _differ(old[key], value):
                continue
            if key in places:
                name, written = span.parts[2 * last : 2 * last + 2]
                edits = self.within(written, old[key], value)
                inner[last] = edits or [self._value(layout, name, written, value)]
            elif isinstance(layout, Block):
                added.setdefault(last, []).append(self.lines({key: value}))
            else:
                entry = f"{self.one_line(key)}: {self._in_brackets(layout, value)}"
                added.setdefault(last, []).append(entry)
        order: list[int | str] = [*added.get(-1, ())]
        for number, name_text in enumerate(keys):
            order += [number] if name_text in new or name_text == "<<" else []
            order += added.get(number, ())
        return _arranged(layout, len(keys), order, inner)

    def _value(self, layout: Block | Brackets, name: Span, old: Span, value: Any) -> Edit:
        if isinstance(layout, Brackets):
            if old.start == old.end:
                return Edit(name.end, old.end, f": {self.one_line(value)}")
            return Edit(old.start, old.end, self._in_brackets(layout, value))
        end = line_end(self.text, old.end)
        key_line_end = line_end(self.text, name.end)
        # The comment on the key's line stays there, however many lines the value has.
        is_block = getattr(old.event, "style", None) in ("|", ">")
        opens_below = is_block or old.start >= key_line_end
        remark = _REMARK.search(
            self.text, *((name.end, key_line_end) if opens_below else (old.end, end))
        )
        stays_short = old.in_brackets and old.parts
        written = f"k: {self.one_line(value)}\n" if stays_short else self.lines({"k": value})
        first, _, rest = written.removeprefix("k").partition("\n")
        below = indented(rest, self.source.column(name))
        return Edit(name.end, end, f"{first}{remark[0] if remark else ''}\n{below}")

    def _new_item(self, span: Span, layout: Block | Brackets, item: Any) -> str:
        if isinstance(layout, Block):
            like = span.parts[-1]
            return self.lines([emit.Inline(item) if like.in_brackets else item])
        like = span.parts[-1]
        is_tall = "\n" in self.text[like.start : like.end]
        return self._in_brackets(layout, item) if is_tall else self.one_line(item)

    def _in_brackets(self, layout: Brackets, value: Any) -> str:
        step = _MARGIN.search(self.text) if self._as_json and layout.margin else None
        if step is None or layout.margin is None:
            return self.one_line(value)
        tall = json.dumps(value, indent=step[0], ensure_ascii=False)
        return tall.replace("\n", "\n" + step[0][0] * layout.margin)

    def _layout(self, span: Span) -> Block | Brackets:
        return (Brackets if span.in_brackets else Block)(self.source, span)


def _differ(old: Any, new: Any) -> bool:
    return fingerprint(old) != fingerprint(new)


def _arranged(
    layout: Block | Brackets, before: int, order: list[int | str], inner: Mapping[int, list[Edit]]
) -> list[Edit]:
    if order == list(range(before)):
        return [edit for edits in inner.values() for edit in edits]
    return [layout.arranged(order, inner)]


def _plain(value: Any) -> Any:
    """Without `Traced`, which YAML has no way to write."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return list(value) if isinstance(value, Traced) else value


def _compact(value: Any, *, under_key: bool = False) -> Any:
    """With each short mapping under a key on that key's line, as people write `with`."""
    if isinstance(value, list):
        return [_compact(item) for item in value]
    if not isinstance(value, dict):
        return value
    if under_key and len(emit.inline(value)) <= _SHORT:
        return emit.Inline(value)
    return {key: _compact(item, under_key=True) for key, item in value.items()}
