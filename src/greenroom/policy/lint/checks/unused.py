"""`unused`: no call has reached the rule for 90 days, and the policy is as strict without it."""

from collections.abc import Iterator

from greenroom.core.durations import DAY
from greenroom.core.figures import count
from greenroom.core.names import matches
from greenroom.policy.lint import fixes
from greenroom.policy.lint.removing import Remover
from greenroom.policy.lint.review import Finding, Review
from greenroom.policy.lint.wording import listed, named
from greenroom.policy.rules import Rule
from greenroom.traces.times import time_of

UNUSED_DAYS = 90


def check(review: Review) -> Iterator[Finding]:
    facts = review.facts
    leaving = {one.rule for one in review.warnings if one.code in ("hidden", "no-function")}
    old = [r for r in review.in_catalog if r.id not in leaving and _is_judged(r, facts.now)]
    if not old:
        return
    days = UNUSED_DAYS if facts.history_days is None else min(UNUSED_DAYS, facts.history_days)
    window = f"the last {count(days, 'day')}"
    if days < UNUSED_DAYS:
        window += ", which is as long as jobs are kept"
        review.notes.append(f"Whether a rule is unused was judged on {window}.")
    called = facts.catalog.names_of(facts.called_since(facts.now - days * DAY))
    uncatalogued = called.difference(review.functions)
    remover = Remover(review)

    for rule in reversed(old):  # of two that back each other up, the one that decides stays
        if not called.isdisjoint(review.reached(rule)):
            continue
        if any(matches(rule.match, name) for name in uncatalogued):
            continue
        if remover.can_go(rule, leaving):
            leaving.add(rule.id)
            message = (
                f"{named(rule)} had no call of a function that it could decide in {window}. "
                "Removing it loosens nothing; keep it if such calls are only rare"
            )
            yield Finding(rule, message, fixes.remove(facts, rule))
    if remover.undecided:
        thorough = facts.command("policy", "lint", "--thorough")
        review.notes.append(
            f"No call reached {listed(remover.undecided[::-1])} in {count(days, 'day')}. Whether "
            f"removal is safe takes longer to work out; `{thorough}` does."
        )


def _is_judged(rule: Rule, now: int) -> bool:
    saved = time_of(rule.created_at, "created_at")
    is_old = saved is not None and now - saved >= UNUSED_DAYS * DAY
    return is_old and not rule.is_shadow and not rule.has_approval_settings
