"""This process's connections to one database, which all its tenants share.

A connection keeps nothing from one transaction to the next: no setting, lock or prepared statement.
"""

import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus
from sqlalchemy import Connection, create_engine, event, exc

from greenroom.core.errors import GreenroomError, UnavailableError
from greenroom.store.postgres.address import Address
from greenroom.store.postgres.dialect import CURSORS, SCHEME
from greenroom.store.postgres.values import ADAPTERS
from greenroom.store.promptly import about_to_wait

_TURN_SECONDS = 60
_PATIENT_SECONDS = 10  # for which a write waits for a server that has just gone
_RETRY_SECONDS = 0.1


class Server:
    def __init__(self, address: Address) -> None:
        self.address = address
        self.connections_made = 0
        self.users: set[object] = set()  # the stores that are open
        self._lost_at = float("-inf")
        self._engine = create_engine(
            SCHEME,
            creator=self._connect,
            pool_size=address.pool_size,
            max_overflow=-1,  # `turn` is the bound
            pool_use_lifo=True,
            use_native_hstore=False,
            hide_parameters=True,  # they are content
        )
        event.listen(self._engine, "invalidate", self._note_loss)
        # Apart, so that readers who wait to write cannot keep the writer from its connection.
        writers = address.pool_size // 2
        self._turns = {
            True: threading.Semaphore(writers),
            False: threading.Semaphore(address.pool_size - writers),
        }
        self._held: Counter[int] = Counter()  # by thread

    def close_if_unused(self) -> None:
        if not self.users:
            self._engine.pool.dispose()

    @contextmanager
    def turn(self, *, to_write: bool) -> Iterator[None]:
        """A thread that has a turn needs no second: waiting for one could be for ever."""
        about_to_wait()
        thread, turns = threading.get_ident(), self._turns[to_write]
        is_first = not self._held[thread]
        if is_first and not turns.acquire(timeout=_TURN_SECONDS):
            message = f"cannot use {self.address.name}: this process's connections are all busy"
            raise UnavailableError.of(
                "store", message, "try again, or raise `pool_size` in its URL"
            )
        self._held[thread] += 1
        try:
            yield
        finally:
            self._held[thread] -= 1
            if not self._held[thread]:
                del self._held[thread]
            if is_first:
                turns.release()

    @contextmanager
    def transaction(
        self, begin: Callable[[Connection], object], *, is_patient: bool = False
    ) -> Iterator[Connection]:
        """`begin` sends BEGIN. Nothing has been done by then, so it alone is tried again."""
        with self._begun(begin, is_patient=is_patient) as connection:
            cursors = connection.info[CURSORS] = list[psycopg.ServerCursor[Any]]()
            try:
                yield connection
                if driver_of(connection).pgconn.transaction_status == TransactionStatus.INERROR:
                    raise RuntimeError("a failed statement was passed over; nothing is committed")
                connection.commit()
            finally:  # before another thread has the connection
                for cursor in cursors:
                    with suppress(psycopg.Error):
                        cursor.close()

    def _begun(self, begin: Callable[[Connection], object], *, is_patient: bool) -> Connection:
        is_first_try = True
        while True:
            connection = None
            try:
                connection = self._engine.connect()
                begin(connection)
            except BaseException as error:
                is_stale = isinstance(error, exc.DBAPIError) and error.connection_invalidated
                is_away = connection is None and isinstance(error, exc.OperationalError)
                if connection is not None:
                    connection.close()
                if is_stale and is_first_try:
                    is_first_try = False
                elif (is_stale or is_away) and is_patient and self._has_just_gone:
                    time.sleep(_RETRY_SECONDS)
                else:
                    raise
            else:
                return connection

    @property
    def _has_just_gone(self) -> bool:
        return time.monotonic() < self._lost_at + _PATIENT_SECONDS

    def _note_loss(self, *_: object) -> None:
        self._lost_at = time.monotonic()

    def _connect(self) -> psycopg.Connection[Any]:
        # A statement that was prepared while a table was small would go on scanning it.
        connection = psycopg.connect(
            self.address.conninfo, autocommit=True, prepare_threshold=None, context=ADAPTERS
        )
        self.connections_made += 1
        encoding = connection.info.parameter_status("server_encoding")
        if encoding not in ("UTF8", "SQL_ASCII"):
            connection.close()
            message = f"{self.address.name} has the encoding {encoding}, which cannot hold all text"
            fix = "make one with `createdb --encoding UTF8 --template template0`"
            raise GreenroomError.of("bad-database", message, fix)
        return connection


def driver_of(connection: Connection) -> psycopg.Connection[Any]:
    driver = connection.connection.driver_connection
    assert isinstance(driver, psycopg.Connection)
    return driver


_making = threading.Lock()
_servers = cache(Server)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_servers.cache_clear)


def server_at(address: Address) -> Server:
    with _making:
        return _servers(address)
