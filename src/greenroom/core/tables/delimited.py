"""CSV and TSV, streamed."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, islice

from greenroom.core.limits import MB, Limits, setting, size
from greenroom.core.tables.columns import header_key
from greenroom.core.tables.table import (
    HEADER_WITHIN,
    Row,
    Table,
    body,
    header_among,
    header_rank,
    is_blank,
)
from greenroom.core.tables.write import unguarded

_DELIMITERS = ",;\t|"
_USUAL_DECIMAL_MARKS = {",": ".", ";": ","}
_SEP_LINE = re.compile(r'"?sep=([^"\r\n ])"?[\s,;]*', re.IGNORECASE)
_FENCE = re.compile(r"\s*(?:`{3,}|~{3,})[\w -]*\s*")
_CHUNK = 1 << 16


def read_delimited(read: Callable[[int], str], known: Iterable[str], limits: Limits) -> Table:
    """The table in a text that `read` gives in chunks. `known` names help to find its header."""
    # The module's own limit is for the whole process; `_Records` holds ours.
    csv.field_size_limit(2**31 - 1)
    keys = {header_key(name) for name in known}
    lines = _lines(read, limits.record_bytes)
    head = _head(lines)
    delimiters = _DELIMITERS
    first = next((at for at, line in enumerate(head) if line.strip()), None)
    if first is not None and (stated := _SEP_LINE.fullmatch(head[first])):
        delimiters, head[first] = stated[1], "\n"
    headers = {mark: row for mark in delimiters if (row := _header(head, mark, keys, limits))}
    if not headers:
        return Table([], 1, iter(()))
    delimiter = max(headers, key=lambda mark: header_rank(headers[mark].cells, keys))
    start = headers[delimiter].line
    records = _Records(chain(head[start - 1 :], lines), delimiter, limits, start)
    rows = iter(records)
    header = next(rows)
    if header.problem:
        return Table([], start, iter([header]))
    is_fenced = any(map(_FENCE.fullmatch, head[: start - 1]))
    rows = _unfenced(rows, is_fenced)
    return Table(
        [name.strip() for name in header.cells],
        start,
        body(_checked(rows, len(header.cells), records), header.cells),
        usual_decimal_mark=_USUAL_DECIMAL_MARKS.get(delimiter),
    )


def _lines(read: Callable[[int], str], longest: int) -> Iterator[str]:
    """Lines with their ends. One that passes `longest` is cut there, and is the last."""
    pending: list[str] = []
    held = 0
    while chunk := read(_CHUNK):
        pending.append(chunk)
        held += len(chunk)
        if "\n" in chunk or "\r" in chunk:
            *whole, last = io.StringIO("".join(pending), newline="").readlines()
            yield from whole
            pending, held = [last], len(last)  # it may go on, if only with a line feed
        if held > longest:
            break
    yield from io.StringIO("".join(pending), newline="").readlines()


def _head(lines: Iterator[str]) -> list[str]:
    head: list[str] = []
    held = filled = 0
    for line in lines:
        head.append(line if head else line.removeprefix("\ufeff"))
        held += len(line)
        filled += bool(line.strip(_DELIMITERS + " \r\n"))
        if held > MB or filled > HEADER_WITHIN:
            break
    return head


def _header(head: list[str], delimiter: str, keys: Collection[str], limits: Limits) -> Row | None:
    records = _Records((line[:MB] for line in head), delimiter, limits, 1)
    rows = (row for row in records if row.problem or not is_blank(row.cells))
    first = list(islice(rows, HEADER_WITHIN))
    return header_among(first, keys) if first else None


class _Records:
    """Rows from lines. A quoted cell may run over several."""

    def __init__(self, lines: Iterable[str], delimiter: str, limits: Limits, line: int) -> None:
        self._lines = lines
        self._delimiter = delimiter
        self._limits = limits
        self._line = line
        self._taken: list[str] = []
        self._held = 0
        self._ended = False
        self.line_is_open = False  # the last row read had no line end

    def __iter__(self) -> Iterator[Row]:
        reader = csv.reader(
            self._feed(), delimiter=self._delimiter, skipinitialspace=True, strict=True
        )
        while not self._ended:
            self._line += len(self._taken)
            self._taken, self._held = [], 0
            try:
                cells = next(reader, None)
            except csv.Error:
                cells = None
            if self._held > self._limits.record_bytes:
                yield Row(self._line, [], _too_long(self._limits))
            elif self._taken:
                self.line_is_open = not self._taken[-1].endswith(("\n", "\r"))
                yield self._misquoted() if cells is None else self._row(cells)

    def _feed(self) -> Iterator[str]:
        for line in self._lines:
            self._held += len(line)
            if self._held > self._limits.record_bytes:
                break
            self._taken.append(line)
            yield line
        self._ended = True

    def _row(self, cells: list[str]) -> Row:
        return Row(self._line, [unguarded(cell) if "'" in cell[:1] else cell for cell in cells])

    def _misquoted(self) -> Row:
        if self._ended:
            problem = "a quote opens in this row and never closes; the file may be cut off"
        elif len(self._taken) > 1:
            problem = (
                f"a quote opens in this row and is still open on line "
                f"{self._line + len(self._taken) - 1}; write a quote inside a cell twice"
            )
        else:
            return self._row(_split_loosely(self._taken[0].rstrip("\r\n"), self._delimiter))
        return Row(self._line, [], problem)


def _split_loosely(line: str, delimiter: str) -> list[str]:
    """For a line such as `"Hi" she said,greet`: quotes that do not wrap a cell are text."""
    mark = re.escape(delimiter)
    cell = re.compile(rf' *+"((?:[^"]|"")*+)" *(?:{mark}|$)|([^{mark}]*)(?:{mark}|$)')
    found = (match for match in cell.finditer(line) if match[0])
    return [match[2] if match[1] is None else match[1].replace('""', '"') for match in found]


def _unfenced(rows: Iterator[Row], is_fenced: bool) -> Iterator[Row]:
    """Without Markdown's fences. Where one opened above the header, without the prose outside."""
    is_prose = False
    for row in rows:
        if _FENCE.fullmatch(row.cell(0)) and is_blank(row.cells[1:]):
            is_prose = is_fenced and not is_prose
        elif row.problem or not is_prose:
            yield row


def _checked(rows: Iterator[Row], width: int, records: _Records) -> Iterator[Row]:
    """Marks rows whose cells may be under the wrong header, or missing."""
    full = short = 0
    for row in rows:
        count = len(row.cells)
        if row.problem or is_blank(row.cells):
            yield row
        elif count > width and not is_blank(row.cells[width:]):
            fix = "put quotes around a cell that holds the delimiter"
            yield row._replace(problem=f"it has {count} cells and the header {width}; {fix}")
        elif count < width and records.line_is_open and full and not short:
            problem = f"it ends after {count} of {width} cells; the file seems cut off"
            yield row._replace(problem=problem)
        else:
            full, short = full + (count >= width), short + (count < width)
            yield row


def _too_long(limits: Limits) -> str:
    return (
        f"the row is longer than {size(limits.record_bytes)}, so the rest of the file was not "
        f"read; look for a quote that never closes, or raise {setting('record_bytes')}"
    )
