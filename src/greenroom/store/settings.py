"""A tenant's settings, and the counter that tells caches when its jobs have changed."""

import secrets
from typing import Literal, TypeAlias

from sqlalchemy import Connection, delete, insert, select

from greenroom.store.database import Store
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


def read_setting(connection: Connection, name: Name) -> str | None:
    value: str | None = connection.scalar(select(settings.c.value).where(settings.c.name == name))
    return value


def write_setting(connection: Connection, name: Name, value: str | None) -> None:
    connection.execute(delete(settings).where(settings.c.name == name))
    if value is not None:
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
    write_setting(connection, "jobs_version", str(jobs_version(connection) + 1))
