"""Changes to YAML text that touch only the characters of what changes.

Loading and dumping, even by a round-trip library, indents other parts anew and moves comments.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from greenroom.spec.yaml.emit import inline
from greenroom.spec.yaml.read import yaml_events

_DASH = re.compile(r"^ *- *", re.MULTILINE)


@dataclass
class Span:
    """Where a value stands in the text. A mapping's parts are its keys and values in turn."""

    start: int
    end: int
    event: Any
    parts: list["Span"] = field(default_factory=list)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.event, yaml.MappingStartEvent)

    @property
    def is_list(self) -> bool:
        return isinstance(self.event, yaml.SequenceStartEvent)

    @property
    def in_brackets(self) -> bool:
        return bool(getattr(self.event, "flow_style", False))

    @property
    def text(self) -> str | None:
        return getattr(self.event, "value", None)

    def index_of(self, key: str) -> int | None:
        keys = range(0, len(self.parts), 2)
        return next((index for index in keys if self.parts[index].text == key), None)

    def get(self, key: str) -> "Span | None":
        index = self.index_of(key)
        return None if index is None else self.parts[index + 1]


class Source:
    """Valid YAML whose every line ends in a line feed. Each change returns the new text."""

    def __init__(self, text: str) -> None:
        self.text = text
        events = yaml_events(text)
        self.documents = [
            self._span(event, events) for event in events if isinstance(event, yaml.NodeEvent)
        ]
        self.root = next((span for span in self.documents if span.is_mapping), None)

    def set(self, mapping: Span, key: str, value: Any) -> str:
        """Give a key a value on one line, adding the key last if it is new."""
        index = mapping.index_of(key)
        if index is not None:
            name, old = mapping.parts[index : index + 2]
            if old.start < old.end and "\n" not in self.text[name.end : old.start]:
                return self._replace(old.start, old.end, inline(value))
            return self._replace(name.end, old.end, f": {inline(value)}")
        entry = f"{key}: {inline(value)}"
        if mapping.in_brackets:
            return self.add_in_brackets(mapping, entry)
        return self.add_lines(mapping, [" " * self.column(mapping.parts[0]) + entry])

    def remove(self, mapping: Span, key: str) -> str:
        """Remove a key from a mapping that has others."""
        index = mapping.index_of(key)
        assert index is not None
        name, value = mapping.parts[index : index + 2]
        line_start, line_end = name.start - self.column(name), self._line_end(value.end)
        after = self.text[value.end : line_end].strip()
        if not self.text[line_start : name.start].strip() and after[:1] in ("", "#"):
            return self._replace(line_start, line_end, "")
        if not mapping.in_brackets:  # it shares its line with the item's dash
            if not self.text[line_end : mapping.parts[2].start].strip():
                line_end = mapping.parts[2].start
            else:
                line_end -= 1
            return self._replace(name.start, line_end, "")
        if index + 2 < len(mapping.parts):
            return self._replace(name.start, mapping.parts[index + 2].start, "")
        return self._replace(mapping.parts[index - 1].end, value.end, "")

    def set_items(self, items: Span, names: list[str]) -> str:
        """Rewrite a list of one name to a line. A name that stays keeps its comments."""
        prefix = self.dash_of(items.parts[0])
        first = start = self.text.rfind("\n", 0, items.parts[0].start) + 1
        lines: dict[str | None, str] = {}
        for item in items.parts:
            end = self._line_end(item.end)
            lines[item.text], start = self.text[start:end], end
        kept = (lines.get(name, f"{prefix}{inline(name)}\n") for name in names)
        return self._replace(first, start, "".join(kept))

    def add_in_brackets(self, collection: Span, entry: str) -> str:
        if not collection.parts:
            return self._replace(collection.end - 1, collection.end - 1, entry)
        end = collection.parts[-1].end
        return self._replace(end, end, f", {entry}")

    def add_lines(self, after: Span, lines: list[str], *, past_comments: int | None = None) -> str:
        """Add lines below a value, and below the comments there that are indented so far."""
        at = self._line_end(after.end)
        while past_comments is not None:
            line = self.text[at : self._line_end(at)]
            if not line.startswith(" " * past_comments) or not line.lstrip().startswith("#"):
                break
            at += len(line)
        return self._replace(at, at, "".join(f"{line}\n" for line in lines))

    def clear(self, value: Span) -> str:
        """Leave a key with nothing after it."""
        return self._replace(len(self.text[: value.start].rstrip(" ")), value.end, "")

    def column(self, span: Span) -> int:
        return span.start - self.text.rfind("\n", 0, span.start) - 1

    def is_closed(self, span: Span) -> bool:
        """Whether it has brackets of its own, which the mapping in `[calls: a]` has not."""
        opener = self.text[span.event.end_mark.index - 1]
        return span.in_brackets and opener == ("{" if span.is_mapping else "[")

    def dash_of(self, item: Span) -> str:
        """What stands before an item of a list without brackets, such as `  - `."""
        dash: str = _DASH.findall(self.text, 0, item.start)[-1]
        return dash if dash.endswith(" ") else f"{dash} "

    def _line_end(self, position: int) -> int:
        return self.text.find("\n", position) + 1 or len(self.text)

    def _replace(self, start: int, end: int, new: str) -> str:
        return self.text[:start] + new + self.text[end:]

    def _span(self, event: Any, events: Iterator[Any]) -> Span:
        span = Span(event.start_mark.index, event.end_mark.index, event)
        if isinstance(event, yaml.CollectionStartEvent):
            while not isinstance(part := next(events), yaml.CollectionEndEvent):
                span.parts.append(self._span(part, events))
            ending: Any = part
            span.end = ending.end_mark.index if self.is_closed(span) else span.parts[-1].end
        else:  # a block scalar's mark lies past its last line
            span.end = span.start + len(self.text[span.start : span.end].rstrip())
        return span
