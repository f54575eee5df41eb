"""The coverage headline over time, for each set of filters."""

import msgspec
from sqlalchemy import Connection, insert, select

from greenroom.coverage.report import Snapshot
from greenroom.store.schema import coverage_history as table


def read_history(connection: Connection, scope: str, most: int | None) -> list[Snapshot]:
    """The latest snapshots, oldest first."""
    query = select(table.c.body).where(table.c.scope == scope).order_by(table.c.number.desc())
    bodies = connection.scalars(query.limit(most)).all()
    return [msgspec.json.decode(body, type=Snapshot) for body in reversed(bodies)]


def add_snapshot(connection: Connection, scope: str, snapshot: Snapshot) -> None:
    connection.execute(insert(table).values(scope=scope, body=msgspec.json.encode(snapshot)))
