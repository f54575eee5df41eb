"""A store in an SQLite file."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Self, cast

from sqlalchemy import URL, Connection, Dialect, Engine, create_engine, event, exc
from sqlalchemy.pool import ConnectionPoolEntry, NullPool, StaticPool
from sqlalchemy.sql.compiler import Compiled
from sqlalchemy.util import LRUCache

from greenroom.core.errors import UnavailableError
from greenroom.store import migrate
from greenroom.store.backend import Layout
from greenroom.store.promptly import about_to_wait, holding, this_thread

_BUSY_SECONDS = 60
_SLOW_FLUSH_SECONDS = 0.005
_KEPT_OPEN = 2  # beside the pool's one
_FIXES = {
    "SQLITE_BUSY": "another process has held it for a minute; try again",
    "SQLITE_FULL": "free some disk space, then run the command again",
    "SQLITE_NOTADB": "move that file away, or restore it from a backup",
    "SQLITE_CORRUPT": "move that file away, or restore it from a backup",
    "SQLITE_READONLY": "check that you may write to it and to its folder",
    "SQLITE_CANTOPEN": "check that you may write to it and to its folder",
    "SQLITE_IOERR": "check the disk and its free space",
}
# A long read visits each page once, and would leave its connection holding all that fit.
_READING_CACHE_KIB, _WRITING_CACHE_KIB = 2048, 16384
_COMPILED: LRUCache[object, Compiled] = LRUCache(1000)


class SqliteBackend:
    connections_made = 0  # to a server

    def __init__(self, engine: Engine, name: str) -> None:
        # A query is compiled once for all stores. The dialect is part of that cache's key.
        engine.dialect = _shared_dialect()
        engine.update_execution_options(compiled_cache=_COMPILED)
        self._engine = engine
        self.name = name
        self._writer = threading.Lock()  # threads queue here; SQLite would have them poll
        # A trip through the pool costs more than a step's statements. The last one used goes
        # first, as another connection's write empties a connection's cache.
        self._idle: list[Connection] = []
        self._flushes_slowly = False
        self._kept_open = _KEPT_OPEN if engine.url.database else 0

    @classmethod
    def open(cls, file: Path) -> Self:
        url = URL.create("sqlite", database=str(file))
        engine = create_engine(
            url,
            connect_args={"timeout": _BUSY_SECONDS},
            pool_size=1,
            max_overflow=-1,
        )
        event.listen(engine, "connect", _make_durable)
        return cls(engine, str(file))

    @classmethod
    def scratch(cls) -> Self:
        engine = create_engine("sqlite://", creator=scratch_connection, poolclass=StaticPool)
        return cls(engine, "the temporary store")

    def close(self) -> None:
        self._kept_open = 0
        while connection := self._take_idle():
            connection.close()
        self._engine.dispose()

    def reading(self) -> AbstractContextManager[Connection]:
        return self._transaction(flush=None)

    @contextmanager
    def writing(self, *, flush: bool) -> Iterator[Connection]:
        if flush and self._flushes_slowly:
            about_to_wait()
        with holding(self._writer), self._transaction(flush=flush) as connection:
            yield connection
            written_at = time.monotonic()
        if flush:
            self._flushes_slowly = time.monotonic() - written_at > _SLOW_FLUSH_SECONDS

    def appending(self) -> AbstractContextManager[Connection]:
        return self.writing(flush=True)

    def prepare(self) -> None:
        with self.writing(flush=True) as connection:
            migrate.prepare(connection, self.name)

    def note_bulk_load(self) -> None:
        """Its plans need no statistics."""

    def empty_log(self) -> bool:
        with self._writer, explained(self.name), self._engine.connect() as connection:
            _set(connection, "busy_timeout", 5000)
            was_blocked = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        return not was_blocked

    def copy_to(self, file: Path) -> None:
        with self._engine.connect() as connection:
            _set(connection, "busy_timeout", _BUSY_SECONDS * 1000)
            _set(connection, "synchronous", "FULL")
            connection.exec_driver_sql("VACUUM INTO ?", (str(file.resolve()),))

    @contextmanager
    def _transaction(self, *, flush: bool | None) -> Iterator[Connection]:
        """`flush` is None for a read."""
        with explained(self.name):
            connection = self._take_idle() or self._connect()
            try:
                self._begin(connection, flush=flush)
                yield connection
                # By the driver: Core may not know of the transaction, and if its own commit
                # fails, it returns the connection to the pool with the transaction open.
                _driver_of(connection).commit()
                if connection.in_transaction():
                    connection.commit()
            except BaseException:
                connection.close()  # the pool rolls back what is left open
                raise
            if len(self._idle) < self._kept_open:
                self._idle.append(connection)
            else:
                connection.close()

    def _connect(self) -> Connection:
        about_to_wait()
        return self._engine.connect()

    def _take_idle(self) -> Connection | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def _begin(self, connection: Connection, *, flush: bool | None) -> None:
        is_read, may_wait = flush is None, this_thread.may_wait
        _set(connection, "busy_timeout", _BUSY_SECONDS * 1000 if is_read or may_wait else 0)
        if not is_read:
            _set(connection, "synchronous", "FULL" if flush else "NORMAL")
        # A scratch store lives in its cache, while it fits. To short work any size will do.
        if may_wait and self._engine.url.database:
            _set(connection, "cache_size", -(_READING_CACHE_KIB if is_read else _WRITING_CACHE_KIB))
        try:
            _driver_of(connection).execute("BEGIN" if is_read else "BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname.startswith("SQLITE_BUSY"):  # another process is writing
                about_to_wait()
            raise


def _driver_of(connection: Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.dbapi_connection)


def _set(connection: Connection, pragma: str, value: int | str) -> None:
    known = connection.info
    if known.get(pragma) != value:
        _driver_of(connection).execute(f"PRAGMA {pragma} = {value}")
        known[pragma] = value


@cache
def _shared_dialect() -> Dialect:
    engine = create_engine("sqlite://", poolclass=NullPool)
    with engine.connect():  # from which it learns SQLite's version
        return engine.dialect


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turns the failures of a database that a user can mend into messages."""
    try:
        yield
    except (exc.DBAPIError, sqlite3.Error) as error:
        # A full disk undoes the whole transaction, so going back to a savepoint fails after it.
        cause: BaseException | None = getattr(error, "orig", error)
        while cause is not None:
            code = "_".join(getattr(cause, "sqlite_errorname", "").split("_")[:2])
            if fix := _FIXES.get(code):
                raise UnavailableError.of("store", f"cannot use {name}: {cause}", fix) from None
            cause = cause.__context__
        raise


def _make_durable(connection: sqlite3.Connection, _entry: ConnectionPoolEntry) -> None:
    connection.isolation_level = None  # we begin transactions ourselves
    connection.execute("PRAGMA page_size = 16384")  # a job's content is often tens of kilobytes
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


def layout_of(file: Path) -> Layout:
    uri = f"{file.resolve().as_uri()}?mode=rw"
    with explained(str(file)), closing(sqlite3.connect(uri, uri=True)) as connection:
        tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        if "alembic_version" not in tables:
            return Layout(None, bool(tables))
        row = connection.execute("SELECT version_num FROM alembic_version").fetchone()
        return Layout(row and row[0], True)
