"""Change requests. They hold no content and no job's id."""

import msgspec
from sqlalchemy import Connection, func, insert, select, update

from greenroom.policy.change_request import ChangeRequest, Status
from greenroom.store.interned import next_number
from greenroom.store.schema import changes

_decode = msgspec.json.Decoder(ChangeRequest).decode


def add_change(connection: Connection, change: ChangeRequest) -> None:
    row = {"number": next_number(connection, changes), "id": change.id, "status": change.status}
    connection.execute(insert(changes), {**row, "body": msgspec.json.encode(change)})


def update_change(connection: Connection, change: ChangeRequest) -> None:
    row = {"status": change.status, "body": msgspec.json.encode(change)}
    connection.execute(update(changes).where(changes.c.id == change.id), row)


def find_change(connection: Connection, change_id: str) -> ChangeRequest | None:
    body = connection.scalar(select(changes.c.body).where(changes.c.id == change_id))
    return None if body is None else _decode(body)


def latest_changes(
    connection: Connection, status: Status | None, limit: int = 0, offset: int = 0
) -> list[ChangeRequest]:
    """The newest first. A `limit` of 0 is all."""
    query = select(changes.c.body).order_by(changes.c.number.desc())
    query = query if status is None else query.where(changes.c.status == status)
    return list(map(_decode, connection.scalars(query.limit(limit or None).offset(offset))))


def count_changes(connection: Connection, status: Status | None) -> int:
    query = select(func.count()).select_from(changes)
    query = query if status is None else query.where(changes.c.status == status)
    return connection.scalar(query) or 0
