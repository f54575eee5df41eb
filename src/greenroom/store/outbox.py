"""The outbox: each event, once for each notification rule that wants it."""

import secrets
from collections import Counter
from typing import Any, Literal, NamedTuple, TypeAlias

import msgspec
from sqlalchemy import ColumnElement, Connection, Row, delete, func, insert, select, update

from greenroom.core.codec import encoded
from greenroom.core.durations import DAY
from greenroom.core.events import ApprovalAsked, Event
from greenroom.store.database import HAS_QUEUED
from greenroom.store.notification_rules import all_rules
from greenroom.store.schema import deliveries

KEPT_DAYS = 30
DeliveryStatus: TypeAlias = Literal["pending", "delivered", "failed"]
_decode = msgspec.json.Decoder(Event).decode


class Delivery(NamedTuple):
    id: str  # the same for every try
    rule: str
    event: Event
    created_at: int
    status: DeliveryStatus = "pending"
    due_at: int | None = None
    tries: int = 0
    tried_at: int | None = None
    problem: str | None = None


def emit(connection: Connection, event: Event, now: int) -> None:
    """In the transaction of what it tells, so that neither exists without the other."""
    for rule in all_rules(connection):
        if event.type in rule.events:
            add_delivery(connection, new_delivery(rule.name, event, now))


def new_delivery(rule: str, event: Event, now: int) -> Delivery:
    return Delivery(f"msg_{secrets.token_hex(12)}", rule, event, now, due_at=now)


def add_delivery(connection: Connection, one: Delivery) -> None:
    job = one.event.job if isinstance(one.event, ApprovalAsked) else None
    is_old = deliveries.c.created_at < one.created_at - KEPT_DAYS * DAY
    connection.execute(delete(deliveries).where(is_old))
    row = {**one._asdict(), "job": job, "event": encoded(one.event)[1]}
    connection.execute(insert(deliveries), row)
    connection.info[HAS_QUEUED] = True


def update_delivery(connection: Connection, one: Delivery) -> None:
    names = ("status", "due_at", "tries", "tried_at", "problem")
    values = {name: getattr(one, name) for name in names}
    connection.execute(update(deliveries).where(deliveries.c.id == one.id).values(values))


def next_due(connection: Connection, rule: str, now: int) -> Delivery | None:
    query = select(deliveries).where(*_among(rule, "pending"), deliveries.c.due_at <= now)
    query = query.order_by(deliveries.c.due_at, deliveries.c.created_at)
    row = connection.execute(query.limit(1)).first()
    return None if row is None else _delivery(row)


def delivery_of(connection: Connection, delivery: str) -> Delivery | None:
    row = connection.execute(select(deliveries).where(deliveries.c.id == delivery)).first()
    return None if row is None else _delivery(row)


def find_deliveries(
    connection: Connection, rule: str | None, status: DeliveryStatus | None, limit: int, offset: int
) -> tuple[int, list[Delivery]]:
    """How many there are, and the newest `limit` of them (0: all)."""
    where = _among(rule, status)
    newest_first = (deliveries.c.created_at.desc(), deliveries.c.rule.desc())
    query = select(deliveries).where(*where).order_by(*newest_first)
    rows = connection.execute(query.limit(limit or None).offset(offset)).all()
    total = connection.scalar(select(func.count()).select_from(deliveries).where(*where))
    return total or 0, list(map(_delivery, rows))


def count_deliveries(connection: Connection) -> Counter[tuple[str, str]]:
    """By rule and status."""
    key = (deliveries.c.rule, deliveries.c.status)
    rows = connection.execute(select(*key, func.count()).group_by(*key))
    return Counter({(rule, status): number for rule, status, number in rows})


def count_overdue(connection: Connection, rule: str, before: int) -> int:
    """Those that still wait, though they were queued before then."""
    is_old = deliveries.c.created_at < before
    return connection.scalar(select(func.count()).where(*_among(rule, "pending"), is_old)) or 0


def queue_again(connection: Connection, rule: str, delivery: str | None, now: int) -> int:
    """That one, or else all of the rule's that are not delivered, with their tries restored."""
    chosen = deliveries.c.id == delivery if delivery else deliveries.c.status != "delivered"
    again = update(deliveries).where(deliveries.c.rule == rule, chosen)
    connection.info[HAS_QUEUED] = True
    return connection.execute(again.values(status="pending", due_at=now, tries=0)).rowcount


def _among(rule: str | None, status: DeliveryStatus | None) -> list[ColumnElement[bool]]:
    wanted = ((deliveries.c.rule, rule), (deliveries.c.status, status))
    return [column == value for column, value in wanted if value]


def _delivery(row: Row[*tuple[Any, ...]]) -> Delivery:
    values = {name: getattr(row, name) for name in Delivery._fields}
    return Delivery(**values)._replace(event=_decode(row.event))
