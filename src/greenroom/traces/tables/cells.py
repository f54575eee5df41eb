"""A row's cells as values. Where a spelling is ambiguous, the rest of the table settles it."""

import re

from greenroom.core.errors import BadRecordError
from greenroom.core.message import Json
from greenroom.core.tables.numbers import Numbers
from greenroom.core.tables.table import Row
from greenroom.traces.tables.layout import NO_COLUMN, Layout
from greenroom.traces.tables.words import CLOCK, is_failure, is_nothing, truth_of
from greenroom.traces.times import is_day_first, time_of
from greenroom.traces.values import arguments_of, structure_in

_INTEGER = re.compile(r"0|-?[1-9]\d{0,14}", re.ASCII)  # a longer one is an id, as is 007
_DECIMAL = re.compile(
    r"[-−]?(?:0|[1-9]\d{0,14}|[1-9]\d{0,2}(?:[.,'’ \u00a0\u202f]\d{3}){1,4})[.,]\d{1,20}"
    r"(?:[eE][-+]\d\d?)?"
)
_THREE_DECIMALS = re.compile(r"[-−]?\d+[.,]\d{3}")
_SERIAL_DAY = re.compile(r"[3-7]\d{4}([.,]\d+)?")  # a spreadsheet's days since 1900
_SERIAL_1970 = 25569
_NO_ARGUMENT = frozenset({"", "nan", "null", "\\n", "<na>", "#n/a"})  # "none" may be meant
_TIMES = ("started_at", "ended_at", "date")


class Cells:
    """Call `learn` on every row before reading any."""

    def __init__(self, layout: Layout, usual_decimal_mark: str | None) -> None:
        self.layout = layout
        self._columns = columns = layout.columns
        self._numbers = Numbers(usual_decimal_mark)
        self._numeric = [columns[role] for role in ("score", "cost") if role in columns]
        self._numeric += layout.arguments.values()
        self._dated = [columns[role] for role in _TIMES if role in columns]
        self._day_first: set[bool | None] = set()

    def learn(self, row: Row) -> None:
        for column in self._numeric:
            if _DECIMAL.fullmatch(cell := row.cell(column)):
                self._numbers.learn(cell)
        for column in self._dated:
            self._day_first.add(is_day_first(row.cell(column)))

    def text(self, row: Row, role: str) -> str | None:
        """What someone said, which may well be "None"."""
        return row.cell(self._columns.get(role)) or None

    def value(self, row: Row, role: str) -> str | None:
        column = self._columns.get(role)
        return None if column is None or is_nothing(cell := row.cell(column)) else cell

    def number(self, row: Row, role: str, *, whole: bool = False) -> float | None:
        cell = self.value(row, role)
        try:
            return None if cell is None else self._numbers.read(cell, whole=whole)
        except BadRecordError as error:
            raise self.refusal(role, f"{error}") from None

    def score(self, row: Row) -> float | None:
        cell = self.value(row, "score") or ""
        failed = is_failure(cell) if cell.isalpha() else None
        return self.number(row, "score") if failed is None else float(not failed)

    def time(self, row: Row, role: str) -> int | None:
        cell = self.value(row, role)
        if cell is None:
            return None
        if "date" in self._columns and CLOCK.fullmatch(cell):
            cell = f"{(self.value(row, 'date') or '').removesuffix('T00:00:00')} {cell}"
        if _SERIAL_DAY.fullmatch(cell):
            return round((float(cell.replace(",", ".")) - _SERIAL_1970) * 86_400_000) * 10**6
        orders = self._day_first - {None}
        day_first = orders.pop() if len(orders) == 1 else None
        try:
            return time_of(cell, self.layout.header[self._columns[role]], day_first=day_first)
        except BadRecordError as error:
            raise BadRecordError(f"{error}, or pass --column {role}={NO_COLUMN}") from None

    def arguments(self, row: Row) -> Json:
        """None where the table does not record them."""
        if whole := self.value(row, "arguments"):
            return arguments_of(whole)
        cells = {name: row.cell(column) for name, column in self.layout.arguments.items()}
        each = {
            name: self._argument(name, cell)
            for name, cell in cells.items()
            if cell.lower() not in _NO_ARGUMENT
        }
        return each if cells or "arguments" in self._columns else None

    def _argument(self, name: str, cell: str) -> Json:
        if _INTEGER.fullmatch(cell):
            return int(cell)
        if _DECIMAL.fullmatch(cell):
            try:
                return self._numbers.read(cell)
            except BadRecordError as error:
                if _THREE_DECIMALS.fullmatch(cell):
                    raise BadRecordError(f"in `{name}`, {error}") from None
        return {"true": True, "false": False}.get(cell.lower(), structure_in(cell))

    def error(self, row: Row) -> str | None:
        """The words of an error column, which may instead hold a flag."""
        cell = self.value(row, "error")
        return cell if cell and truth_of(cell) is None else None

    def failed(self, row: Row) -> bool | None:
        """None where the table has no flag."""
        error = self.value(row, "error")
        if error and truth_of(error) is not False:
            return True
        flags = [self.says_failed(row, role) for role in ("status", "success")]
        has_flag = "error" in self._columns or flags != [None, None]
        return any(flags) if has_flag else None

    def says_failed(self, row: Row, role: str) -> bool | None:
        cell = self.value(row, role)
        if cell is None:
            return None
        truth = truth_of(cell) if role == "success" else None
        failed = is_failure(cell) if truth is None else not truth
        if failed is None:
            raise self.refusal(role, f"{cell[:40]!r} is neither `ok` nor `error`")
        return failed

    def refusal(self, role: str, problem: str) -> BadRecordError:
        name = self.layout.header[self._columns[role]]
        return BadRecordError(
            f"in `{name}`, {problem}; if that column means something else, pass "
            f"--column {role}={NO_COLUMN}"
        )
