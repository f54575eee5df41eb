"""The audit trail's table, which only grows."""

from collections.abc import Iterator
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Connection, Row, func, insert, or_, select

from greenroom.core.audit import START, AuditEntry
from greenroom.core.codec import encoded, whole_characters
from greenroom.core.figures import to_the_second
from greenroom.core.message import Json
from greenroom.store.database import STREAMED, Prepared
from greenroom.store.schema import audit

_NEWEST = Prepared(select(audit.c.number, audit.c.hash).order_by(audit.c.number.desc()).limit(1))
_APPEND = Prepared(insert(audit))


def append_entry(
    connection: Connection,
    now: int,
    actor: str,
    action: str,
    target: str | None,
    details: dict[str, Json],
) -> None:
    """In the transaction of what it records, so that neither exists without the other."""
    number, previous = next(iter(_NEWEST(connection).fetchall()), (0, START))
    target, details = _as_read_back([target, details])
    at = to_the_second(now)
    entry = AuditEntry(number + 1, at, actor, action, target, details, previous)
    entry.hash = entry.seal()
    row = {**msgspec.structs.asdict(entry), "details": msgspec.json.encode(details).decode()}
    _APPEND(connection, **row)


def _as_read_back(value: Json) -> Json:
    try:
        return msgspec.json.decode(encoded(value)[1])
    except TypeError:  # a subclass of str or float, or a key that is null or a boolean
        return whole_characters(value)


def all_entries(connection: Connection, after: int = 0) -> Iterator[AuditEntry]:
    query = select(audit).where(audit.c.number > after).order_by(audit.c.number)
    return map(_entry, connection.execute(query, execution_options=STREAMED))


def head_before(connection: Connection, latest: int) -> tuple[int, str]:
    """The number and hash of the entry that the `latest` entries follow."""
    query = select(audit.c.number, audit.c.hash).order_by(audit.c.number.desc())
    row = connection.execute(query.limit(1).offset(latest)).first()
    return (row.number, row.hash) if row else (0, START)


def find_entries(
    connection: Connection,
    *,
    actor: str | None,
    action: str | None,
    target: str | None,
    since: int | None,
    limit: int,
    offset: int,
) -> tuple[int, list[AuditEntry]]:
    """How many match, and the latest `limit` of them (0: all), oldest first."""
    conditions: list[ColumnElement[bool]] = []
    if actor:
        conditions.append(audit.c.actor == actor)
    if action:
        family = audit.c.action.startswith(f"{action}.", autoescape=True)
        conditions.append(or_(audit.c.action == action, family))
    if target:
        among = audit.c.details.contains(msgspec.json.encode(target).decode(), autoescape=True)
        conditions.append(or_(audit.c.target == target, among))
    if since:
        conditions.append(audit.c.at >= to_the_second(since))
    total = connection.scalar(select(func.count()).select_from(audit).where(*conditions)) or 0
    query = select(audit).where(*conditions).order_by(audit.c.number.desc())
    rows = connection.execute(query.limit(limit or None).offset(offset)).all()
    return total, [_entry(row) for row in reversed(rows)]


def _entry(row: Row[*tuple[Any, ...]]) -> AuditEntry:
    try:
        details = msgspec.json.decode(row.details, type=dict)
    except (ValueError, TypeError):  # tampered with: `verify` will say so
        details = {"unreadable": str(row.details)}
    return AuditEntry(**{**row._asdict(), "details": details})
