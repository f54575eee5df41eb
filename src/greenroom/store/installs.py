"""Each install and rollback. The last one says what runs."""

import msgspec
from sqlalchemy import Connection, insert, select

from greenroom.store.schema import installs

_NEWEST_FIRST = installs.c.number.desc()


def last_install(connection: Connection) -> tuple[int, str] | None:
    """Its number, and its revision."""
    query = select(installs.c.number, installs.c.revision).order_by(_NEWEST_FIRST).limit(1)
    row = connection.execute(query).first()
    return (row.number, row.revision) if row else None


def add_install(
    connection: Connection, number: int, revision: str, body: bytes, listings: dict[str, bytes]
) -> None:
    listed = msgspec.json.encode({name: msgspec.Raw(one) for name, one in listings.items()})
    row = {"number": number, "revision": revision, "body": body, "listings": listed}
    connection.execute(insert(installs), row)


def install_bodies(connection: Connection) -> list[bytes]:
    """Newest first."""
    return list(connection.scalars(select(installs.c.body).order_by(_NEWEST_FIRST)))


def installed_listings(
    connection: Connection, revision: str, number: int | None = None
) -> dict[str, bytes] | None:
    """What its sources listed for that install, or for its last. None if it was never installed."""
    query = select(installs.c.listings).where(installs.c.revision == revision)
    if number is not None:
        query = query.where(installs.c.number == number)
    body = connection.scalar(query.order_by(_NEWEST_FIRST).limit(1))
    if body is None:
        return None
    listed = msgspec.json.decode(body, type=dict[str, msgspec.Raw])
    return {name: bytes(one) for name, one in listed.items()}
