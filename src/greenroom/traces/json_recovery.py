"""Finds where the next record starts, after one that is not valid JSON."""

import re
from collections.abc import Callable

from greenroom.traces.json_cursor import CHUNK, LOOK_BACK, Cursor

_NEWLINE = re.compile(r"\n")
_NEXT_LINE = re.compile(r"[^\n]*+\n(?:[ \t\r]*\n)*+([ \t]*)(\S)")
_STRAY_TEXT = re.compile(r'(?:[^"\[\]{,]|"(?:[^"\\\n]|\\.)*+"?)*+')
_POSSIBLE_BORDER = re.compile(rf"[,\n]\s{{0,{LOOK_BACK}}}[\[\]{{]")
_MARK = re.compile(r'\\.?|["\[\]{}]', re.DOTALL)
_AFTER_ELEMENT = re.compile(r"\s*(?:[,\]]|\Z)")


def is_one_of_lines(cursor: Cursor) -> bool:
    """Whether the document at the position is a line of JSON Lines."""
    cursor.hold(CHUNK // 2)
    following = _NEXT_LINE.match(cursor.text, cursor.at)
    if following is None:
        return cursor.line > 1
    return len(following[1]) <= len(cursor.indent() or "") and following[2] != '"'


def skip_line(cursor: Cursor) -> None:
    cursor.skip_to(_NEWLINE)


def skip_document(cursor: Cursor, indent: str) -> None:
    """Moves to the next line that opens a document, indented no more than the broken one."""
    cursor.skip_to(re.compile(rf"\n[ \t]{{0,{len(indent)}}}[\[{{]"))


class _Brackets:
    """Follows the brackets of a broken value for as long as they pair up."""

    def __init__(self, opened: str) -> None:
        self.paired = True
        self._open = list(opened)
        self._in_text = False
        self._escaped = False

    def close_in(self, text: str, start: int, stop: int) -> int | None:
        """Where the value ends, if it does in this next stretch of its text."""
        if not self.paired or start == stop:
            return None
        start, self._escaped = start + self._escaped, False
        for found in _MARK.finditer(text, start, stop):
            mark = found[0]
            if mark == '"':
                self._in_text = not self._in_text
            elif self._in_text or mark[0] == "\\":
                self._escaped = mark == "\\"
            elif mark in "[{":
                self._open.append(mark)
            elif not self._open or self._open.pop() + mark not in ("[]", "{}"):
                self.paired = False
                return None
            elif not self._open:
                self.paired = bool(_AFTER_ELEMENT.match(text, found.end()))
                return found.end() if self.paired else None
        return None


def skip_element(
    cursor: Cursor,
    indent: str | None,
    *,
    inside: bool = False,
    at_record: Callable[[], bool] | None = None,
) -> bool:
    """Moves past an array's broken element, from its start or from `inside` it. False if the
    array is lost with it: the position is then at the next document, or at the end.

    The element ends where its brackets close, where a line is indented as it was, or where
    `at_record` sees a whole record, whichever comes first.
    """
    opening = "{" if inside else cursor.peek()
    if opening not in "[{":
        cursor.skip(_STRAY_TEXT)
        return True
    brackets = _Brackets("{" if inside else "")
    while True:
        cursor.hold(4 * LOOK_BACK)
        border = _POSSIBLE_BORDER.search(cursor.text, cursor.at)
        stop = border.end() - 1 if border else len(cursor.text)
        if border is None and stop - cursor.at >= 4 * LOOK_BACK:
            stop -= 2 * LOOK_BACK  # the window's end may split a border
        end = brackets.close_in(cursor.text, cursor.at, stop)
        cursor.at = stop if end is None else end
        if end is not None or cursor.at == len(cursor.text):
            return end is not None
        if border is None:
            continue
        bracket, here = cursor.text[stop], cursor.indent()
        if bracket == "]":
            if indent and here is not None and len(here) < len(indent):
                return True
        elif here is not None and here == indent:
            return True
        elif here == "":
            return bracket in ("{", opening) and at_record is not None
        elif at_record is not None and at_record():
            return True
