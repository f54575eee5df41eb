"""The outbox: each event, once for each notification rule that wants it."""

import secrets

from sqlalchemy import Connection, insert

from greenroom.core.codec import encoded
from greenroom.core.events import ApprovalAsked, Event
from greenroom.store.notification_rules import all_rules
from greenroom.store.schema import deliveries


def emit(connection: Connection, event: Event, now: int) -> None:
    """In the transaction of what it tells, so that neither exists without the other."""
    for rule in all_rules(connection):
        if event.type in rule.events:
            queue(connection, rule.name, event, now)


def queue(connection: Connection, rule: str, event: Event, now: int) -> str:
    delivery = f"msg_{secrets.token_hex(12)}"
    row = {
        "id": delivery,
        "rule": rule,
        "job": event.job if isinstance(event, ApprovalAsked) else None,
        "status": "pending",
        "created_at": now,
        "due_at": now,
        "tries": 0,
        "event": encoded(event)[1],
    }
    connection.execute(insert(deliveries), row)
    return delivery
