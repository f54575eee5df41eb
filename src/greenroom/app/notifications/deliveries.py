"""The operations on what notification rules send."""

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.notifications.rules import RuleName, rule_named
from greenroom.app.notifications.sending import after_try, send
from greenroom.app.operation import Count, Name, Request, operation
from greenroom.core.access import ADMINISTER
from greenroom.core.errors import NotFoundError
from greenroom.core.events import Probe
from greenroom.core.figures import to_the_second
from greenroom.reports.notification_bodies import sentence_of
from greenroom.store import notification_rules, outbox
from greenroom.store.outbox import Delivery, DeliveryStatus


class DeliveryQuery(Request):
    rule: Name | None = None
    status: DeliveryStatus | None = None
    limit: Count = 50  # 0: all
    offset: Count = 0


class DeliveryView(Struct, kw_only=True):
    id: str  # its `webhook-id`
    rule: str
    event: str
    summary: str
    status: DeliveryStatus
    tries: int
    created_at: str
    next_try: str | None
    problem: str | None  # of its last try


class DeliveryList(Struct):
    total: int
    deliveries: list[DeliveryView]  # the newest first


class Retry(Request):
    rule: Name | None = None  # None: every rule
    id: Name | None = None  # None: each one that is not delivered


class Retried(Struct):
    queued: int


@operation("notify.deliveries", ADMINISTER)
def list_deliveries(context: Context, query: DeliveryQuery) -> DeliveryList:
    """What was sent, what waits, and what failed and why."""
    with context.store().reading() as connection:
        rule = query.rule and rule_named(connection, query.rule).name
        total, found = outbox.find_deliveries(
            connection, rule, query.status, query.limit, query.offset
        )
    return DeliveryList(total, list(map(_view, found)))


@operation("notify.test", ADMINISTER)
def send_a_test(context: Context, request: RuleName) -> DeliveryView:
    """Send a rule's webhook one message now, outside the outbox, and say how it answered."""
    store = context.store()
    with store.writing() as connection:
        rule = rule_named(connection, request.name)
        context.audit(connection, "notify.test", rule.name)
    delivery = outbox.new_delivery(rule.name, Probe(by=context.person.name), context.now())
    reply = send(store, context.tenant.name, rule, delivery)
    delivery = after_try(delivery, reply, context.now(), is_last=True)
    if delivery.status == "delivered":  # what waited for the endpoint may follow
        with store.writing() as connection:
            notification_rules.let_go(connection, rule.name, None, None)
        context.tenant.send_notifications()
    return _view(delivery)


@operation("notify.retry", ADMINISTER)
def retry_deliveries(context: Context, request: Retry) -> Retried:
    """Queue again, for now and under the same ids, what failed or still waits."""
    with context.store().writing() as connection:
        rules = [rule.name for rule in notification_rules.all_rules(connection)]
        if request.id:
            if (found := outbox.delivery_of(connection, request.id)) is None:
                fix = "`greenroom notify deliveries` lists them"
                raise NotFoundError.of("no-delivery", "there is no delivery with that id", fix)
            rules = [found.rule]
        elif request.rule:
            rules = [rule_named(connection, request.rule).name]
        queued = 0
        for rule in rules:
            notification_rules.let_go(connection, rule, None, None)
            queued += outbox.queue_again(connection, rule, request.id, context.now())
        context.audit(connection, "notify.retry", request.id or request.rule, queued=queued)
    return Retried(queued)


def _view(one: Delivery) -> DeliveryView:
    return DeliveryView(
        id=one.id,
        rule=one.rule,
        event=one.event.type,
        summary=sentence_of(one.event),
        status=one.status,
        tries=one.tries,
        created_at=to_the_second(one.created_at),
        next_try=to_the_second(one.due_at) if one.due_at else None,
        problem=one.problem,
    )
