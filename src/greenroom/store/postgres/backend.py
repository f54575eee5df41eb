"""A tenant's transactions. Each begins in one round trip, with its settings and its lock."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, text

from greenroom.store import migrate
from greenroom.store.copying import copy_table
from greenroom.store.database import Store
from greenroom.store.postgres import locks, tables
from greenroom.store.postgres.failures import explained
from greenroom.store.postgres.server import Server
from greenroom.store.promptly import holding
from greenroom.store.schema import REVISION, metadata

# Any other choice of the server's is at least as safe, and may be what its standbys need.
_FLUSHED = (
    "SELECT set_config('synchronous_commit', 'on', true) "
    "WHERE current_setting('synchronous_commit') = 'off'"
)
_UNFLUSHED = "SET LOCAL synchronous_commit = off"
_UNHURRIED = "SET LOCAL statement_timeout = 0"
_AT_LEISURE = "SET LOCAL idle_in_transaction_session_timeout = '1h'; SET LOCAL enable_seqscan = on"
_ALL_TABLES = ", ".join(f'"{name}"' for name in metadata.tables)
_HAS_SCHEMA = text("SELECT 1 FROM pg_namespace WHERE nspname = :name")


class PostgresBackend:
    def __init__(self, server: Server, schema: str, name: str) -> None:
        self._server, self._schema, self.name = server, schema, name
        self._writer = threading.Lock()  # threads queue here, and not each with a connection
        within = f'SET LOCAL search_path = "{schema}"; SET LOCAL jit = off'
        self._begin_reading = (
            f"BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY; {within}; "
            "SET LOCAL idle_in_transaction_session_timeout = '1h'"
        )
        stall = server.address.stall_seconds
        # Each statement sees all that was committed before the lock came. A write goes by keys,
        # in tables that may have grown a thousandfold since the planner last counted them.
        self._begin_writing = (
            f"BEGIN ISOLATION LEVEL READ COMMITTED; {within}; SET LOCAL enable_seqscan = off; "
            f"SET LOCAL idle_in_transaction_session_timeout = '{stall}s'; "
            f"SET LOCAL lock_timeout = '{min(stall, 5)}s'"
        )
        server.users.add(self)

    @property
    def connections_made(self) -> int:
        return self._server.connections_made

    def close(self) -> None:
        self._server.users.discard(self)
        self._server.close_if_unused()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        def begin(connection: Connection) -> None:
            connection.exec_driver_sql(self._begin_reading)

        server = self._server
        with explained(self.name), server.turn(to_write=False), server.transaction(begin) as view:
            yield view

    @contextmanager
    def writing(self, *, flush: bool) -> Iterator[Connection]:
        lock = locks.taking(self._schema, locks.WRITER)
        with (
            holding(self._writer),
            self._server.turn(to_write=True),
            self._under(lock, flush=flush) as connection,
        ):
            yield connection

    @contextmanager
    def appending(self) -> Iterator[Connection]:
        lock = locks.taking(self._schema, locks.APPENDS, shared=True)
        with self._server.turn(to_write=False), self._under(lock, flush=True) as connection:
            yield connection

    @contextmanager
    def _under(self, lock: str, *, flush: bool) -> Iterator[Connection]:
        durability = _FLUSHED if flush else _UNFLUSHED
        statements = f"{self._begin_writing}; {durability}; {lock}; SET LOCAL lock_timeout = '60s'"
        begin = partial(
            locks.begin_with_lock,
            schema=self._schema,
            begin=statements,
            stall_seconds=self._server.address.stall_seconds,
        )
        with explained(self.name), self._server.transaction(begin, is_patient=True) as connection:
            yield connection

    def prepare(self) -> None:
        with self._prepared():
            pass

    @contextmanager
    def filling(self) -> Iterator[Connection]:
        """One long write of rows that bring their own numbers, which also makes the tables."""
        with self._prepared() as connection:
            connection.exec_driver_sql(_AT_LEISURE)
            locks.stop_appends(connection)
            yield connection
            tables.pass_given_numbers(connection)
            connection.exec_driver_sql(f"ANALYZE {_ALL_TABLES}")

    @contextmanager
    def _prepared(self) -> Iterator[Connection]:
        """Under the writer's lock, so whoever comes second finds the work done."""
        with self.writing(flush=True) as connection:
            connection.exec_driver_sql(_UNHURRIED)
            # IF NOT EXISTS would ask for a privilege that the owner of a given schema may lack.
            if not connection.scalar(_HAS_SCHEMA, {"name": self._schema}):
                connection.exec_driver_sql(f'CREATE SCHEMA "{self._schema}"')
            found = migrate.revision_of(connection)
            migrate.prepare(connection, self.name)
            if found is None:
                tables.adapt_new_tables(connection)
            if found != REVISION:
                tables.adapt_columns(connection)
            yield connection

    def note_bulk_load(self) -> None:
        with self.writing(flush=True) as connection:
            locks.stop_appends(connection)
            tables.pass_given_numbers(connection)
        with self._server.turn(to_write=False), self._under(_UNHURRIED, flush=True) as connection:
            connection.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {_ALL_TABLES}")

    def empty_log(self) -> bool:
        """The server's log is not ours to empty."""
        return False

    def copy_to(self, file: Path) -> None:
        with closing(Store.open(file)) as copy, self.reading() as source:
            for table in metadata.tables.values():
                with copy.writing() as target:
                    copy_table(source, target, table)
