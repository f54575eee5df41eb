"""The two sides of a comparison, and what differs between them."""

from collections.abc import Iterator
from copy import copy
from difflib import SequenceMatcher
from functools import cached_property
from typing import TypeAlias

from msgspec.structs import replace

from greenroom.core.function import Function
from greenroom.core.names import matches
from greenroom.policy.diff.formulas import JOB, OWN_NAME, TARGET, Formula, formula_of
from greenroom.policy.diff.patterns import PatternIndex
from greenroom.policy.rules import ORIGIN_DEFAULT, TAINT_DEFAULT, TAINTED_AND_RISKY, Policy, Rule
from greenroom.spec.catalog import Catalog

OLD, NEW = 0, 1
Functions: TypeAlias = tuple[Function, Function]  # what one name means on each side
_STANDS_IN = (TAINT_DEFAULT, ORIGIN_DEFAULT)


def formula_in(rule: Rule) -> Formula | None:
    when = rule.when or (TAINTED_AND_RISKY if rule.preset == TAINT_DEFAULT else None)
    return None if when is None else formula_of(when)


def reads_name(rule: Rule) -> bool:
    formula = formula_in(rule) if rule.when and "mcp" in rule.when else None
    return formula is not None and formula.reads_any(OWN_NAME, TARGET)


def effect_of(rule: Rule) -> tuple[object, ...]:
    """What a rule does to the calls that it concerns."""
    preset = None if rule.is_plain else rule.preset or ""
    return rule.action, rule.when, preset, tuple(rule.origins.items()), rule.sequence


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

    def places_for(self, name: str) -> tuple[int, ...]:
        """Of the rules that can bear on a function."""
        return tuple(sorted({*self.index.matching(name), *self._stand_ins} - {self._left_out}))

    def narrowed(self, places: tuple[int, ...]) -> Policy:
        return replace(self.policy, rules=tuple(self.rules[at] for at in places))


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

    def matching(self, pattern: str) -> list[str]:
        """The known names whose function a pattern matches, on either side."""
        plain, respelled = self._known
        head = pattern.partition("*")[0]
        near = [name for name in plain if name.startswith(head)]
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

    def changed_patterns(self) -> list[str]:
        """A name that none of them matches, and that means the same, is decided the same."""
        old, new = (side.policy for side in self.each)
        changed = _unshared(old.rules, new.rules)
        if self.jobs_differ or self.catalogs.changed or self.catalogs.sources_differ:
            changed += [
                rule
                for rule in (*old.rules, *new.rules, *old.built_in())
                if self.sees_another_job(rule)
                or (self.catalogs.sources_differ and (rule.kinds or reads_name(rule)))
            ]
        patterns = [pattern for rule in changed for pattern in patterns_of(rule)]
        if (old.defaults, old.built_in()) != (new.defaults, new.built_in()):
            patterns.append("*")
        return list(dict.fromkeys(patterns))


def patterns_of(rule: Rule) -> list[str]:
    """Of the names on which it has a bearing."""
    return [rule.match, "*"] if rule.preset in _STANDS_IN else [rule.match]


def _unshared(old: tuple[Rule, ...], new: tuple[Rule, ...]) -> list[Rule]:
    """The rules outside a run that both have, in the same order."""
    old_shapes, new_shapes = (
        [(r.match, r.expires, r.plugin, r.kinds, r.callers, effect_of(r)) for r in rules]
        for rules in (old, new)
    )
    edits = SequenceMatcher(None, old_shapes, new_shapes).get_opcodes()
    return [
        rule
        for edit, start, end, new_start, new_end in edits
        if edit != "equal"
        for rule in old[start:end] + new[new_start:new_end]
    ]
