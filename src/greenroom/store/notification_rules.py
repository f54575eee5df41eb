"""Which events go to which webhook."""

from typing import Literal, TypeAlias

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, delete, insert, select

from greenroom.core.events import EventType
from greenroom.store.database import Prepared
from greenroom.store.schema import deliveries, notification_rules

Format: TypeAlias = Literal["webhook", "slack"]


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


_decode = msgspec.json.Decoder(NotificationRule).decode
_ALL = Prepared(select(notification_rules.c.body).order_by(notification_rules.c.name))


def all_rules(connection: Connection) -> list[NotificationRule]:
    return [_decode(body) for (body,) in _ALL(connection).fetchall()]


def add_rule(connection: Connection, rule: NotificationRule) -> None:
    row = {"name": rule.name, "body": msgspec.json.encode(rule)}
    connection.execute(insert(notification_rules), row)


def remove_rule(connection: Connection, name: str) -> None:
    """With its deliveries, sent or not."""
    connection.execute(delete(deliveries).where(deliveries.c.rule == name))
    connection.execute(delete(notification_rules).where(notification_rules.c.name == name))
