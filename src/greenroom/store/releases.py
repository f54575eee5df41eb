"""Release checks: those under way, and the sealed files of the finished."""

from collections.abc import Mapping
from typing import Literal

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, func, insert, select, update

from greenroom.core.diagnostic import Diagnostic
from greenroom.store.interned import next_number
from greenroom.store.schema import releases


class Entry(Struct, kw_only=True):
    id: str  # the report's run id
    status: Literal["running", "finished", "failed"] = "running"
    started_at: int
    started_by: str
    heard_at: int  # when whatever runs it last gave a sign of life
    revision: str
    doing: str = ""
    done: int = 0  # checks
    total: int = 0
    problem: Diagnostic | None = None
    verdict: Literal["passed", "blocked"] | None = None
    summary: str | None = None


_encode = msgspec.json.encode
_decode_entry = msgspec.json.Decoder(Entry).decode
_decode_files = msgspec.json.Decoder(dict[str, str]).decode


def put_entry(
    connection: Connection, entry: Entry, files: Mapping[str, bytes] | None = None
) -> None:
    texts = {name: data.decode() for name, data in (files or {}).items()}
    values = {"entry": _encode(entry), "files": _encode(texts) if texts else None}
    known = update(releases).where(releases.c.id == entry.id).values(values)
    if not connection.execute(known).rowcount:
        row = {"number": next_number(connection, releases), "id": entry.id, **values}
        connection.execute(insert(releases), row)


def read_entry(connection: Connection, release: str) -> Entry | None:
    body = connection.scalar(select(releases.c.entry).where(releases.c.id == release))
    return _decode_entry(body) if body else None


def read_files(connection: Connection, release: str) -> dict[str, str]:
    body = connection.scalar(select(releases.c.files).where(releases.c.id == release))
    return _decode_files(body) if body else {}


def latest_entries(connection: Connection, limit: int, offset: int = 0) -> tuple[int, list[Entry]]:
    """How many there are, and some of them, the newest first."""
    query = select(releases.c.entry).order_by(releases.c.number.desc())
    found = list(map(_decode_entry, connection.scalars(query.limit(limit or None).offset(offset))))
    return connection.scalar(select(func.count()).select_from(releases)) or 0, found
