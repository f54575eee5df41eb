"""A tenant's two advisory locks, which last for a transaction.

The writer holds one. Appends to the inbox share the other, which an erasure takes for itself.
"""

import hashlib
import time

import psycopg
from sqlalchemy import Connection, exc

SCHEMA = "schema"  # in a connection's `info`
WRITER, APPENDS = 0, 1
_BUSY_SECONDS = 60

# The server's time-outs do not end a client that stopped half-way through a COPY or a result.
_END_STALLED = """
SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE locktype = 'advisory' AND granted AND objsubid = 2 AND classid = {key}
  AND datname = current_database() AND usename = current_user
  AND wait_event IN ('ClientRead', 'ClientWrite')
  AND state_change < clock_timestamp() - interval '{seconds} s'
"""


def _key_of(schema: str) -> int:
    """Tenants whose keys were alike would only wait for each other."""
    return int.from_bytes(hashlib.sha256(schema.encode()).digest()[:4]) >> 1


def taking(schema: str, lock: int, *, shared: bool = False) -> str:
    return f"SELECT pg_advisory_xact_lock{'_shared' * shared}({_key_of(schema)}, {lock})"


def begin_with_lock(connection: Connection, schema: str, begin: str, stall_seconds: int) -> None:
    """`begin` ends by taking a lock, under a short `lock_timeout`."""
    deadline = time.monotonic() + max(_BUSY_SECONDS, 2 * stall_seconds)
    connection.info[SCHEMA] = schema
    while True:
        try:
            connection.exec_driver_sql(begin)
        except exc.DBAPIError as error:
            is_held = isinstance(error.orig, psycopg.errors.LockNotAvailable)
            if not is_held or time.monotonic() > deadline:
                raise
            connection.rollback()
            ending = _END_STALLED.format(key=_key_of(schema), seconds=stall_seconds)
            connection.exec_driver_sql(ending)
        else:
            return


def stop_appends(connection: Connection) -> None:
    connection.exec_driver_sql(taking(connection.info[SCHEMA], APPENDS))
