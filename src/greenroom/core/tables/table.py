"""A table's header and rows, whichever file they came from."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from greenroom.core.limits import MB
from greenroom.core.tables.columns import header_key
from greenroom.core.tables.numbers import Numbers

HEADER_WITHIN = 30  # rows that are not blank


class Row(NamedTuple):
    line: int  # where it starts, from 1
    cells: list[str]  # at least as many as the header has, unless there is a problem
    problem: str | None = None  # why the cells cannot be trusted; report it and skip the row

    def cell(self, column: int | None) -> str:
        """A cell without the spaces around it; empty for a column that the table lacks."""
        return "" if column is None or column >= len(self.cells) else self.cells[column].strip()


@dataclass
class Table:
    header: list[str]  # empty when the file is
    header_line: int
    rows: Iterator[Row]  # without blank rows and repeats of the header
    sheet: str | None = None
    usual_decimal_mark: str | None = None

    def numbers(self, columns: Collection[int | None]) -> Numbers:
        """A reader for these columns' numbers that has seen the next megabyte of them.

        Call it before iterating over `rows`.
        """
        numbers = Numbers(self.usual_decimal_mark)
        ahead: list[Row] = []
        held = 0
        for row in self.rows:
            ahead.append(row)
            for column in columns:
                numbers.learn(row.cell(column))
            held += sum(map(len, row.cells)) + len(row.cells)
            if held > MB:
                break
        self.rows = chain(ahead, self.rows)
        return numbers


def is_blank(cells: Iterable[str]) -> bool:
    return not any(cell and not cell.isspace() for cell in cells)


def header_rank(cells: Sequence[str], known: Collection[str]) -> tuple[int, int]:
    """How much a row looks like the header: its known names, then its filled cells.

    `known` holds header keys. Of equal rows, the first is the header.
    """
    names = {header_key(cell) for cell in cells if len(cell) < 200}
    return sum(name in known for name in names if name), sum(bool(c.strip()) for c in cells)


def header_among(rows: Sequence[Row], known: Collection[str]) -> Row:
    """The first row with the most known names, unless it is a title above a wider one."""
    ranks = [header_rank(row.cells, known) for row in rows]
    most = max(names for names, _ in ranks)
    best = [
        (row, filled) for row, (names, filled) in zip(rows, ranks, strict=True) if names == most
    ]
    return next((row for row, filled in best if filled > 1), best[0][0])


def body(rows: Iterable[Row], header: list[str]) -> Iterator[Row]:
    """The rows under a header, with short ones filled out."""
    for row in rows:
        if row.problem is not None:
            yield row
        elif not is_blank(row.cells) and (row.cells != header or len(header) == 1):
            row.cells.extend([""] * (len(header) - len(row.cells)))
            yield row
