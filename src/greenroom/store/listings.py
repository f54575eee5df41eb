"""What each Python or MCP source listed when it was last started."""

from sqlalchemy import Connection, delete, insert, select

from greenroom.store.schema import listings


def stored_listings(connection: Connection) -> dict[str, bytes]:
    return {row.source: row.body for row in connection.execute(select(listings))}


def store_listing(connection: Connection, source: str, body: bytes) -> None:
    connection.execute(delete(listings).where(listings.c.source == source))
    connection.execute(insert(listings), {"source": source, "body": body})
