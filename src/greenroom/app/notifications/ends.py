"""Tells each notification rule, once, that a rule of the policy is about to end."""

import time
from typing import TYPE_CHECKING

from greenroom.core.events import RuleExpiring
from greenroom.store import sql

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from greenroom.store.database import Store
    from greenroom.store.notification_rules import ToldEnd


def tell_ends(store: "Store") -> None:
    """What was told is stored with its delivery. An end that is moved is a new one."""
    now = time.time_ns()
    with store.reading() as connection:
        ends = _ends(connection, now)
        if ends is None or set(ends) == sql.notification_rules.ends_told(connection):
            return
    with store.writing() as connection:
        now = time.time_ns()
        ends, told = _ends(connection, now) or {}, sql.notification_rules.ends_told(connection)
        for end, event in ends.items():
            if end not in told:
                sql.outbox.add_delivery(connection, sql.outbox.new_delivery(end.told, event, now))
        sql.notification_rules.set_ends_told(connection, set(ends))


def _ends(connection: "Connection", now: int) -> "dict[ToldEnd, RuleExpiring] | None":
    """None when no notification rule wants to know."""
    rules = sql.notification_rules.all_rules(connection)
    listeners = [rule.name for rule in rules if "tool_rule.expiring" in rule.events]
    if not listeners:
        return None
    # Every command comes by here, and most need nothing of the policy.
    from greenroom.policy.ends import ending_rules

    return {
        sql.notification_rules.ToldEnd(rule.id, rule.ends or 0, listener): RuleExpiring(
            rule=rule.id,
            match=rule.match,
            action=rule.action.value,
            mode=rule.mode,
            expires=rule.expires or "",
        )
        for rule in ending_rules(sql.policies.present(connection).policy, now)
        for listener in listeners
    }
