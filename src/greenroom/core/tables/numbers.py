"""Numbers in cells, with a decimal point or a decimal comma."""

import math
import re

from greenroom.core.errors import BadRecordError

_GROUPING = re.compile(r"(?<=\d)[ '’\u00a0\u202f](?=\d{3}(?!\d))")
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_WITH_MARK = {
    ".": re.compile(r"[+-]?(\d+|[1-9]\d{0,2}(,\d{3})+|(?=\.\d))(\.\d*)?([eE][+-]?\d+)?"),
    ",": re.compile(r"[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+|(?=,\d))(,\d*)?([eE][+-]?\d+)?"),
}
_LONGEST = 100


class Numbers:
    """Reads one file's numbers. Those that can be read only one way settle the others."""

    def __init__(self, usual_mark: str | None = None) -> None:
        self._usual_mark = usual_mark  # the decimal mark that the kind of file suggests
        self._marks: set[str] = set()

    def learn(self, text: str) -> None:
        marks = _possible_marks(_plain(text))
        if len(marks) == 1:
            self._marks.update(marks)

    def read(self, text: str, *, whole: bool = False) -> float | None:
        """None for an empty cell. In a `whole` number, `1.234` and `1,234` are both 1234."""
        plain = _plain(text)
        if not text.strip():
            return None
        marks = _possible_marks(plain)
        if len(marks) == 1:
            self._marks.update(marks)
        elif ambiguous := _AMBIGUOUS.fullmatch(plain):
            marks = [self._settle(plain, ambiguous[1], whole)]
        if marks:
            number = float(plain.replace(_other(marks[0]), "").replace(",", "."))
            if math.isfinite(number):
                return number / 100 if text.rstrip().endswith("%") else number
        raise BadRecordError(f"{text.strip()[:40]!r} is not a number")

    def _settle(self, plain: str, used: str, whole: bool) -> str:
        if len(self._marks) == 1:
            return next(iter(self._marks))
        if whole:
            return _other(used)
        if used == self._usual_mark and not self._marks:
            return used
        grouped = plain.replace(used, "")
        raise BadRecordError(
            f"{plain!r} may have a decimal mark or a thousands separator, and the file's other "
            f"numbers do not show which; write {plain}0 or {grouped}"
        )


def _plain(text: str) -> str:
    if len(text) > _LONGEST:
        return ""
    return _GROUPING.sub("", text.strip().strip("$€£% \u00a0\u202f").replace("−", "-"))


def _possible_marks(plain: str) -> list[str]:
    return [mark for mark, pattern in _WITH_MARK.items() if pattern.fullmatch(plain)]


def _other(mark: str) -> str:
    return "," if mark == "." else "."
