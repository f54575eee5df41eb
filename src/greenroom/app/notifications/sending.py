"""One try at one delivery, under its rule's lease, and when the next is due."""

import random
import secrets
import threading
import time

import msgspec

from greenroom.connectors import webhooks
from greenroom.connectors.webhooks import Reply
from greenroom.core.durations import DAY, HOUR, MINUTE, SECOND
from greenroom.reports.notification_bodies import slack_body, webhook_body
from greenroom.store import notification_rules, outbox
from greenroom.store.database import Store
from greenroom.store.notification_rules import DISABLED, NotificationRule
from greenroom.store.outbox import Delivery
from greenroom.store.settings import read_setting

# After each failed try but the last.
PAUSES = (5 * SECOND, MINUTE, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 5 * HOUR, 10 * HOUR, DAY)
_LEASE = MINUTE
_GONE = 410


def send(
    store: Store,
    tenant: str,
    rule: NotificationRule,
    delivery: Delivery,
    leaving: threading.Event | None = None,
) -> Reply:
    with store.reading() as connection:
        studio = read_setting(connection, "studio_url")
    if rule.format == "slack":
        body = slack_body(delivery.event, tenant, studio)
    else:
        body = webhook_body(delivery.event, delivery.created_at, tenant, studio)
    return webhooks.post(rule.url, rule.secret, delivery.id, msgspec.json.encode(body), leaving)


def send_next(store: Store, tenant: str, name: str, leaving: threading.Event) -> bool:
    """False when the rule has nothing due, rests, or is another sender's."""
    holder = secrets.token_hex(8)
    with store.writing(flush=False) as connection:
        now = time.time_ns()
        free = {rule.name: rule for rule in notification_rules.free_rules(connection, now)}
        delivery = outbox.next_due(connection, name, now) if name in free else None
        if delivery is None:
            return False
        notification_rules.hold(connection, name, holder, now + _LEASE)
    reply = send(store, tenant, free[name], delivery, leaving)
    with store.writing(flush=False) as connection:
        now = time.time_ns()
        if notification_rules.let_go(connection, name, holder, _rest_until(reply, now)):
            outbox.update_delivery(connection, after_try(delivery, reply, now))
    return True


def after_try(delivery: Delivery, reply: Reply, now: int, *, is_last: bool = False) -> Delivery:
    tried = delivery._replace(tries=delivery.tries + 1, tried_at=now, problem=reply.problem)
    if reply.problem is None:
        return tried._replace(status="delivered", due_at=None)
    if is_last or reply.status == _GONE or delivery.tries >= len(PAUSES):
        return tried._replace(status="failed", due_at=None)
    pause = round(PAUSES[delivery.tries] * random.uniform(1, 1.1))
    return tried._replace(due_at=now + max(pause, _asked_to_wait(reply)))


def _asked_to_wait(reply: Reply) -> int:
    return min(round(reply.retry_after * SECOND), DAY)


def _rest_until(reply: Reply, now: int) -> int | None:
    """An endpoint that is down or busy is spared the rest of its queue for a while."""
    if reply.status == _GONE:
        return DISABLED
    is_struggling = reply.status is None or reply.status == 429 or reply.status >= 500
    rest = max(_asked_to_wait(reply), PAUSES[0] * is_struggling)
    return now + rest if rest else None
