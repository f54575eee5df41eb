"""A parser's events to documents, within the limits.

PyYAML's own composer follows YAML 1.1, drops repeated keys in silence and is several times slower.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from yaml.events import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from greenroom.core.diagnostic import Diagnostic, Place, did_you_mean
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits, setting, size
from greenroom.spec.yaml.document import Document, Outline
from greenroom.spec.yaml.scalars import Scalar, resolve

_CORE = "tag:yaml.org,2002:"
_TAGGED_TYPES = {"int": int, "float": float, "bool": bool, "null": type(None)}
_QUOTE = "if it is text, put it in quotes"


def too_large(at: Place, limits: Limits, when: str = "") -> GreenroomError:
    message = f"the file is larger than {size(limits.authored_bytes)}{when}"
    return GreenroomError.of(
        "too-large", message, f"split it, or raise {setting('authored_bytes')}", at
    )


def too_deep(at: Place, limits: Limits) -> GreenroomError:
    message = f"lists and mappings are nested more than {limits.nesting} deep"
    return GreenroomError.of(
        "too-deep", message, f"flatten them, or raise {setting('nesting')}", at
    )


class _Anchored(NamedTuple):
    value: Any
    inside: Any
    size: int
    height: int


@dataclass(slots=True)
class _Open:
    """A list or mapping whose end has not come yet."""

    value: Any
    parts: dict[str | int, Outline]
    start: Any  # its first event
    size_before: int
    wants_key: bool
    height: int = 1
    key: str | None = None  # None in a list
    key_line: int = 0
    merging: bool = False  # the key is an unquoted `<<`
    merges: tuple[tuple[Any, Any], ...] = ()


class Composer:
    """Composes one file. A problem that reading can get past is added to `problems`."""

    def __init__(self, file: str, file_size: int, limits: Limits) -> None:
        self.problems: list[Diagnostic] = []
        self._file = file
        self._limits = limits
        self._size = file_size  # with the aliases met so far expanded
        self._anchors: dict[str, _Anchored] = {}
        self._root = _Open([], {}, None, 0, wants_key=False)  # a list of the documents
        self._open = [self._root]

    def compose(self, events: Iterable[Any]) -> list[Document]:
        """The documents that are not empty."""
        for event in events:
            kind = type(event)
            if kind is ScalarEvent:
                self._scalar(event)
            elif kind is MappingStartEvent:
                self._start(event, {}, "map")
            elif kind is SequenceStartEvent:
                self._start(event, [], "seq")
            elif kind is MappingEndEvent or kind is SequenceEndEvent:
                self._end(event)
            elif kind is AliasEvent:
                self._alias(event)
        return [
            Document(self._file, data, self._root.parts[index])
            for index, data in enumerate(self._root.value)
            if data is not None
        ]

    def _scalar(self, event: Any) -> None:
        text = event.value
        value: Scalar
        if event.tag is not None:
            value = self._tagged(event)
        else:
            value = text if event.style else resolve(text)
        if event.anchor is not None:
            self._anchors[event.anchor] = _Anchored(value, text, len(text.encode()), 0)
        self._add(value, text, event)

    def _tagged(self, event: Any) -> Scalar:
        text: str = event.value
        name = event.tag.removeprefix(_CORE)
        if name == "str":  # not a bare `!`, which would drop the negation from `! ready`
            return text
        value = resolve(text)
        if name == "float" and type(value) is int:
            return float(str(value))
        if type(value) is not _TAGGED_TYPES.get(name):
            self._refuse_tag(event)
        return value

    def _refuse_tag(self, event: Any) -> None:
        message = f"the tag {event.tag.replace(_CORE, '!!')!r} cannot be used here"
        fix = "remove it, or put text that starts with '!' in quotes"
        self.problems.append(Diagnostic("syntax", message, self._place(event), fix))

    def _start(self, event: Any, value: Any, tag: str) -> None:
        if len(self._open) > self._limits.nesting:
            raise too_deep(self._place(event), self._limits)
        if event.tag is not None and event.tag not in ("!", _CORE + tag):
            self._refuse_tag(event)
        self._open.append(_Open(value, {}, event, self._size, wants_key=tag == "map"))

    def _end(self, event: Any) -> None:
        done = self._open.pop()
        for mapping, parts in done.merges:
            for key, value in mapping.items():
                done.value.setdefault(key, value)
                done.parts.setdefault(key, parts[key])
        if done.start.anchor is not None:
            length = event.end_mark.index - done.start.start_mark.index
            expanded = length + self._size - done.size_before
            anchored = _Anchored(done.value, done.parts, expanded, done.height)
            self._anchors[done.start.anchor] = anchored
        around = self._open[-1]
        around.height = max(around.height, done.height + 1)
        self._add(done.value, done.parts, done.start)

    def _alias(self, event: Any) -> None:
        anchored = self._anchors.get(event.anchor)
        if anchored is None:
            message = f"the alias *{event.anchor} has no complete &{event.anchor} before it"
            fix = did_you_mean(event.anchor, self._anchors) or _QUOTE
            raise GreenroomError.of("syntax", message, fix, self._place(event))
        self._size += anchored.size
        if self._size > self._limits.authored_bytes:
            raise too_large(self._place(event), self._limits, " once its aliases are expanded")
        if len(self._open) - 1 + anchored.height > self._limits.nesting:
            raise too_deep(self._place(event), self._limits)
        around = self._open[-1]
        around.height = max(around.height, anchored.height + 1)
        self._add(anchored.value, anchored.inside, event)

    def _add(self, value: Any, inside: Any, event: Any) -> None:
        around = self._open[-1]
        if around.wants_key:
            if type(inside) is not str:
                message = "a list or mapping stands where a key should"
                raise GreenroomError.of("syntax", message, _QUOTE, self._place(event))
            around.key = inside
            around.key_line = event.start_mark.line + 1
            around.merging = inside == "<<" and not getattr(event, "style", None)
            around.wants_key = False
        elif around.key is None:
            around.parts[len(around.value)] = (event.start_mark.line + 1, inside)
            around.value.append(value)
        else:
            around.wants_key = True
            if around.merging:
                around.merges += self._merged(value, inside, around.key_line)
            elif around.key in around.parts:
                self._refuse_repeat(around.key, around.parts[around.key][0], around.key_line)
            else:
                around.parts[around.key] = (around.key_line, inside)
                around.value[around.key] = value

    def _merged(self, value: Any, inside: Any, line: int) -> tuple[tuple[Any, Any], ...]:
        """The mappings that a `<<` key names, each with its parts."""
        if isinstance(value, dict):
            return ((value, inside),)
        if isinstance(value, list) and all(isinstance(item, dict) for item in value):
            return tuple((item, inside[index][1]) for index, item in enumerate(value))
        message = "'<<' merges only a mapping or a list of mappings"
        fix = "name one by its alias, as in `<<: *defaults`"
        self.problems.append(Diagnostic("syntax", message, Place(self._file, line), fix))
        return ()

    def _refuse_repeat(self, key: str, first_line: int, line: int) -> None:
        message = f"the key {key!r} is repeated (first on line {first_line})"
        place = Place(self._file, line)
        self.problems.append(Diagnostic("repeated-key", message, place, "keep one of them"))

    def _place(self, event: Any) -> Place:
        return Place(self._file, event.start_mark.line + 1)
