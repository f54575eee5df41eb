"""A policy beside its catalog: what several checks need, each worked out once."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import cache, cached_property
from typing import NamedTuple

from greenroom import cel
from greenroom.core.function import PLATFORM, SourceKind
from greenroom.core.names import matches
from greenroom.policy.autonomy import AUTONOMY
from greenroom.policy.call import Caller
from greenroom.policy.conditions import Condition, condition_of
from greenroom.policy.diff.patterns import may_meet
from greenroom.policy.lint.facts import Facts, LintWarning
from greenroom.policy.lint.sample import Sample
from greenroom.policy.lint.schemas import Functions, Schemas
from greenroom.policy.lint.wording import listed
from greenroom.policy.plan import make_plan
from greenroom.policy.rules import Policy, Rule

_NAMING = (("mcp", "tool", "name"), ("mcp", "tool", "target"))


class Finding(NamedTuple):
    rule: Rule
    message: str
    fix: str


class Review:
    def __init__(self, policy: Policy, facts: Facts) -> None:
        self.policy = policy
        self.facts = facts
        self.places = {rule.id: place for place, rule in enumerate(policy.rules)}
        self.functions = sorted(facts.catalog.names_of(facts.functions))
        self.schemas = Schemas(facts.schema_of)
        self.checked = [
            rule
            for rule in policy.rules
            if rule.is_plain and rule.preset not in AUTONOMY and not rule.has_ended(facts.now)
        ]
        # The catalog says nothing of another plugin's functions.
        self.in_catalog = [
            rule for rule in self.checked if self.functions and rule.plugin in (None, facts.plugin)
        ]
        self.warnings: list[LintWarning] = []  # of the checks that have run
        self.sample = Sample({})  # until the checks have put their questions
        self.notes = self._blind_spots()
        self.fitting = cache(self._fitting)
        self._kinds = cache(self._of_kinds)
        self._variables = cache(self._variables_of)

    def _blind_spots(self) -> list[str]:
        if not self.checked:
            return []
        if not self.functions:
            return [
                "No function is known, so no rule was checked against the catalog. "
                "Add a source to tools.yaml, or import traces."
            ]
        notes = []
        # A known function's name is all there is to check of a rule without a condition.
        unsure = (r for r in self.in_catalog if r.when or r.match not in self.functions)
        if reached := sorted({one for rule in unsure for one in self.unlisted(rule)}):
            listing = self.facts.command("plugin", "check", "--start")
            notes.append(
                f"The functions of {listed(reached)} are not listed, so a rule that may match one "
                f"was checked only in part. `{listing}` lists them."
            )
        if foreign := [r.id for r in self.checked if r.plugin not in (None, self.facts.plugin)]:
            notes.append(
                f"The catalog is that of {self.facts.plugin}, so rules for other plugins were not "
                f"checked against it: {listed(foreign)}."
            )
        return notes

    def _fitting(self, pattern: str) -> Functions:
        head, *pieces = pattern.split("*")
        start = bisect_left(self.functions, head)
        stop = bisect_right(self.functions, head, start, key=lambda name: name[: len(head)])
        telling = max(pieces, key=len, default="")  # rules out most, for far less than `matches`
        near = [name for name in self.functions[start:stop] if telling in name]
        return frozenset(name for name in near if matches(pattern, name))

    def _of_kinds(self, kinds: tuple[SourceKind, ...]) -> Functions:
        return frozenset(n for n in self.functions if self.facts.catalog.function(n).kind in kinds)

    def matched(self, rule: Rule) -> Functions:
        """The known functions of its pattern and kinds."""
        fitting = self.fitting(rule.match)
        return fitting & self._kinds(rule.kinds) if rule.kinds else fitting

    def unlisted(self, rule: Rule) -> list[str]:
        """The sources with unknown functions that its pattern may reach."""
        return [one for one in self.facts.unlisted_sources if may_meet(rule.match, f"{one}.*")]

    def may_match_more(self, rule: Rule) -> bool:
        return self.may_fit_more(rule.match)

    def may_fit_more(self, pattern: str) -> bool:
        """Whether it may fit a function that the catalog does not list."""
        return any(may_meet(pattern, f"{s}.*") for s in (PLATFORM, *self.facts.unlisted_sources))

    @cached_property
    def lasting(self) -> list[Rule]:
        """The plain rules that act for every caller, for good."""
        return [
            rule
            for rule in self.policy.rules
            if rule.is_plain and not (rule.is_shadow or rule.callers) and rule.expires is None
        ]

    @cached_property
    def absolute(self) -> list[Rule]:
        """Those that decide every call that reaches them."""
        return [rule for rule in self.lasting if rule.when is None]

    @cached_property
    def _taken_before(self) -> dict[str, Functions]:
        """For each rule, the functions of which earlier rules decide every call."""
        absolute = {rule.id for rule in self.absolute}
        taken: dict[str | None, Functions] = {None: frozenset(), self.facts.plugin: frozenset()}
        found = {}
        for rule in self.policy.rules:
            found[rule.id] = taken.get(rule.plugin, frozenset())
            for plugin in taken:
                if rule.id in absolute and rule.plugin in (None, plugin):
                    taken[plugin] |= self.matched(rule)
        return found

    def reached(self, rule: Rule) -> Functions:
        """The functions that it matches and that no earlier rule takes."""
        return self.matched(rule) - self._taken_before[rule.id]

    def tested(self, rule: Rule) -> Functions:
        """The functions whose arguments its condition gets to look at. Where that is none, as
        for a hidden rule, all that it matches."""
        assert rule.when is not None
        condition, names = condition_of(rule.when), self.reached(rule)
        if "mcp" in condition.reads and any(
            cel.path_of(node) in _NAMING for node in cel.walk(condition.tree)
        ):
            names = frozenset(name for name in names if self._needs_call(condition, name))
        elif "tool" in condition.reads:
            settled = (group for one, group in self._alike if not self._needs_call(condition, one))
            names = names.difference(*settled)
        return names or self.matched(rule)

    @cached_property
    def _alike(self) -> list[tuple[str, set[str]]]:
        """The functions that `tool` cannot tell apart, each group after one of its members."""
        groups = defaultdict(set)
        for function in map(self.facts.catalog.function, self.functions):
            groups[function.function_class, function.outbound].add(function.name)
        return [(min(group), group) for group in groups.values()]

    def _needs_call(self, condition: Condition, name: str) -> bool:
        """Run on the function alone, a condition errors unless that settles it."""
        try:
            condition.run(self._variables(name))
        except cel.CelError:
            return True
        return False

    def _variables_of(self, name: str) -> dict[str, object]:
        fixed = make_plan(self.policy, [], self.facts.catalog.function(name), Caller()).fixed
        return {"tool": fixed["tool"], "mcp": fixed["mcp"]}
