"""Splits JSON of any size into records: JSON Lines, an array, or documents one after another.

Each record is decoded by the standard library from a sliding window. Unlike an event parser,
this can name a broken record's line and go on with the next record.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator

from msgspec import Struct

from greenroom.core.limits import MB, Limits, setting, size
from greenroom.core.message import Json
from greenroom.traces.items import Skip

WINDOW = 2 * MB  # a longer document is yielded in pieces, if it has an envelope to split
_CHUNK = MB // 4
_decode = json.JSONDecoder().raw_decode
_BLANK = re.compile(r"[ \t\r\n\ufeff\x1a\x1e\0]*")  # with the marks that joined files leave
_BRACKET_OR_QUOTE = re.compile(r'["\[\]{}]')
_STRING_BODY = re.compile(r'(?:[^"\\]++|\\.)*+', re.DOTALL)
_ARRAY_OF_RECORDS = re.compile(r"\[\s*(?:[\[\]{]|null|\Z)")
_STRAY_TEXT = re.compile(r'(?:[^"\[\]{,]|"(?:[^"\\\n]|\\.)*+"?)*+')


class Document(Struct, gc=False):
    value: Json
    where: str
    is_piece: bool = False  # a large document's envelope around one of its items


class _BrokenError(Exception):
    """The value at the position cannot be decoded; the position has not moved."""


class _TooLongError(_BrokenError):
    pass


class _BrokenLineError(_BrokenError):
    pass


class JsonStream:
    """`envelopes` are the keys of arrays by which a large object may be split. `is_message`
    tells an array that is one conversation from an array of records."""

    def __init__(
        self,
        read: Callable[[int], str],
        limits: Limits,
        envelopes: Collection[str],
        is_message: Callable[[Json], bool],
    ) -> None:
        self._read = read
        self._limits = limits
        self._envelopes = envelopes
        self._is_message = is_message
        self._text = ""
        self._at = 0
        self._ended = False
        self._line = 1
        self._line_counted_to = 0
        self._last_length = 0
        self._was_cut_off = False

    def __iter__(self) -> Iterator[Document | Skip]:
        while first := self._peek():
            where = f"line {self._line_at(self._at)}"
            try:
                if first == ",":
                    self._at += 1
                elif first == "{" or (first == "[" and self._starts_conversation()):
                    yield from self._document(where)
                elif _ARRAY_OF_RECORDS.match(self._text, self._at):
                    yield from self._elements("", lambda value: value)
                else:
                    start = self._text[self._at : self._at + 40].splitlines()[0]
                    raise _BrokenLineError(f"it is not a JSON object: it starts with {start!r}")
            except _BrokenError as error:
                yield Skip(where, str(error))
                self._skip_to("\n" if isinstance(error, _BrokenLineError) else "\n{")

    def _document(self, where: str) -> Iterator[Document | Skip]:
        try:
            yield Document(self._value(WINDOW), where)
        except _BrokenError as error:
            if not isinstance(error, _TooLongError) and self._is_one_of_lines():
                raise _BrokenLineError(str(error)) from None
            if self._peek() == "{":
                yield from self._pieces(where, "", lambda value: value)
            else:
                yield Document(self._value(self._limits.record_bytes), where)

    def _is_one_of_lines(self) -> bool:
        """Part of a broken line is not salvaged, as that could leave half of a job."""
        opens_alone = self._text.startswith(("\n", "\r\n"), self._at + 1)
        return not opens_alone and (self._line > 1 or self._text.find("\n{", self._at) >= 0)

    def _starts_conversation(self) -> bool:
        if len(self._text) - self._at < _CHUNK // 2:
            self._more(_CHUNK)
        start = _BLANK.match(self._text, self._at + 1)
        assert start is not None
        try:
            return self._is_message(_decode(self._text, start.end())[0])
        except (ValueError, RecursionError):
            return False

    def _pieces(
        self, where: str, trail: str, wrap: Callable[[Json], Json]
    ) -> Iterator[Document | Skip]:
        """An object's envelope items one by one, each with the keys that came before them."""
        header: dict[str, Json] = {}
        room = self._limits.record_bytes
        was_split = False
        self._at += 1
        while (first := self._peek()) != "}":
            if first == ",":
                self._at += 1
                continue
            key = self._value(WINDOW)
            if type(key) is not str or self._peek() != ":":
                raise _BrokenError(self._syntax("a key and ':' were expected", self._at))
            self._at += 1
            if key in self._envelopes and self._peek() == "[":
                was_split = True
                yield from self._elements(f"{trail}{key}", _inside(wrap, header, key))
            else:
                header[key] = self._value(room)
                room -= self._last_length
        self._at += 1
        if not was_split:
            yield Document(wrap(header), where, is_piece=bool(trail))

    def _elements(self, trail: str, wrap: Callable[[Json], Json]) -> Iterator[Document | Skip]:
        self._at += 1
        index = 0
        while (first := self._peek()) != "]":
            if first == ",":
                self._at += 1
                continue
            if not first:
                raise _BrokenError("the file ends before its closing ']': it is cut off")
            item = f"{trail}[{index}]" if trail else f"record {index + 1}"
            where = f"line {self._line_at(self._at)}, {item}"
            index += 1
            try:
                yield from self._element(where, item if trail else "", wrap)
            except _BrokenError as error:
                yield Skip(where, str(error))
                if not self._peek():
                    return
        self._at += 1

    def _element(
        self, where: str, trail: str, wrap: Callable[[Json], Json]
    ) -> Iterator[Document | Skip]:
        indent = self._indent()
        try:
            value = self._value(WINDOW)
        except _BrokenError as error:
            can_split = self._peek() == "{" and (
                isinstance(error, _TooLongError) or self._was_cut_off
            )
            if not can_split:
                self._skip_element(indent, depth=0)
                raise
        else:
            yield Document(wrap(value), where, is_piece=bool(trail))
            return
        try:
            yield from self._pieces(where, f"{trail}." if trail else "", wrap)
        except _BrokenError:
            self._skip_element(indent, depth=1)
            raise

    def _indent(self) -> str | None:
        """The blanks before the position, if nothing else stands before it on its line."""
        before = self._text[max(0, self._at - 80) : self._at]
        _, newline, indent = before.rpartition("\n")
        return indent if newline and not indent.strip() else None

    def _skip_element(self, indent: str | None, depth: int) -> None:
        """Layout shows where the next element starts even when brackets do not balance."""
        if depth == 0 and self._peek() not in "[{":
            stray = _STRAY_TEXT.match(self._text, self._at)
            assert stray is not None
            self._at = stray.end()
        elif indent is None:
            self._skip_brackets(depth)
        else:
            self._skip_to(f"\n{indent}{{", closing=len(indent))

    def _skip_to(self, opening: str, closing: int = 0) -> None:
        """Moves to the next `opening`, or to a ']' that is indented by less than `closing`."""
        ends = rf"|\n[ \t]{{0,{closing - 1}}}\]" if closing else ""
        pattern = re.compile(re.escape(opening) + ends)
        while not (found := pattern.search(self._text, self._at)):
            self._at = max(self._at, len(self._text) - len(opening))
            if not self._more(_CHUNK):
                self._at = len(self._text)
                return
        self._at = found.end() - 1

    def _skip_brackets(self, depth: int) -> None:
        while True:
            found = _BRACKET_OR_QUOTE.search(self._text, self._at)
            self._at = found.end() if found else len(self._text)
            if found is None:
                if not self._more(_CHUNK):
                    return
                continue
            if found[0] == '"':
                self._skip_string()
            else:
                depth += 1 if found[0] in "[{" else -1
            if depth <= 0:
                return

    def _skip_string(self) -> None:
        while True:
            body = _STRING_BODY.match(self._text, self._at)
            assert body is not None
            self._at = body.end()
            if self._text.startswith('"', self._at):
                self._at += 1
                return
            if not self._more(_CHUNK):
                self._at = len(self._text)
                return

    def _value(self, longest: int) -> Json:
        self._peek()
        self._was_cut_off = False
        longest = min(longest, self._limits.record_bytes)
        while True:
            held = len(self._text) - self._at
            try:
                value, end = _decode(self._text, self._at)
            except json.JSONDecodeError as error:
                ran_out = error.msg.startswith("Unterminated") or error.pos >= len(self._text) - 16
                if not ran_out:
                    raise _BrokenError(self._syntax(error.msg, error.pos)) from None
                if self._ended:
                    raise self._at_end(error) from None
            except RecursionError:
                raise _BrokenError(too_deep(self._limits)) from None
            except ValueError:
                raise _BrokenError("it holds a number with thousands of digits") from None
            else:
                if end - self._at > longest:
                    raise _TooLongError(too_long(self._limits))
                if end < len(self._text) or self._ended:
                    self._last_length, self._at = end - self._at, end
                    return value
            if held > longest:
                raise _TooLongError(too_long(self._limits))
            self._more(max(_CHUNK, held))

    def _at_end(self, error: json.JSONDecodeError) -> _BrokenError:
        if error.msg.startswith("Unterminated") or not self._text[error.pos :].strip():
            self._was_cut_off = True
            return _BrokenError("the file ends in the middle of it: it is cut off")
        return _BrokenError(self._syntax(error.msg, error.pos))

    def _syntax(self, problem: str, position: int) -> str:
        line = self._line_at(self._at) + self._text.count("\n", self._at, position)
        problem = problem.removesuffix(" at")
        near = self._text[position : position + 20].partition("\n")[0]
        place = f"line {line}, at {near!r}" if near.strip() else f"the end of line {line}"
        return f"it is not valid JSON ({problem[0].lower()}{problem[1:]}: {place})"

    def _peek(self) -> str:
        """The next character that is not blank, or nothing at the end."""
        while True:
            blank = _BLANK.match(self._text, self._at)
            assert blank is not None
            self._at = blank.end()
            if self._at < len(self._text):
                return self._text[self._at]
            if not self._more(_CHUNK):
                return ""

    def _more(self, length: int) -> bool:
        chunk = "" if self._ended else self._read(length)
        if not chunk:
            self._ended = True
            return False
        self._line_at(self._at)
        kept = min(self._at, 80)  # for `_indent`
        self._text = self._text[self._at - kept :] + chunk
        self._at = self._line_counted_to = kept
        return True

    def _line_at(self, position: int) -> int:
        self._line += self._text.count("\n", self._line_counted_to, position)
        self._line_counted_to = max(position, self._line_counted_to)
        return self._line


def _inside(
    wrap: Callable[[Json], Json], header: dict[str, Json], key: str
) -> Callable[[Json], Json]:
    return lambda item: wrap({**header, key: [item]})


def too_long(limits: Limits) -> str:
    return f"it is longer than {size(limits.record_bytes)}; {setting('record_bytes')} raises that"


def too_deep(limits: Limits) -> str:
    return f"it nests deeper than {limits.nesting} levels; {setting('nesting')} raises that"
