"""A table's jobs. The rows of one may be anywhere in it."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, TypeAlias

import msgspec

from greenroom.core.errors import BadRecordError
from greenroom.core.limits import MB, Limits
from greenroom.core.message import Json
from greenroom.core.tables.columns import header_key, known_names
from greenroom.core.tables.delimited import read_delimited
from greenroom.core.tables.table import Row, Table, header_rank
from greenroom.traces.items import Item, Skip, WholeJob
from greenroom.traces.json_cursor import too_deep, too_long
from greenroom.traces.tables.cells import Cells
from greenroom.traces.tables.job import BadRowError, read_job
from greenroom.traces.tables.layout import ROLES, find_layout
from greenroom.traces.values import loaded

# Gathers values by key, in order of first appearance. A group above the size comes empty.
Gather: TypeAlias = Callable[[Iterable[tuple[str, bytes]], int], Iterator[tuple[str, list[bytes]]]]
_decode_row = msgspec.msgpack.Decoder(Row).decode
_PLAIN_COLUMNS = frozenset({"tool", "toolname", "function", "functionname", "role"})
_SAMPLE_ROWS = 1000
_STARTS_AS_JSON = re.compile(r'\s*(?:\{|\[\s*(?:[\[\]{"]|\Z))')
_JSON_LINE = re.compile(r'^[ \t]*[\[{]|\{"\w', re.MULTILINE)
_NO_JOB = " "  # starts no id, since cells are stripped


class TableOptions(NamedTuple):
    columns: Mapping[str, str]  # each role's header, where the user named it
    gather: Gather


def is_table(start: str, options: TableOptions, limits: Limits) -> bool:
    """Whether a text that starts so is a table, and not JSON under some other lines."""
    if _STARTS_AS_JSON.match(start):
        return False
    names = known_names(ROLES, options.columns)
    header = read_delimited(io.StringIO(start).read, names, limits).header
    known, filled = header_rank(header, set(map(header_key, names)))
    if _JSON_LINE.search(start):
        return known > 1 and not _STARTS_AS_JSON.match(header[0])
    return filled > 1


def sample_of(table: Table) -> list[Row]:
    """The first sound rows, which stay in the table."""
    rows: list[Row] = []
    held = 0
    while len(rows) < _SAMPLE_ROWS and held < 8 * MB and (row := next(table.rows, None)):
        rows.append(row)
        held += sum(map(len, row.cells))
    table.rows = chain(rows, table.rows)
    return [row for row in rows if not row.problem]


def is_plain(table: Table, options: TableOptions) -> bool:
    """Whether it has a column that `--column` names, or one that no export of spans has."""
    keys = {header_key(name) for name in table.header if "." not in name}
    named = {header_key(name) for name in options.columns.values()}
    return bool(keys & _PLAIN_COLUMNS or named.intersection(map(header_key, table.header)))


def as_record(header: list[str], row: Row) -> dict[str, Json]:
    """Langfuse writes each cell as JSON, so text comes in a second pair of quotes."""
    cells = (row.cell(column) for column in range(len(header)))
    texts = (loaded(cell) if cell.startswith('"') else cell for cell in cells)
    return {name: text or None for name, text in zip(header, texts, strict=True)}


def place(table: Table, line: int) -> str:
    return f"line {line}" if table.sheet is None else f"sheet {table.sheet!r}, row {line}"


def read_jobs(
    table: Table, sample: Sequence[Row], options: TableOptions, limits: Limits
) -> Iterator[Item]:
    """Raises BadRecordError or GreenroomError when the columns do not describe jobs."""
    cells = Cells(find_layout(table.header, sample, options.columns), table.usual_decimal_mark)
    for job_id, group in options.gather(_keyed(table.rows, cells), limits.record_bytes):
        if not group:
            yield Skip(f"job {job_id[:80]!r}", too_long(limits))
            continue
        rows = [_decode_row(data) for data in group]
        where = place(table, rows[0].line)
        try:
            if broken := next((row for row in rows if row.problem), None):
                raise BadRowError(broken, broken.problem)
            yield WholeJob(read_job(job_id, rows, cells), where)
        except BadRowError as error:
            rest = f" (job {job_id[:80]!r} is skipped whole)" if len(rows) > 1 else ""
            yield Skip(place(table, error.line), f"{error}{rest}")
        except BadRecordError as error:
            yield Skip(where, str(error))
        except RecursionError:
            yield Skip(where, too_deep(limits))


def _keyed(rows: Iterable[Row], cells: Cells) -> Iterator[tuple[str, bytes]]:
    column = cells.layout.columns["job"]
    no_id = f"its `{cells.layout.header[column]}` is empty; write the job's id on each of its rows"
    for row in rows:
        if not row.problem:
            cells.learn(row)
        job_id = cells.value(row, "job")
        kept = row if job_id else Row(row.line, [], row.problem or no_id)
        yield job_id or f"{_NO_JOB}{row.line}", msgspec.msgpack.encode(kept)
