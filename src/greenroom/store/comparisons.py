"""Comparisons of a draft with its baseline: those under way, and the reports of the finished."""

from typing import Literal

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, delete, func, insert, select, update

from greenroom.core.diagnostic import Diagnostic
from greenroom.evals.comparing.report import Comparison
from greenroom.store.interned import next_number
from greenroom.store.schema import comparisons


class Entry(Struct, kw_only=True):
    """A comparison without its cases. It holds no content."""

    id: str
    agent: str
    status: Literal["running", "stopping", "finished", "failed"] = "running"
    started_at: int
    started_by: str
    heard_at: int  # when whatever runs it last gave a sign of life
    done: int = 0  # pairs of runs
    total: int = 0
    baseline: str
    draft: str
    problem: Diagnostic | None = None
    totals: Comparison | None = None  # its report, with no rows

    @property
    def is_under_way(self) -> bool:
        return self.status in ("running", "stopping")


_encode = msgspec.json.encode
_decode_entry = msgspec.json.Decoder(Entry).decode


def add_entry(connection: Connection, entry: Entry) -> None:
    number = next_number(connection, comparisons)
    row = {"number": number, "id": entry.id, "agent": entry.agent, "entry": _encode(entry)}
    connection.execute(insert(comparisons), row)


def write_entry(connection: Connection, entry: Entry, report: Comparison | None = None) -> None:
    values = {"entry": _encode(entry), "report": report and _encode(report)}
    connection.execute(update(comparisons).where(comparisons.c.id == entry.id).values(values))


def read_entry(connection: Connection, comparison: str) -> Entry | None:
    found = connection.scalar(select(comparisons.c.entry).where(comparisons.c.id == comparison))
    return _decode_entry(found) if found else None


def read_report(connection: Connection, comparison: str) -> Comparison | None:
    found = connection.scalar(select(comparisons.c.report).where(comparisons.c.id == comparison))
    return msgspec.json.decode(found, type=Comparison) if found else None


def latest_entries(
    connection: Connection, agent: str | None, limit: int, offset: int = 0
) -> tuple[int, list[Entry]]:
    """How many there are, and some of them, the newest first."""
    fitting = [comparisons.c.agent == agent] if agent else []
    query = select(comparisons.c.entry).where(*fitting).order_by(comparisons.c.number.desc())
    found = list(map(_decode_entry, connection.scalars(query.limit(limit or None).offset(offset))))
    total = connection.scalar(select(func.count()).select_from(comparisons).where(*fitting))
    return total or 0, found


def remove_older(connection: Connection, cutoff: int) -> int:
    """Those last heard of before then. Returns how many."""
    old = [one.id for one in latest_entries(connection, None, 0)[1] if one.heard_at < cutoff]
    for comparison in old:
        remove_entry(connection, comparison)
    return len(old)


def remove_entry(connection: Connection, comparison: str) -> None:
    connection.execute(delete(comparisons).where(comparisons.c.id == comparison))
