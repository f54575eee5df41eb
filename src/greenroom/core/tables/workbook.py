"""The sheets of an xlsx workbook."""

import io
import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator
from datetime import date, datetime
from itertools import islice
from typing import Any

from greenroom.core.errors import BadRecordError
from greenroom.core.limits import Limits, setting, size
from greenroom.core.tables.columns import header_key
from greenroom.core.tables.table import HEADER_WITHIN, Row, Table, body, header_among, is_blank

_ZIP = b"PK\x03\x04"
_COMPOUND = b"\xd0\xcf\x11\xe0"
_LAST_ROW = 1_048_576  # of any sheet


def may_be_workbook(head: bytes) -> bool:
    """Whether a file starts as xlsx and xls files do. So does any zip archive."""
    return head.startswith((_ZIP, _COMPOUND))


def read_workbook(data: bytes, known: Iterable[str], limits: Limits) -> list[Table]:
    """A table for each visible sheet that holds anything. Raises BadRecordError.

    Cells come as text, dates in ISO 8601, and formulas as their saved results.
    """
    if data.startswith(_COMPOUND):
        raise BadRecordError("it is an old .xls workbook, or has a password; save it as plain xlsx")
    keys = {header_key(name) for name in known}
    try:
        _check_archive(data, limits)
        from openpyxl import load_workbook  # slow to import

        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it drops
            book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            cells = _Cells(limits)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            sheets = [(sheet.title, list(cells.rows(sheet))) for sheet in visible]
    except BadRecordError:
        raise
    except Exception as error:  # openpyxl raises whatever its zip and XML parsers do
        raise BadRecordError(f"the workbook is damaged ({error}); save it again") from None
    return [_table(title, rows, keys) for title, rows in sheets if rows]


def _check_archive(data: bytes, limits: Limits) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
    if not any(member.filename.startswith("xl/") for member in members):
        raise BadRecordError("it is a zip archive but no xlsx workbook; save it as xlsx or CSV")
    if sum(member.file_size for member in members) > limits.record_bytes:
        raise _too_large(limits)


class _Cells:
    """Reads sheets within one budget, since a few bytes can stand for many cells or much text."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._left = limits.record_bytes

    def rows(self, sheet: Any) -> Iterator[Row]:
        sheet.reset_dimensions()  # writers often state them wrongly
        for line, values in enumerate(islice(sheet.iter_rows(values_only=True), _LAST_ROW), 1):
            cells = [_text(value) for value in values]
            self._left -= 8 * (len(cells) + 1) + sum(map(len, cells))
            if self._left < 0:
                raise _too_large(self._limits)
            if cells and not is_blank(cells):
                yield Row(line, cells)


def _text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.isoformat() if isinstance(value, date | datetime) else str(value)


def _table(title: str, rows: list[Row], keys: Collection[str]) -> Table:
    header = header_among(rows[:HEADER_WITHIN], keys)
    below = (row for row in rows if row.line > header.line)
    names = [name.strip() for name in header.cells]
    return Table(names, header.line, body(below, header.cells), title, ".")


def _too_large(limits: Limits) -> BadRecordError:
    return BadRecordError(
        f"the workbook unpacks to more than {size(limits.record_bytes)}; "
        f"save the sheet as CSV, or raise {setting('record_bytes')}"
    )
