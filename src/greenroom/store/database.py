"""One tenant's database, and its transactions."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Self, TypeVar

from sqlalchemy import (
    ClauseElement,
    ColumnElement,
    Connection,
    Delete,
    Dialect,
    Select,
    Table,
    bindparam,
    delete,
)
from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.sql.compiler import SQLCompiler

from greenroom.core.errors import GreenroomError
from greenroom.store import migrate
from greenroom.store.backend import Backend
from greenroom.store.promptly import this_thread
from greenroom.store.schema import REVISION
from greenroom.store.sqlite import SqliteBackend, explained

T = TypeVar("T")
_FEW_ROWS = 20
HAS_QUEUED = "has_queued"  # in a connection's `info`: this transaction filled the outbox
# Options for a query whose rows may not fit in memory. SQLite streams every query.
STREAMED: dict[str, Any] = {"stream_results": True, "max_row_buffer": 250}


class Store:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.name = backend.name  # never with a password
        self.after_queueing: Callable[[], None] | None = None
        try:
            with self.reading() as connection:
                is_current = migrate.revision_of(connection) == REVISION
            if not is_current:
                backend.prepare()
        except BaseException:
            backend.close()
            raise

    @classmethod
    def open(cls, file: Path) -> Self:
        return cls(SqliteBackend.open(file))

    @classmethod
    def scratch(cls) -> Self:
        """A store with no name on disk, which is gone when it is closed or the process dies."""
        return cls(SqliteBackend.scratch())

    def close(self) -> None:
        self._backend.close()

    @property
    def connections_made(self) -> int:
        """Unless this has risen, no server has crashed and lost what was not flushed."""
        return self._backend.connections_made

    def reading(self) -> AbstractContextManager[Connection]:
        """A consistent view, which never waits for a writer."""
        return self._backend.reading()

    @contextmanager
    def writing(self, *, flush: bool = True) -> Iterator[Connection]:
        """The one write transaction: committed whole when the block ends, or not at all.

        Without `flush` it outlives a crash of this process; a power cut, or a crash of the
        database's server, only once a later one is flushed.
        """
        with self._backend.writing(flush=flush) as connection:
            this_thread.may_wait = True  # from here on, the work must not be begun again
            connection.info[HAS_QUEUED] = False
            yield connection
            has_queued = connection.info[HAS_QUEUED]
        if has_queued and self.after_queueing:
            self.after_queueing()

    def appending(self) -> AbstractContextManager[Connection]:
        """A flushed write that only adds to `inbox` and `trace_subjects`. It may run beside the
        writer and beside others of its kind, but never beside one that calls `stop_appends`."""
        return self._backend.appending()

    def note_bulk_load(self) -> None:
        """Call this after very many rows were written, or rows that brought their own numbers."""
        self._backend.note_bulk_load()

    def empty_log(self) -> bool:
        """Overwrites deleted rows in the write-ahead log too. False if a reader was in the way,
        and always on a server."""
        return self._backend.empty_log()

    def copy_to(self, file: Path) -> None:
        """A snapshot, as an SQLite file. It holds up no writer, and appears whole or not at all."""
        draft = file.with_name(f".{file.name}.{time.time_ns()}.tmp")
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            draft.touch(mode=0o600)
            with explained(str(file)):
                self._backend.copy_to(draft)
            draft.replace(file)
        except OSError as error:
            raise GreenroomError.of("store", f"cannot write {file}: {error.strerror}") from None
        finally:
            with suppress(OSError):
                draft.unlink()


def is_postgres(connection: Connection) -> bool:
    return connection.dialect.name == "postgresql"


def longest_id(connection: Connection) -> int | None:
    """Of a job or a trace, in bytes. An entry of PostgreSQL's B-tree holds 2.7 kB."""
    return 1000 if is_postgres(connection) else None


def stop_appends(connection: Connection) -> None:
    """In a write: waits for each `appending` under way, and holds later ones until it ends."""
    if is_postgres(connection):
        from greenroom.store.postgres import locks

        locks.stop_appends(connection)


class Prepared:
    """A statement that each job or each step runs, compiled once and run by the driver.

    Core would take ten times as long. Values go in and come out as the driver has them.
    """

    def __init__(self, statement: ClauseElement) -> None:
        self._statement = statement
        self._compiled: dict[str, tuple[str, list[str] | None, dict[str, Any]]] = {}

    def __call__(self, connection: Connection, **values: object) -> DBAPICursor:
        dialect = connection.dialect
        if dialect.name not in self._compiled:
            made = self._statement.compile(dialect=dialect)
            assert isinstance(made, SQLCompiler)
            self._compiled[dialect.name] = (str(made), made.positiontup, dict(made.params or {}))
        text, order, fixed = self._compiled[dialect.name]
        given = fixed | values
        cursor = connection.connection.cursor()
        cursor.execute(text, given if order is None else [given[name] for name in order])
        return cursor


class ByKeys:
    """A statement on the rows that have some keys: thousands in an import, and mostly one for a
    job that runs here. Its columns must read the same from the driver as from Core."""

    def __init__(
        self, statement: Select[*tuple[Any, ...]] | Delete, key: ColumnElement[Any]
    ) -> None:
        self._one = Prepared(statement.where(key == bindparam("key")))
        self._many = statement.where(key.in_(bindparam("keys", expanding=True)))

    def rows(self, connection: Connection, keys: Iterable[object]) -> Iterator[Sequence[Any]]:
        for chunk in in_chunks(keys):
            if len(chunk) == 1:
                yield from self._one(connection, key=chunk[0]).fetchall()
            else:
                yield from connection.execute(self._many, {"keys": chunk})

    def run(self, connection: Connection, keys: Iterable[object]) -> None:
        for chunk in in_chunks(keys):
            if len(chunk) == 1:
                self._one(connection, key=chunk[0])
            else:
                connection.execute(self._many, {"keys": chunk})


@lru_cache(maxsize=256)
def _insertion(table: Table, dialect: Dialect) -> str:
    return str(table.insert().compile(dialect=dialect))


def insert_rows(connection: Connection, table: Table, rows: Sequence[tuple[object, ...]]) -> None:
    """Rows with every column, in order. The driver does this three times as fast as Core."""
    if not rows:
        return
    if is_postgres(connection):
        from greenroom.store.postgres.bulk import copy_rows

        copy_rows(connection, table.name, list(table.columns), rows)
    else:
        connection.connection.cursor().executemany(_insertion(table, connection.dialect), rows)


@lru_cache(maxsize=256)
def _upsert(table: Table, count: int, placeholder: str) -> str:
    key, *others = names = [f'"{column.name}"' for column in table.columns]
    rows = ", ".join([f"({', '.join([placeholder] * len(names))})"] * count)
    changes = ", ".join(f"{name} = excluded.{name}" for name in others)
    return (
        f'INSERT INTO "{table.name}" ({", ".join(names)}) VALUES {rows} '
        f"ON CONFLICT ({key}) DO UPDATE SET {changes}"
    )


@cache
def _removal(table: Table) -> ByKeys:
    return ByKeys(delete(table), table.columns[0])


def replace_rows(
    connection: Connection, table: Table, numbers: Iterable[int], rows: Sequence[tuple[object, ...]]
) -> None:
    """Removes the rows that have these numbers, and adds the others. A number is its primary key.
    The few rows of one job take one statement, as each is a round trip under the writer's lock."""
    if not 0 < len(rows) <= _FEW_ROWS:
        _removal(table).run(connection, numbers)
        insert_rows(connection, table, rows)
        return
    _removal(table).run(connection, set[object](numbers) - {row[0] for row in rows})
    statement = _upsert(table, len(rows), "%s" if is_postgres(connection) else "?")
    connection.connection.cursor().execute(statement, [value for row in rows for value in row])


def in_chunks(values: Iterable[T]) -> Iterator[Sequence[T]]:
    """Few enough values for one IN."""
    listed = list(values)
    for start in range(0, len(listed), 10_000):
        yield listed[start : start + 10_000]
