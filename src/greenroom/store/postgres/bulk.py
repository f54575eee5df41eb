"""Writes many rows at once."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Boolean, Column, Connection, Float, Integer, LargeBinary, String

from greenroom.store.postgres.server import driver_of

_TYPES = {Integer: "int8", String: "text", LargeBinary: "bytea", Float: "float8", Boolean: "bool"}
_ADD_SUBJECTS = (
    "INSERT INTO trace_subjects (trace, subject) "
    "SELECT * FROM unnest(%s::text[], %s::text[]) ON CONFLICT DO NOTHING"
)


def copy_rows(
    connection: Connection,
    table: str,
    columns: Sequence[Column[Any]],
    rows: Sequence[tuple[object, ...]],
) -> None:
    names = ", ".join(f'"{column.name}"' for column in columns)
    with driver_of(connection).cursor() as cursor:
        if len(rows) == 1:  # COPY takes two round trips
            values = ", ".join(["%s"] * len(columns))
            cursor.execute(f'INSERT INTO "{table}" ({names}) VALUES ({values})', rows[0])
            return
        with cursor.copy(f'COPY "{table}" ({names}) FROM STDIN (FORMAT BINARY)') as copy:
            copy.set_types([_type_of(column) for column in columns])
            for row in rows:
                copy.write_row(row)


def add_subjects(connection: Connection, pairs: Collection[tuple[str, str]]) -> None:
    """Each is a trace and a subject. In order, or two that add the same could each wait."""
    if pairs:
        columns = [list(column) for column in zip(*sorted(pairs), strict=True)]
        driver_of(connection).execute(_ADD_SUBJECTS, columns)


def _type_of(column: Column[Any]) -> str:
    return next(name for kind, name in _TYPES.items() if isinstance(column.type, kind))
