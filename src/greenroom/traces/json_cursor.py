"""A position in JSON text of any size, of which only a sliding window is held."""

import json
import re
from collections.abc import Callable

import msgspec

from greenroom.core.limits import MB, Limits, setting, size
from greenroom.core.message import Json

CHUNK = MB // 4
LOOK_BACK = 80  # the deepest indentation that is recognised
_decode = json.JSONDecoder().raw_decode
_decode_line = msgspec.json.Decoder().decode
_BLANK = re.compile(r"[ \t\r\n\ufeff\x1a\x1e\0]*")  # with the marks that joined files leave
_LONGEST_TOKEN = 16  # an error this near the window's end may be a cut through `-Infinity`


class BrokenError(Exception):
    """The value at the position cannot be decoded; the position has not moved."""


class TooLongError(BrokenError):
    pass


class CutOffError(BrokenError):
    def __init__(self) -> None:
        super().__init__("the file ends in the middle of it: it is cut off")


class Cursor:
    def __init__(self, read: Callable[[int], str], limits: Limits) -> None:
        self.text = ""
        self.at = 0
        self._read = read
        self._limits = limits
        self._dropped = 0
        self._ended = False
        self._line = 1
        self._line_counted_to = 0

    @property
    def offset(self) -> int:
        return self._dropped + self.at

    @property
    def line(self) -> int:
        self._line += self.text.count("\n", self._line_counted_to, self.at)
        self._line_counted_to = self.at
        return self._line

    def indent(self) -> str | None:
        """The blanks before the position, if nothing else stands before it on its line."""
        before = self.text[max(0, self.at - LOOK_BACK) : self.at]
        _, newline, indent = before.rpartition("\n")
        starts_line = newline or self.offset == len(before)
        return indent if starts_line and not indent.strip() else None

    def peek(self) -> str:
        """Moves to the next character that is not blank and returns it; nothing at the end."""
        while True:
            self.skip(_BLANK)
            if self.at < len(self.text):
                return self.text[self.at]
            if not self.more():
                return ""

    def skip(self, pattern: re.Pattern[str]) -> None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()

    def skip_to(self, pattern: re.Pattern[str]) -> None:
        """Moves to the last character of the next match, which is short, or else to the end."""
        while not (found := pattern.search(self.text, self.at)):
            self.at = max(self.at, len(self.text) - 2 * LOOK_BACK)
            if not self.more():
                self.at = len(self.text)
                return
        self.at = found.end() - 1

    def take(self, longest: int) -> Json:
        """The value at the position, which moves past it."""
        value, self.at = self.look(longest)
        return value

    def take_line(self, longest: int) -> Json:
        """The same as `take`, and twice as fast for a value that has a line to itself."""
        if self.text[self.at - 1 : self.at] != "\n":
            return self.take(longest)
        end = self.text.find("\n", self.at)
        if end < 0 and self.more():
            end = self.text.find("\n", self.at)
        if 0 < end - self.at <= min(longest, self._limits.record_bytes):
            try:
                value, self.at = _decode_line(self.text[self.at : end]), end
            except (ValueError, RecursionError):
                pass  # `take` allows more, and names what is wrong
            else:
                return value
        return self.take(longest)

    def look(self, longest: int, ahead: int = 0) -> tuple[Json, int]:
        """The value that starts `ahead` of the position, and where it ends."""
        longest = min(longest, self._limits.record_bytes)
        while True:
            start = self.at + ahead
            held = len(self.text) - start
            try:
                value, end = _decode(self.text, start)
            except json.JSONDecodeError as error:
                if error.pos - start > longest:
                    raise TooLongError(too_long(self._limits)) from None
                self._refuse_unless_incomplete(error)
            except RecursionError:
                raise BrokenError(too_deep(self._limits)) from None
            except ValueError:
                raise BrokenError("it holds a number with thousands of digits") from None
            else:
                if end - start > longest:
                    raise TooLongError(too_long(self._limits))
                may_go_on = len(self.text) - end <= 2 and type(value) in (int, float)  # as `1e-`
                if self._ended or not may_go_on:
                    return value, end
            if held > longest + _LONGEST_TOKEN:
                raise TooLongError(too_long(self._limits))
            self.more(max(CHUNK, held))

    def _refuse_unless_incomplete(self, error: json.JSONDecodeError) -> None:
        in_text = error.msg.startswith("Unterminated")
        near_end = error.pos >= len(self.text) - _LONGEST_TOKEN
        if (in_text or near_end) and not self._ended:
            return
        if in_text or (near_end and not self.text[error.pos :].strip()):
            raise CutOffError from None
        raise self.syntax_error(error.msg, error.pos) from None

    def syntax_error(self, problem: str, position: int) -> BrokenError:
        line = self.line + self.text.count("\n", self.at, position)
        problem = problem.removesuffix(" at")
        near = self.text[position : position + 20].partition("\n")[0]
        place = f"line {line}, at {near!r}" if near.strip() else f"the end of line {line}"
        return BrokenError(f"it is not valid JSON ({problem[0].lower()}{problem[1:]}: {place})")

    def hold(self, length: int) -> None:
        """Reads until so much text follows the position, or the file ends."""
        while len(self.text) - self.at < length and self.more():
            pass

    def more(self, length: int = CHUNK) -> bool:
        chunk = "" if self._ended else self._read(length)
        if not chunk:
            self._ended = True
            return False
        self._line = self.line
        kept = min(self.at, LOOK_BACK)
        self._dropped += self.at - kept
        self.text = self.text[self.at - kept :] + chunk
        self.at = self._line_counted_to = kept
        return True


def too_long(limits: Limits) -> str:
    return f"it is longer than {size(limits.record_bytes)}; {setting('record_bytes')} raises that"


def too_deep(limits: Limits) -> str:
    return f"it nests deeper than {limits.nesting} levels; {setting('nesting')} raises that"
