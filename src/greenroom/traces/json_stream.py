"""Splits JSON of any size into records: JSON Lines, an array, or documents one after another.

Each record is decoded by the standard library from a sliding window. Unlike an event parser,
this can name a broken record's line and go on with the next record.
"""

import re
from collections.abc import Callable, Generator, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from msgspec import Struct

from greenroom.core.limits import MB, Limits
from greenroom.core.message import Json
from greenroom.traces.items import Skip
from greenroom.traces.json_cursor import (
    BrokenError,
    Cursor,
    CutOffError,
    TooLongError,
    too_deep,
    too_long,
)
from greenroom.traces.json_recovery import is_one_of_lines, skip_document, skip_element, skip_line

__all__ = ["WINDOW", "Document", "Envelopes", "JsonStream", "too_deep", "too_long"]

WINDOW = 2 * MB  # a longer document is yielded in pieces, if it has an envelope to split
# The keys of the arrays by which a large object may be split, each with those of its items.
Envelopes: TypeAlias = Mapping[str, "Envelopes"]
_ARRAY_OPENING = re.compile(r'(\[\s*)(?:\{\s*"(\w+))?')
# Unlike a line of a log, such as `[INFO] started` or `[2026-03-01] started`.
_ARRAY_OF_RECORDS = re.compile(r'\[(?:\r?\n|\s*(?:[\[\]{"]|null|[\w.-]+\s*,\s*\{|\Z))')
_REMARKS = ("// ", "# ", "```")
_LINE_CUT_OFF = "it is not valid JSON (its line ends in the middle of it: it is cut off)"


class Document(Struct, gc=False):
    value: Json
    where: str
    is_piece: bool = False  # a large document's envelope around one of its items


class _Level(NamedTuple):
    """Where in a document a value lies."""

    trail: str  # empty outside any envelope
    envelopes: Envelopes
    wrap: Callable[[Json], Json]  # puts the envelopes around it

    def within(self, header: dict[str, Json], key: str) -> "_Level":
        trail = f"{self.trail}.{key}" if self.trail else key
        return _Level(trail, self.envelopes[key], lambda item: self.wrap({**header, key: [item]}))


class _LostError(Exception):
    """A document ends early, and that was reported; the position is at the next one."""


class JsonStream:
    """`is_message` tells an array that is one conversation from an array of records.
    `is_record` finds the next record where broken brackets do not."""

    def __init__(
        self,
        read: Callable[[int], str],
        limits: Limits,
        envelopes: Envelopes,
        is_message: Callable[[Json], bool],
        is_record: Callable[[Json], bool],
    ) -> None:
        self._cursor = Cursor(read, limits)
        self._limits = limits
        self._top = _Level("", envelopes, lambda value: value)
        self._is_message = is_message
        self._is_record = is_record

    def __iter__(self) -> Iterator[Document | Skip]:
        cursor = self._cursor
        while first := cursor.peek():
            where = f"line {cursor.line}"
            indent = cursor.indent() or ""
            try:
                if first == ",":
                    cursor.at += 1
                elif first == "{" or (first == "[" and self._starts_conversation()):
                    yield from self._document(where)
                elif _ARRAY_OF_RECORDS.match(cursor.text, cursor.at):
                    yield from self._elements(self._top)
                else:
                    cursor.hold(40)
                    start = cursor.text[cursor.at : cursor.at + 40].splitlines()[0]
                    if not start.startswith(_REMARKS):
                        yield Skip(where, f"it is not a JSON object: it starts with {start!r}")
                    skip_line(cursor)
            except BrokenError as error:
                yield Skip(where, str(error))
                skip_document(cursor, indent)
            except _LostError:
                continue

    def _document(self, where: str) -> Iterator[Document | Skip]:
        cursor = self._cursor
        try:
            yield Document(cursor.take_line(WINDOW), where)
        except BrokenError as error:
            if not isinstance(error, TooLongError) and is_one_of_lines(cursor):
                skip_line(cursor)  # all of it: a part could be half of a job
                is_unfinished = isinstance(error, CutOffError) and cursor.peek()
                yield Skip(where, _LINE_CUT_OFF if is_unfinished else str(error))
            elif cursor.peek() == "{":
                yield from self._pieces(where, self._top)
            else:
                yield Document(cursor.take(self._limits.record_bytes), where)

    def _starts_conversation(self) -> bool:
        cursor = self._cursor
        cursor.hold(1024)
        opening = _ARRAY_OPENING.match(cursor.text, cursor.at)
        assert opening is not None
        try:
            return self._is_message(cursor.look(WINDOW, ahead=len(opening[1]))[0])
        except BrokenError:
            return self._is_message({opening[2]: None})  # its first key is all there is to go by

    def _at_record(self) -> bool:
        try:
            return self._is_record(self._cursor.look(WINDOW)[0])
        except BrokenError:
            return False

    def _pieces(self, where: str, level: _Level) -> Iterator[Document | Skip]:
        """An object's envelope items one by one, each with the keys that came before them."""
        cursor = self._cursor
        header: dict[str, Json] = {}
        last_allowed = cursor.offset + self._limits.record_bytes
        split: tuple[str, int] | None = None  # the last array's key, and how many came before it
        cursor.at += 1
        while (first := cursor.peek()) != "}":
            if first == ",":
                cursor.at += 1
                continue
            key = cursor.take(WINDOW) if first == '"' else None
            if key is None or cursor.peek() != ":":
                yield from self._end_if_cut_off(where)
                raise cursor.syntax_error("a key and ':' were expected", cursor.at)
            cursor.at += 1
            yield from self._end_if_cut_off(where)
            if key in level.envelopes and cursor.peek() == "[" and self._splits(level, header, key):
                split = key, len(header)
                start = cursor.offset
                yield from self._elements(level.within(header, key))
                last_allowed += cursor.offset - start
            else:
                header[key] = cursor.take(last_allowed - cursor.offset)
        if cursor.offset >= last_allowed:
            raise TooLongError(too_long(self._limits))
        cursor.at += 1
        if split is None:
            yield Document(level.wrap(header), where, is_piece=bool(level.trail))
        elif len(header) > split[1] and not level.trail:  # such as scores, after the spans
            yield Document({**header, split[0]: []}, where, is_piece=True)

    def _splits(self, level: _Level, header: dict[str, Json], key: str) -> bool:
        """Not at a key such as `data` that is only a field of one large record."""
        if level.trail or level.envelopes[key]:
            return True
        cursor = self._cursor
        cursor.hold(1024)
        opening = _ARRAY_OPENING.match(cursor.text, cursor.at)
        assert opening is not None
        try:
            item = cursor.look(WINDOW, ahead=len(opening[1]))[0]
        except BrokenError:
            return not self._is_record(header)
        return not self._is_record(header) and self._is_record({**header, key: [item]})

    def _end_if_cut_off(self, where: str) -> Iterator[Skip]:
        first = self._cursor.peek()
        if not first or (first == "{" and self._cursor.indent() == ""):
            yield Skip(where, _LINE_CUT_OFF if first else str(CutOffError()))
            raise _LostError

    def _elements(self, level: _Level) -> Iterator[Document | Skip]:
        cursor = self._cursor
        cursor.at += 1
        index = 0
        follows_comma = True
        line_before = cursor.line
        while (first := cursor.peek()) != "]":
            if first == ",":
                cursor.at += 1
                follows_comma = True
                continue
            item = f"{level.trail}[{index}]" if level.trail else f"record {index + 1}"
            where = f"line {cursor.line}, {item}"
            if not first:
                yield Skip(where, "the file ends before its closing ']': it is cut off")
                raise _LostError
            if level.trail and not follows_comma:
                yield from self._end_if_cut_off(f"line {line_before}, {item}")
            index += 1
            follows_comma = yield from self._element(
                where, _Level(item, level.envelopes, level.wrap) if level.trail else level
            )
            line_before = cursor.line
        cursor.at += 1

    def _element(self, where: str, level: _Level) -> Generator[Document | Skip, None, bool]:
        """Returns whether it was broken, and so skipped up to the next element."""
        cursor = self._cursor
        indent = cursor.indent()
        inside = False
        try:
            try:
                yield Document(level.wrap(cursor.take(WINDOW)), where, is_piece=bool(level.trail))
            except BrokenError as error:
                has_sound_items = bool(level.trail and level.envelopes)
                if not (has_sound_items or isinstance(error, TooLongError | CutOffError)):
                    raise
                inside = cursor.peek() == "{"
                if inside:
                    yield from self._pieces(where, level)
                else:
                    value = cursor.take(self._limits.record_bytes)
                    yield Document(level.wrap(value), where, is_piece=bool(level.trail))
        except BrokenError as error:
            at_record = None if level.trail else self._at_record
            goes_on = skip_element(cursor, indent, inside=inside, at_record=at_record)
            is_plain = goes_on or not level.trail or isinstance(error, CutOffError)
            rest = "" if is_plain else "; the rest of its document is skipped with it"
            yield Skip(where, f"{error}{rest}")
            if not goes_on:
                raise _LostError from None
            return True
        return False
