"""Each install and rollback. The last one says what runs."""

import msgspec
from sqlalchemy import Connection, bindparam, insert, select

from greenroom.store.database import Prepared
from greenroom.store.schema import installs

_NEWEST_FIRST = installs.c.number.desc()
_LAST = Prepared(select(installs.c.number, installs.c.revision).order_by(_NEWEST_FIRST).limit(1))
_LISTED = select(installs.c.listings).where(installs.c.revision == bindparam("revision"))
_LISTED_LAST = Prepared(_LISTED.order_by(_NEWEST_FIRST).limit(1))
_LISTED_FOR = Prepared(_LISTED.where(installs.c.number == bindparam("number")))


def last_install(connection: Connection) -> tuple[int, str] | None:
    """Its number, and its revision."""
    rows = _LAST(connection).fetchall()
    return (rows[0][0], rows[0][1]) if rows else None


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
    query = _LISTED_LAST if number is None else _LISTED_FOR
    rows = query(connection, revision=revision, number=number).fetchall()
    if not rows or rows[0][0] is None:
        return None
    listed = msgspec.json.decode(rows[0][0], type=dict[str, msgspec.Raw])
    return {name: bytes(one) for name, one in listed.items()}
