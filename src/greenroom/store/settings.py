"""A tenant's settings, and the counter that tells caches when its jobs have changed."""

import secrets
from typing import Literal, TypeAlias

from sqlalchemy import (
    BigInteger,
    Connection,
    String,
    bindparam,
    cast,
    delete,
    insert,
    select,
    update,
)

from greenroom.store.database import Prepared, Store
from greenroom.store.schema import settings

Name: TypeAlias = Literal[
    "retention_days",
    "folder",
    "jobs_version",
    "owner_signed_in",
    "edge_runner",
    "studio_url",
    "draft_model",
    "store_id",
]
_IS_NAMED = settings.c.name == bindparam("named")
_READ = Prepared(select(settings.c.value).where(_IS_NAMED))
_CHANGE = Prepared(update(settings).where(_IS_NAMED).values(value=bindparam("value")))
_ONE_MORE = cast(cast(settings.c.value, BigInteger) + 1, String)
_COUNT_UP = Prepared(update(settings).where(_IS_NAMED).values(value=_ONE_MORE))


def read_setting(connection: Connection, name: Name) -> str | None:
    rows = _READ(connection, named=name).fetchall()
    return str(rows[0][0]) if rows else None


def write_setting(connection: Connection, name: Name, value: str | None) -> None:
    if value is None:
        connection.execute(delete(settings).where(settings.c.name == name))
    elif not _CHANGE(connection, named=name, value=value).rowcount:
        connection.execute(insert(settings).values(name=name, value=value))


def store_id(store: Store) -> str:
    """Tells it from other stores, wherever it is moved. It is made at the first need."""
    with store.reading() as connection:
        if known := read_setting(connection, "store_id"):
            return known
    with store.writing() as connection:
        made = read_setting(connection, "store_id") or secrets.token_hex(6)
        write_setting(connection, "store_id", made)
    return made


def jobs_version(connection: Connection) -> int:
    return int(read_setting(connection, "jobs_version") or 0)


def note_jobs_changed(connection: Connection) -> None:
    if not _COUNT_UP(connection, named="jobs_version").rowcount:
        write_setting(connection, "jobs_version", "1")
