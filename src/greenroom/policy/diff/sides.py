"""The two sides of a comparison, and what differs between them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from copy import copy
from difflib import SequenceMatcher
from functools import cached_property
from itertools import chain
from typing import TypeAlias

from msgspec.structs import astuple, replace

from greenroom.core.decision import Action
from greenroom.core.function import Function
from greenroom.core.names import matches
from greenroom.policy.diff.effects import effect_of, formula_in, reads_name
from greenroom.policy.diff.formulas import JOB
from greenroom.policy.diff.patterns import PatternIndex, filled
from greenroom.policy.rules import ORIGIN_DEFAULT, TAINT_DEFAULT, Policy, Rule
from greenroom.spec.catalog import Catalog

OLD, NEW = 0, 1
Functions: TypeAlias = tuple[Function, Function]  # what one name means on each side
_STANDS_IN = (TAINT_DEFAULT, ORIGIN_DEFAULT)


class Side:
    def __init__(self, policy: Policy) -> None:
        self.policy = policy.enforced()
        self.rules = self.policy.rules
        self.index = PatternIndex(rule.match for rule in self.rules)
        self.particular = [rule for rule in self.rules if rule.kinds or reads_name(rule)]
        # These switch a built-in rule off for every function, whatever they match.
        self._stand_ins = [at for at, rule in enumerate(self.rules) if rule.preset in _STANDS_IN]
        self._left_out: int | None = None

    def without(self, place: int) -> "Side":
        side = copy(self)
        side._left_out = place
        return side

    def matching(self, name: str) -> tuple[int, ...]:
        """The places of the rules whose patterns match."""
        return tuple(at for at in self.index.matching(name) if at != self._left_out)

    def bearing(self, matching: tuple[int, ...]) -> tuple[int, ...]:
        """With the places of the other rules that have a bearing on every function."""
        return tuple(sorted({*matching, *self._stand_ins} - {self._left_out}))

    def narrowed(self, places: tuple[int, ...]) -> Policy:
        return replace(self.policy, rules=tuple(self.rules[at] for at in places))

    def patterns_of(self, place: int, *, is_stricter: bool) -> list[str]:
        """Where a rule that the other side lacks can make this side the stricter, or the looser."""
        rule = self.rules[place]
        if rule.preset in _STANDS_IN:
            return [rule.match, "*"]
        if not rule.is_plain:
            return [rule.match] * is_stricter
        instead = (one.action for one in self.rules[place + 1 :] if one.is_plain)
        ranks = (action.rank for action in chain(astuple(self.policy.defaults), instead))
        rank = rule.action.rank
        return [rule.match] * any(rank > one if is_stricter else rank < one for one in ranks)


class Catalogs:
    def __init__(self, old: Catalog, new: Catalog) -> None:
        self.each = (old, new)
        self.sources = sorted({*old.sources, *new.sources})
        kinds = [{name: one.kind for name, one in side.sources.items()} for side in self.each]
        self.sources_differ = kinds[OLD] != kinds[NEW]
        self.changed = [] if old is new else self._changed()  # names that mean something else now
        # Whether a function is untrusted on the old side and on the new, where that differs.
        trust = ((a.untrusted, b.untrusted) for a, b in map(self.functions, self.changed))
        self.trust_changes = sorted({pair for pair in trust if pair[OLD] != pair[NEW]})

    def functions(self, name: str) -> Functions:
        return self.each[OLD].function(name), self.each[NEW].function(name)

    def knows(self, name: str) -> bool:
        return any(name in one.declared or one.name_of(name) != name for one in self.each)

    def made_up(self, pattern: str, word: str) -> str:
        """A name of the pattern whose class is guessed from the word."""
        name = filled(pattern, word)
        return filled(pattern, f"{word}_other") if self.knows(name) else name

    def matching(self, pattern: str) -> list[str]:
        """The known names whose function a pattern matches, on either side."""
        plain, respelled = self._known
        head = pattern.partition("*")[0]
        start = bisect_left(plain, head)
        near = plain[start : bisect_right(plain, head, start, key=lambda name: name[: len(head)])]
        found = [name for name in near if matches(pattern, name)]
        return found + [name for name, meant in respelled if matches(pattern, meant)]

    @cached_property
    def _known(self) -> tuple[list[str], list[tuple[str, str]]]:
        """An alias that leads to the same declared name on both sides adds nothing to that name."""
        old, new = (one.spellings.resolved for one in self.each)
        declared = self.each[OLD].declared | self.each[NEW].declared
        odd = set() if old is new else {name for name, _ in old.items() ^ new.items()}
        if hidden := {name for name in declared if name in old or name in new}:
            odd |= hidden | {n for side in (old, new) for n, to in side.items() if to in hidden}
        respelled = {(name, one.name_of(name)) for name in odd for one in self.each}
        return sorted(declared - odd), sorted(respelled)

    def _changed(self) -> list[str]:
        names = dict.fromkeys(self.matching("*"))
        return [name for name in names if len(set(self.functions(name))) > 1]


class Sides:
    def __init__(self, old: Side, new: Side, catalogs: Catalogs) -> None:
        self.each = (old, new)
        self.catalogs = catalogs
        relabelled = (a.level != b.level or a.name != b.name for a, b in self._changed_functions())
        # Whether the same earlier calls can make a job look different on the two sides.
        self.jobs_differ = (
            old.policy.levels != new.policy.levels
            or bool(catalogs.trust_changes)
            or any(relabelled)
        )

    def _changed_functions(self) -> Iterator[Functions]:
        return map(self.catalogs.functions, self.catalogs.changed)

    def sees_another_job(self, rule: Rule) -> bool:
        """Whether the rule may find the same job different on the two sides."""
        if rule.sequence and (self.jobs_differ or self.catalogs.changed):
            return True
        if not self.jobs_differ:
            return False
        formula = formula_in(rule)
        return not rule.is_plain or (formula is not None and formula.reads_any(JOB))

    def changed_patterns(self, stricter: int) -> list[str]:
        """One side is the stricter only on names that these match, or that mean something else."""
        old, new = (side.policy for side in self.each)
        patterns = []
        for at, side in enumerate(self.each):
            for place in self._changed_places[at]:
                rule, other = side.rules[place], self._changed_places[1 - at]
                # Against the other side's own rules, any action can be the stricter.
                if other and at == stricter and rule.action is not Action.ALLOW:
                    patterns.append(rule.match)
                patterns += side.patterns_of(place, is_stricter=at == stricter)
        settings = [(policy.defaults, policy.built_in()) for policy in (old, new)]
        if settings[OLD] != settings[NEW] or (self.catalogs.trust_changes and old.built_in()):
            patterns.append("*")
        return list(dict.fromkeys(patterns))

    @cached_property
    def _changed_places(self) -> tuple[list[int], list[int]]:
        changed = _unshared(self.each[OLD].rules, self.each[NEW].rules)
        catalogs = self.catalogs
        if self.jobs_differ or catalogs.changed or catalogs.sources_differ:
            for side, places in zip(self.each, changed, strict=True):
                places += [
                    place
                    for place, rule in enumerate(side.rules)
                    if self.sees_another_job(rule)
                    or (catalogs.sources_differ and (rule.kinds or reads_name(rule)))
                ]
        return changed


def _unshared(old: tuple[Rule, ...], new: tuple[Rule, ...]) -> tuple[list[int], list[int]]:
    """The places of each side's rules, but for those that both have in the same order."""
    old_shapes, new_shapes = (
        [(r.match, r.expires, r.plugin, r.kinds, r.callers, effect_of(r)) for r in rules]
        for rules in (old, new)
    )
    edits = SequenceMatcher(None, old_shapes, new_shapes).get_opcodes()
    spans = [edit[1:] for edit in edits if edit[0] != "equal"]
    return (
        [place for start, end, _, _ in spans for place in range(start, end)],
        [place for _, _, start, end in spans for place in range(start, end)],
    )
