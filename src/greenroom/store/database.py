"""One tenant's database, and its transactions."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Self, TypeVar

from sqlalchemy import (
    URL,
    ClauseElement,
    Connection,
    Dialect,
    Engine,
    Table,
    create_engine,
    event,
    exc,
)
from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.pool import ConnectionPoolEntry, StaticPool
from sqlalchemy.sql.compiler import SQLCompiler

from greenroom.core.errors import GreenroomError, UnavailableError
from greenroom.store import migrate
from greenroom.store.schema import REVISION

T = TypeVar("T")
HAS_QUEUED = "has_queued"  # in a connection's `info`: this transaction filled the outbox
_BUSY_SECONDS = 60
_FIXES = {
    "SQLITE_BUSY": "another process has held it for a minute; try again",
    "SQLITE_FULL": "free some disk space, then run the command again",
    "SQLITE_NOTADB": "move that file away, or restore it from a backup",
    "SQLITE_CORRUPT": "move that file away, or restore it from a backup",
    "SQLITE_READONLY": "check that you may write to it and to its folder",
    "SQLITE_CANTOPEN": "check that you may write to it and to its folder",
    "SQLITE_IOERR": "check the disk and its free space",
}


class Store:
    def __init__(self, engine: Engine, name: str) -> None:
        self._engine = engine
        self.name = name
        self.after_queueing: Callable[[], None] | None = None
        self._writer = threading.Lock()  # threads queue here; SQLite would have them poll
        with self.reading() as connection:
            is_current = migrate.revision_of(connection) == REVISION
        if not is_current:
            with self.writing() as connection:
                migrate.prepare(connection, name)

    @classmethod
    def open(cls, file: Path) -> Self:
        url = URL.create("sqlite", database=str(file))
        engine = create_engine(
            url,
            connect_args={"timeout": _BUSY_SECONDS},
            pool_size=3,
            max_overflow=-1,
            pool_use_lifo=True,  # another connection's write empties a connection's cache
        )
        event.listen(engine, "connect", _make_durable)
        return cls(engine, str(file))

    @classmethod
    def scratch(cls) -> Self:
        """A store with no name on disk, which is gone when it is closed or the process dies."""
        engine = create_engine("sqlite://", creator=scratch_connection, poolclass=StaticPool)
        return cls(engine, "the temporary store")

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A consistent view, which never waits for a writer."""
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def writing(self, *, flush: bool = True) -> Iterator[Connection]:
        """The one write transaction: committed whole when the block ends, or not at all.

        Without `flush` it outlives a crash, and a power cut only once a later one is flushed.
        """
        with self._writer, self._transaction("BEGIN IMMEDIATE", flush=flush) as connection:
            connection.info[HAS_QUEUED] = False
            yield connection
            has_queued = connection.info[HAS_QUEUED]
        if has_queued and self.after_queueing:
            self.after_queueing()

    def empty_log(self) -> bool:
        """Overwrites deleted rows in the write-ahead log too. False if a reader was in the way."""
        with self._writer, explained(self.name), self._engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA busy_timeout = 5000")
            was_blocked = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")
        return not was_blocked

    def copy_to(self, file: Path) -> None:
        """A snapshot that never holds up a writer. The file appears whole, or not at all."""
        draft = file.with_name(f".{file.name}.{time.time_ns()}.tmp")
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            draft.touch(mode=0o600)
            with explained(str(file)), self._engine.connect() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(draft.resolve()),))
            draft.replace(file)
        except OSError as error:
            raise GreenroomError.of("store", f"cannot write {file}: {error.strerror}") from None
        finally:
            with suppress(OSError):
                draft.unlink()

    @contextmanager
    def _transaction(self, begin: str, *, flush: bool | None = None) -> Iterator[Connection]:
        with explained(self.name), self._engine.begin() as connection:
            cursor = connection.connection.cursor()
            if flush is not None:
                cursor.execute(f"PRAGMA synchronous = {'FULL' if flush else 'NORMAL'}")
            cursor.execute(begin)
            yield connection


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turns the failures of a database that a user can mend into messages."""
    try:
        yield
    except (exc.DBAPIError, sqlite3.Error) as error:
        cause = getattr(error, "orig", error)
        code = "_".join(getattr(cause, "sqlite_errorname", "").split("_")[:2])
        if code not in _FIXES:
            raise
        raise UnavailableError.of("store", f"cannot use {name}: {cause}", _FIXES[code]) from None


def _make_durable(connection: sqlite3.Connection, _entry: ConnectionPoolEntry) -> None:
    connection.isolation_level = None  # `Store` begins transactions itself
    connection.execute("PRAGMA page_size = 16384")  # a job's content is often tens of kilobytes
    connection.execute("PRAGMA cache_size = -16384")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA secure_delete = ON")  # what is erased leaves the file
    _use_write_ahead_log(connection)


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    """Two processes that make a store at once can each block the other, with no time-out."""
    for attempts_left in range(200, -1, -1):
        try:
            connection.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_BUSY" or not attempts_left:
                raise
            time.sleep(0.02)
        else:
            return


def scratch_connection() -> sqlite3.Connection:
    connection = sqlite3.connect("", isolation_level=None)
    connection.execute("PRAGMA page_size = 16384")
    connection.execute("PRAGMA cache_size = -32768")
    return connection


class Prepared:
    """A statement that each step of each job runs, compiled once and run by the driver.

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


@lru_cache(maxsize=256)
def _insertion(table: Table, dialect: Dialect) -> str:
    return str(table.insert().compile(dialect=dialect))


def insert_rows(connection: Connection, table: Table, rows: list[tuple[object, ...]]) -> None:
    """Rows with every column, in order. The driver does this three times as fast as Core."""
    if rows:
        connection.connection.cursor().executemany(_insertion(table, connection.dialect), rows)


def in_chunks(values: Iterable[T]) -> Iterator[Sequence[T]]:
    """Few enough values for one IN."""
    listed = list(values)
    for start in range(0, len(listed), 10_000):
        yield listed[start : start + 10_000]
