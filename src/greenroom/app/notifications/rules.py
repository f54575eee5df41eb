"""The operations on notification rules."""

import base64
import re
import secrets
from typing import Annotated

from msgspec import Meta, Struct
from sqlalchemy import Connection

from greenroom.app.context import Context
from greenroom.app.notifications.addresses import origin_of, studio_address, webhook_address
from greenroom.app.operation import Name, Nothing, Request, operation
from greenroom.connectors.webhooks import SECRET_PREFIX
from greenroom.core.access import ADMINISTER
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.errors import ConflictError, GreenroomError, NotFoundError
from greenroom.core.events import EVENT_TYPES, EventType
from greenroom.core.figures import to_the_second
from greenroom.store import notification_rules, outbox
from greenroom.store.notification_rules import Format, NotificationRule
from greenroom.store.settings import read_setting, write_setting

MOST_RULES = 50
_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,63}", re.ASCII)
_SLACK_HOSTS = ("hooks.slack.com", "hooks.slack-gov.com")
_Address = Annotated[str, Meta(max_length=4096)]


class NewRule(Request):
    name: Name
    url: _Address
    events: list[str] = []  # none: all of them
    format: Format | None = None  # None: Slack's for its own host, else `webhook`
    plain_http: bool = False


class RuleName(Request):
    name: Name


class StudioAddress(Request):
    url: _Address | None = None  # None: messages have no links


class RuleView(Struct, kw_only=True):
    name: str
    host: str  # the address without its path, which may be a secret
    format: Format
    events: tuple[EventType, ...]
    created_at: str
    created_by: str
    disabled: bool  # its endpoint answered 410
    pending: int
    delivered: int
    failed: int


class RuleList(Struct):
    rules: list[RuleView]
    studio_url: str | None


class AddedRule(Struct):
    name: str
    host: str
    format: Format
    events: tuple[EventType, ...]
    secret: str  # shown only here


@operation("notify.add", ADMINISTER)
def add_notification_rule(context: Context, request: NewRule) -> AddedRule:
    """Send events to a webhook. The result holds its signing secret, which no other does."""
    if not _NAME.fullmatch(request.name):  # not quoted: it may be the address, in the wrong place
        fix = "use up to 64 letters, digits, '.', '-' and '_'"
        raise GreenroomError.of("bad-name", "that is not a notification rule's name", fix)
    url = webhook_address(request.url, plain_http=request.plain_http)
    rule = NotificationRule(
        name=request.name,
        url=str(url),
        secret=SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode(),
        format=request.format or ("slack" if url.host in _SLACK_HOSTS else "webhook"),
        events=_events(request.events),
        created_at=context.now(),
        created_by=context.person.name,
    )
    with context.store(create=True).writing() as connection:
        names = [one.name for one in notification_rules.all_rules(connection)]
        if rule.name in names:
            message = f"there is a notification rule {rule.name!r} already"
            raise ConflictError.of("exists", message, "choose another name, or remove that one")
        if len(names) >= MOST_RULES:
            message = f"a tenant has at most {MOST_RULES} notification rules"
            raise GreenroomError.of("too-many", message, "remove one")
        notification_rules.add_rule(connection, rule)
        details = {"host": origin_of(url), "format": rule.format, "events": list(rule.events)}
        context.audit(connection, "notify.add", rule.name, **details)
    return AddedRule(rule.name, origin_of(url), rule.format, rule.events, rule.secret)


def _events(named: list[str]) -> tuple[EventType, ...]:
    for name in named:
        if name not in EVENT_TYPES:
            fix = did_you_mean(name, EVENT_TYPES) or f"the events are {', '.join(EVENT_TYPES)}"
            raise GreenroomError.of("bad-event", "that is not an event's name", fix)
    return tuple(one for one in EVENT_TYPES if one in named or not named)


@operation("notify.list", ADMINISTER)
def list_notification_rules(context: Context, _request: Nothing) -> RuleList:
    """The notification rules, each with how its deliveries stand."""
    with context.store().reading() as connection:
        counts = outbox.count_deliveries(connection)
        disabled = notification_rules.disabled_rules(connection)
        views = [
            RuleView(
                name=rule.name,
                host=origin_of(rule.url),
                format=rule.format,
                events=rule.events,
                created_at=to_the_second(rule.created_at),
                created_by=rule.created_by,
                disabled=rule.name in disabled,
                pending=counts[rule.name, "pending"],
                delivered=counts[rule.name, "delivered"],
                failed=counts[rule.name, "failed"],
            )
            for rule in notification_rules.all_rules(connection)
        ]
        return RuleList(views, read_setting(connection, "studio_url"))


@operation("notify.remove", ADMINISTER)
def remove_notification_rule(context: Context, request: RuleName) -> RuleName:
    """Remove a notification rule, with its secrets and its deliveries."""
    with context.store().writing() as connection:
        notification_rules.remove_rule(connection, rule_named(connection, request.name).name)
        context.audit(connection, "notify.remove", request.name)
    context.store().empty_log()
    return request


@operation("notify.studio", ADMINISTER)
def set_studio_address(context: Context, request: StudioAddress) -> StudioAddress:
    """Say where people reach the studio, so that notifications link to it."""
    url = None if request.url is None else studio_address(request.url)
    with context.store(create=True).writing() as connection:
        write_setting(connection, "studio_url", url)
        context.audit(connection, "notify.studio", url=url)
    return StudioAddress(url=url)


def rule_named(connection: Connection, name: str) -> NotificationRule:
    rules = {rule.name: rule for rule in notification_rules.all_rules(connection)}
    if name not in rules:
        named = repr(name) if _NAME.fullmatch(name) else "of that name"
        fix = did_you_mean(name, rules) or "`greenroom notify list` lists them"
        raise NotFoundError.of("no-rule", f"there is no notification rule {named}", fix)
    return rules[name]
