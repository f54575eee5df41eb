"""Greenroom's own exports, written and read back whole: JSON Lines and CSV."""

import json
from collections.abc import Iterator, Sequence

from greenroom.core.errors import BadRecordError
from greenroom.core.message import Json
from greenroom.core.tables.columns import find_columns, header_key
from greenroom.core.tables.table import Row, Table
from greenroom.core.tables.write import csv_text
from greenroom.evals.foreign.draft import Draft, Item, attempt
from greenroom.evals.foreign.source import Source, where_in
from greenroom.evals.foreign.spreadsheet import unused_columns
from greenroom.evals.foreign.values import any_has, mapping, records
from greenroom.spec.case import Case

_TEXTS = ("id", "agent", "description", "input")
KNOWN = (*_TEXTS, "checks", "other")  # `other` holds the rest of the case, as JSON


def as_data(case: Case) -> dict[str, Json]:
    """The case as its file holds it."""
    data = case.model_dump(by_alias=True, exclude_defaults=True)
    return data | {"checks": data.get("checks", [])}


def jsonl_of(cases: Sequence[Case]) -> str:
    return "".join(f"{_json(as_data(case))}\n" for case in cases)


def csv_of(cases: Sequence[Case]) -> str:
    rows = []
    for data in map(as_data, cases):
        texts = [data.pop(key) if _is_text(data.get(key)) else None for key in _TEXTS]
        checks = data.pop("checks")
        rows.append([*texts, _json(checks), _json(data) if data else None])
    return csv_text(KNOWN, rows)


def holds(data: Json) -> bool:
    return any_has(data, "id", "checks")


def read(data: Json, source: Source) -> Iterator[Item]:
    for number, case in enumerate(records(data), 1):
        yield from attempt(source, source.where(case, f"case {number}"), _case, case)


def holds_table(table: Table) -> bool:
    return {"id", "checks", "other"} <= set(map(header_key, table.header))


def read_table(table: Table, source: Source) -> Iterator[Item]:
    columns = find_columns(table.header, {name: [name] for name in KNOWN}, {})
    yield from unused_columns(table, columns.values())
    for row in table.rows:
        yield from attempt(source, where_in(table, row), _row, row, columns)


def _case(value: Json) -> Draft:
    fields = dict(mapping(value, "a case"))
    return Draft(None, fields, records(fields.pop("checks", None)))


def _row(row: Row, columns: dict[str, int]) -> Draft:
    if row.problem:
        raise BadRecordError(row.problem)
    cells = {name: row.cells[column] for name, column in columns.items() if row.cells[column]}
    texts = {name: cell for name, cell in cells.items() if name in _TEXTS}
    other = mapping(_loaded(cells, "other"), "`other`")
    return _case(other | texts | {"checks": _loaded(cells, "checks")})


def _loaded(cells: dict[str, str], name: str) -> Json:
    try:
        return json.loads(cells.get(name, "").strip() or "null")
    except ValueError as error:
        raise BadRecordError(f"`{name}` is not JSON: {error}") from None


def _is_text(value: Json) -> bool:
    return isinstance(value, str) and value != ""


def _json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)
