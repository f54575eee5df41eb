"""A tenant's settings, and the counter that tells caches when its jobs have changed."""

from typing import Literal, TypeAlias

from sqlalchemy import Connection, delete, insert, select

from greenroom.store.schema import settings

Name: TypeAlias = Literal[
    "retention_days",
    "folder",
    "jobs_version",
    "owner_signed_in",
    "edge_runner",
    "studio_url",
    "draft_model",
]


def read_setting(connection: Connection, name: Name) -> str | None:
    value: str | None = connection.scalar(select(settings.c.value).where(settings.c.name == name))
    return value


def write_setting(connection: Connection, name: Name, value: str | None) -> None:
    connection.execute(delete(settings).where(settings.c.name == name))
    if value is not None:
        connection.execute(insert(settings).values(name=name, value=value))


def jobs_version(connection: Connection) -> int:
    return int(read_setting(connection, "jobs_version") or 0)


def note_jobs_changed(connection: Connection) -> None:
    write_setting(connection, "jobs_version", str(jobs_version(connection) + 1))
