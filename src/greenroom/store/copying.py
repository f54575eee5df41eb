"""Copies every table of the schema from one connection to another, and sums up what each holds."""

import hashlib
from collections.abc import Callable

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, Table, select

from greenroom.core.limits import MB
from greenroom.store.database import STREAMED, insert_rows
from greenroom.store.schema import metadata

TABLES = metadata.tables
_BATCH_BYTES = 2 * MB
_ROW_BYTES = 200  # what Python adds to each
_encode = msgspec.msgpack.Encoder().encode


class TableSum(Struct, frozen=True):
    table: str
    rows: int
    digest: str  # the sum of the rows' SHA-256, so that their order does not count


def copy_table(source: Connection, target: Connection, table: Table) -> TableSum:
    """Returns the sum of what was read."""
    return _read(source, table, lambda rows: insert_rows(target, table, rows))


def sum_of(connection: Connection, table: Table) -> TableSum:
    return _read(connection, table, lambda _rows: None)


def sums_of(connection: Connection) -> list[TableSum]:
    return [sum_of(connection, table) for table in TABLES.values()]


def holds_rows(connection: Connection) -> bool:
    return any(connection.scalar(select(1).select_from(one).limit(1)) for one in TABLES.values())


def _read(
    connection: Connection, table: Table, take: Callable[[list[tuple[object, ...]]], None]
) -> TableSum:
    batch: list[tuple[object, ...]] = []
    count = total = held = 0
    with connection.execute(select(table), execution_options=STREAMED) as rows:
        for row in map(tuple, rows):
            packed = _encode(row)
            count += 1
            total += int.from_bytes(hashlib.sha256(packed).digest())
            batch.append(row)
            held += len(packed) + _ROW_BYTES
            if held >= _BATCH_BYTES:
                take(batch)
                batch, held = [], 0
    take(batch)
    return TableSum(str(table.name), count, f"{total % 2**256:064x}")
