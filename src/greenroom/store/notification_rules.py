"""Which events go to which webhook, and who may send there now."""

from typing import Literal, NamedTuple, TypeAlias

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, delete, insert, or_, select, update

from greenroom.core.events import EventType
from greenroom.store.database import Prepared
from greenroom.store.schema import deliveries, notification_rules, told_ends

Format: TypeAlias = Literal["webhook", "slack"]
DISABLED = 2**62  # held until then


class NotificationRule(Struct, frozen=True, kw_only=True):
    """Holds two secrets, so it never leaves an operation."""

    name: str
    url: str
    secret: str
    format: Format
    events: tuple[EventType, ...]
    created_at: int
    created_by: str

    def __repr__(self) -> str:
        return f"NotificationRule({self.name!r})"


class ToldEnd(NamedTuple):
    rule: str  # of the policy
    ends_at: int
    told: str  # the notification rule


_columns = notification_rules.c
_decode = msgspec.json.Decoder(NotificationRule).decode
_ALL = Prepared(select(_columns.body).order_by(_columns.name))


def all_rules(connection: Connection) -> list[NotificationRule]:
    return [_decode(body) for (body,) in _ALL(connection).fetchall()]


def add_rule(connection: Connection, rule: NotificationRule) -> None:
    row = {"name": rule.name, "body": msgspec.json.encode(rule)}
    connection.execute(insert(notification_rules), row)


def remove_rule(connection: Connection, name: str) -> None:
    """With its deliveries, sent or not."""
    connection.execute(delete(deliveries).where(deliveries.c.rule == name))
    connection.execute(delete(told_ends).where(told_ends.c.told == name))
    connection.execute(delete(notification_rules).where(_columns.name == name))


def free_rules(connection: Connection, now: int) -> list[NotificationRule]:
    """Those that no sender holds, and that do not rest after a failure."""
    is_free = or_(_columns.held_until.is_(None), _columns.held_until <= now)
    return [_decode(body) for body in connection.scalars(select(_columns.body).where(is_free))]


def disabled_rules(connection: Connection) -> set[str]:
    return set(connection.scalars(select(_columns.name).where(_columns.held_until == DISABLED)))


def hold(connection: Connection, name: str, holder: str, until: int) -> None:
    held = update(notification_rules).where(_columns.name == name)
    connection.execute(held.values(holder=holder, held_until=until))


def let_go(connection: Connection, name: str, holder: str | None, rest_until: int | None) -> bool:
    """False if another has taken it since. With no holder, it ends a rest."""
    held = update(notification_rules).where(_columns.name == name, _columns.holder == holder)
    return connection.execute(held.values(holder=None, held_until=rest_until)).rowcount == 1


def ends_told(connection: Connection) -> set[ToldEnd]:
    return {ToldEnd(*row) for row in connection.execute(select(told_ends))}


def set_ends_told(connection: Connection, ends: set[ToldEnd]) -> None:
    connection.execute(delete(told_ends))
    if ends:
        connection.execute(insert(told_ends), [one._asdict() for one in ends])
