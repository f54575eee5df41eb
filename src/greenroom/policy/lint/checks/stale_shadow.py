"""`stale-shadow`: the rule has only watched for 30 days or more."""

from collections.abc import Iterator

from greenroom.core.durations import DAY
from greenroom.policy.lint import fixes
from greenroom.policy.lint.review import Finding, Review
from greenroom.policy.lint.wording import named
from greenroom.traces.times import time_of

STALE_DAYS = 30


def check(review: Review) -> Iterator[Finding]:
    facts = review.facts
    for rule in review.checked:
        if not rule.is_shadow:
            continue
        starts = (time_of(rule.created_at, "created_at"), facts.first_watched(rule))
        days = (facts.now - min(filter(None, starts), default=facts.now)) // DAY
        if days >= STALE_DAYS:
            message = (
                f"{named(rule)} has been in shadow mode for {days:,} days, and decides nothing "
                f"until it is enforced. If it is no longer wanted: {fixes.remove(facts, rule)}"
            )
            yield Finding(rule, message, facts.command("policy", "edit", rule.id, "--enforce"))
