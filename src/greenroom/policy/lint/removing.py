"""Whether a rule can go without loosening anything.

Only `policy diff` ever says yes. Its work grows steeply with the rules that overlap, and the lint
runs on every save, so it is asked only small questions, and only so many, unless someone
has asked for a thorough lint."""

from collections.abc import Collection
from functools import cache

from msgspec.structs import replace

from greenroom.core.decision import Action
from greenroom.policy.diff import Removals
from greenroom.policy.diff.covering import covers
from greenroom.policy.diff.patterns import PatternIndex
from greenroom.policy.lint.review import Review
from greenroom.policy.rules import Rule

MOST_OVERLAPPING = 8
_EFFORT = 400  # enough for a hundred questions about one rule, or four about eight


class Remover:
    def __init__(self, review: Review) -> None:
        self._review = review
        self._effort = _EFFORT
        self._acting = [
            rule
            for rule in review.policy.rules
            if not rule.is_shadow and not rule.has_ended(review.facts.now)
        ]
        self._index = PatternIndex(rule.match for rule in self._acting)
        self._meeting = cache(self._find_meeting)
        self._absolute = {rule.id for rule in review.absolute}
        self.undecided: list[str] = []

    def can_go(self, rule: Rule, leaving: Collection[str]) -> bool:
        """Alone, and also together with the later rules that are `leaving`."""
        if rule.action is Action.ALLOW:  # nothing is looser
            return True
        meeting = self._meeting(rule.match)
        around = self._until_covered(rule, meeting)
        if self._stands_alone(rule, around):
            return False
        later = meeting[meeting.index(rule) + 1 :]
        going = {one.id for one in later if one.id in leaving and one.action is not Action.ALLOW}
        staying = self._until_covered(rule, [one for one in meeting if one.id not in going])
        return self._is_spare(rule, staying) and (staying == around or self._is_spare(rule, around))

    def _find_meeting(self, pattern: str) -> list[Rule]:
        places = (at for one in self._index.meeting(pattern) for at in self._index.places[one])
        return [self._acting[at] for at in sorted(places)]

    def _until_covered(self, rule: Rule, rules: list[Rule]) -> list[Rule]:
        """Without the plain rules that its calls cannot reach even once it is gone."""
        for at in range(rules.index(rule) + 1, len(rules)):
            if rules[at].id in self._absolute and covers(rules[at], rule):
                return rules[: at + 1] + [one for one in rules[at + 1 :] if not one.is_plain]
        return rules

    def _stands_alone(self, rule: Rule, around: list[Rule]) -> bool:
        """The usual case: no other rule could stand in for it, and a class default would not."""
        place, rank = around.index(rule), rule.action.rank
        if any(one.id not in self._absolute for one in around[:place]):
            return False
        if any(one.action.rank >= rank for one in around[place + 1 :]):
            return False
        names = self._review.reached(rule) if "*" in rule.match else [rule.match]
        functions = map(self._review.facts.catalog.function, names)
        defaults = self._review.policy.defaults
        return any(defaults.of(one.function_class).rank < rank for one in functions)

    def _is_spare(self, rule: Rule, around: list[Rule]) -> bool:
        cost = (len(around) + 1) ** 2
        is_costly = len(around) > MOST_OVERLAPPING or cost > self._effort
        if is_costly and not self._review.facts.is_thorough:
            self.undecided.append(rule.id)
            return False
        self._effort -= cost
        facts, policy = self._review.facts, replace(self._review.policy, rules=tuple(around))
        removals = Removals(policy, facts.catalog, plugin=facts.plugin, now=facts.now)
        return not removals.may_loosen(rule)
