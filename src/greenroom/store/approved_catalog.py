"""Under four eyes, what the gate may take each function to be."""

import msgspec
from sqlalchemy import Connection, delete, insert, select

from greenroom.policy.inventory import Inventory
from greenroom.store.database import Prepared
from greenroom.store.schema import approved_catalog

_NUMBER = Prepared(select(approved_catalog.c.number))
_decode = msgspec.json.Decoder(Inventory).decode


def catalog_number(connection: Connection) -> int:
    """It rises with each change, and is 0 while four eyes is off."""
    rows = _NUMBER(connection).fetchall()
    return int(rows[0][0]) if rows else 0


def read_catalog(connection: Connection) -> Inventory | None:
    body = connection.scalar(select(approved_catalog.c.body))
    return None if body is None else _decode(body)


def write_catalog(connection: Connection, known: Inventory | None) -> None:
    number = catalog_number(connection) + 1
    connection.execute(delete(approved_catalog))
    if known is not None:
        row = {"number": number, "body": msgspec.json.encode(known)}
        connection.execute(insert(approved_catalog), row)
