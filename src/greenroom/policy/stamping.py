"""Who proposed and approved each rule, and when. What a caller's rules claim is never kept."""

from typing import NamedTuple

from msgspec.structs import replace

from greenroom.core.figures import to_the_second
from greenroom.policy.rules import STAMPS, Policy, Rule


class Stamp(NamedTuple):
    now: int
    proposer: str
    approver: str | None = None
    drafted: str | None = None  # the change request, when its rule was drafted from a sentence


def stamped(policy: Policy, before: Policy, stamp: Stamp | None) -> Policy:
    """A rule keeps its stamps for as long as its content stays; any other gets these, if given."""
    known = {rule.id: rule for rule in before.rules}
    rules = (_stamped(rule.unstamped(), known.get(rule.id), stamp) for rule in policy.rules)
    return replace(policy, rules=tuple(rules))


def _stamped(rule: Rule, was: Rule | None, stamp: Stamp | None) -> Rule:
    if was is not None and replace(was.unstamped(), reason=rule.reason) == rule:
        rule = replace(rule, **{key: getattr(was, key) for key in STAMPS})
        is_drafted_again = stamp is not None and stamp.drafted and rule.reason != was.reason
        if not is_drafted_again:
            return rule
    if stamp is None:
        return rule
    rule = replace(rule, created_at=rule.created_at or to_the_second(stamp.now))
    if was is not None and was.drafted and _is_only_turned_on(was, rule):
        approver = stamp.approver or stamp.proposer
        return replace(rule, proposed_by=was.proposed_by, approved_by=approver, drafted=was.drafted)
    return replace(
        rule, proposed_by=stamp.proposer, approved_by=stamp.approver, drafted=stamp.drafted
    )


def _is_only_turned_on(was: Rule, rule: Rule) -> bool:
    return was.is_shadow and replace(was, mode="enforce").content == rule.content
