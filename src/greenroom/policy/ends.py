"""Which rules are about to end."""

from greenroom.core.durations import DAY
from greenroom.policy.rules import Policy, Rule

NOTICE = 7 * DAY


def ending_rules(policy: Policy, now: int) -> list[Rule]:
    """Those that end within a week, and have not yet."""
    return [r for r in policy.rules if r.has_ended(now + NOTICE) and not r.has_ended(now)]
