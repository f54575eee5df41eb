"""Notifications reach their webhooks."""

from collections.abc import Iterator

from greenroom.app.doctor.examination import Examination, Finding
from greenroom.core.durations import MINUTE
from greenroom.core.figures import count
from greenroom.store import notification_rules, outbox

_LATE_MINUTES = 10


def check(examination: Examination) -> Iterator[Finding]:
    with examination.reading() as connection:
        disabled = notification_rules.disabled_rules(connection)
        for name in (rule.name for rule in notification_rules.all_rules(connection)):
            fix = examination.commands.here("notify", "retry", "--rule", name)
            failed, last = outbox.find_deliveries(connection, name, "failed", 1, 0)
            late = outbox.count_overdue(connection, name, examination.now - _LATE_MINUTES * MINUTE)
            if name in disabled:
                message = f"{name} is disabled, as its webhook answered that it is gone."
                yield Finding("webhook_disabled", "warning", message, fix)
            elif failed:
                message = f"{name} gave up on {count(failed, 'notification')}: {last[0].problem}."
                yield Finding("delivery_failed", "warning", message, fix)
            elif late:
                waiting = count(late, "notification")
                message = f"{name} has had {waiting} waiting for over {_LATE_MINUTES} minutes."
                yield Finding("delivery_late", "warning", message, fix)
