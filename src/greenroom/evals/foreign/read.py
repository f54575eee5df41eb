"""Reads one file of tests, whose format is found from its content."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from greenroom.core.errors import BadRecordError, GreenroomError
from greenroom.core.message import Json
from greenroom.core.phrasing import brief
from greenroom.core.tables.columns import known_names
from greenroom.core.tables.table import Table
from greenroom.core.tables.workbook import may_be_workbook
from greenroom.evals.foreign import (
    adk,
    own,
    promptfoo,
    promptfoo_rows,
    pydantic_evals,
    spreadsheet,
    tau,
    tau2,
)
from greenroom.evals.foreign.draft import Item, Note
from greenroom.evals.foreign.source import Source
from greenroom.evals.foreign.values import records


class Format(NamedTuple):
    name: str
    holds: Callable[[Json], bool]
    read: Callable[[Json, Source], Iterator[Item]]


# Formats in JSON or YAML. The first that holds the data reads it.
FORMATS = (
    Format("Greenroom", own.holds, own.read),
    Format("promptfoo", promptfoo.holds, promptfoo.read),
    Format("ADK", adk.holds, adk.read),
    Format("tau2-bench", tau2.holds, tau2.read),
    Format("tau-bench", tau.holds, tau.read),
    Format("Pydantic Evals", pydantic_evals.holds, pydantic_evals.read),
    Format("table", spreadsheet.holds, spreadsheet.read),
)
_READS = (
    "Greenroom reads promptfoo configs, ADK eval sets, tau-bench and tau2-bench tasks, Pydantic "
    "Evals datasets, its own exports, and tables of input and expected tools"
)
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm")


class UnknownFormatError(BadRecordError):
    """The file can be read, and holds no tests."""


def read_tests(source: Source) -> tuple[str, Iterator[Item]]:
    """The format's name, and what the file holds. Either may raise for the file as a whole."""
    if may_be_workbook(source.content):
        return _read_tables(source, None)
    text = source.text()
    if not text.strip():
        raise UnknownFormatError("it is empty")
    try:
        data = source.data()
    except GreenroomError as error:
        problem: Exception = error
    else:
        if found := next((one for one in FORMATS if one.holds(data)), None):
            return found.name, _read_data(found, data, source)
        if source.columns and text.lstrip().startswith(("{", "[")):
            return FORMATS[-1].name, _read_data(FORMATS[-1], data, source)
        problem = UnknownFormatError(f"it holds {_described(data)}. {_READS}")
    if tau.holds_python(text):
        return "tau-bench", tau.read_python(source)
    return _read_tables(source, problem)


def _read_data(found: Format, data: Json, source: Source) -> Iterator[Item]:
    yield from found.read(data, source)
    yield from source.broken


def _read_tables(source: Source, problem: Exception | None) -> tuple[str, Iterator[Item]]:
    """`problem` is why the file is not JSON or YAML, to raise unless it looks like a table."""
    known = [*known_names(spreadsheet.ROLES, source.columns), *own.KNOWN, *promptfoo_rows.KNOWN]
    tables = source.tables(known)
    readers = [_reader_of(table, source) for table in tables]
    if name := next((reader[0] for reader in readers if reader), None):
        return name, _each_sheet(tables, readers)
    if problem and not source.file.lower().endswith(_TABLE_SUFFIXES):
        raise problem
    if not tables:
        raise UnknownFormatError("it is empty")
    if not tables[0].header:
        raise BadRecordError(next((row.problem for row in tables[0].rows), None) or "it is empty")
    if source.columns:  # reading it names the column that is missing
        return "table", spreadsheet.read_table(tables[0], source)
    raise UnknownFormatError(spreadsheet.missing_columns(tables[0], source))


def _reader_of(table: Table, source: Source) -> tuple[str, Iterator[Item]] | None:
    if own.holds_table(table):
        return "Greenroom", own.read_table(table, source)
    if promptfoo_rows.holds(table):
        return "promptfoo", promptfoo.read_table(table, source)
    if spreadsheet.holds_table(table, source):
        return "table", spreadsheet.read_table(table, source)
    return None


def _each_sheet(
    tables: list[Table], readers: list[tuple[str, Iterator[Item]] | None]
) -> Iterator[Item]:
    for table, reader in zip(tables, readers, strict=True):
        if reader:
            yield from reader[1]
        else:
            yield Note(f"the sheet {table.sheet!r} has no columns of input and expected tools")


def _described(data: Json) -> str:
    first = next(iter(records(data)), None)
    if not isinstance(first, dict):
        return "no records" if first is None else f"the value {brief(first, 40)}"
    return f"an object with the keys {brief(list(first), 120)}"
