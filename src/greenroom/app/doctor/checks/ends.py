"""No rule of the policy ends within a week, or has ended."""

from collections.abc import Iterator

from greenroom.app.doctor.examination import Examination, Finding
from greenroom.core.figures import moment
from greenroom.policy.ends import ending_rules
from greenroom.policy.rules import Rule


def check(examination: Examination) -> Iterator[Finding]:
    policy, about = examination.policy(), examination.commands.about
    for rule in ending_rules(policy, examination.now):
        message = f"{_named(rule)} ends at {moment(rule.expires or '')}. To keep it, move its end."
        fix = about(rule.id, ["policy", "edit"], ["--expires", "30d"])
        yield Finding("tool_rule_expiring", "warning", message, fix)
    for rule in (rule for rule in policy.rules if rule.has_ended(examination.now)):
        message = f"{_named(rule)} expired at {moment(rule.expires or '')}, and acts on nothing."
        fix = about(rule.id, ["policy", "remove"], [])
        yield Finding("tool_rule_expired", "note", message, fix)


def _named(rule: Rule) -> str:
    return f"{rule.id} ({rule.action.word} {rule.match})"
