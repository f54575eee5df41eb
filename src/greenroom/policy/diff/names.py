"""The functions and callers that stand for all of them.

If a call is looser, one rule decides it on each side, and one of those two has changed. A name
that matches those two and as few others as it can is looser as well. So it is enough to try the
general names of each changed pattern, alone and with each other pattern.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import product

from msgspec.structs import replace

from greenroom.core.function import Function, FunctionClass
from greenroom.policy.call import Caller
from greenroom.policy.diff.budget import Budget
from greenroom.policy.diff.effects import formula_in, on_tool, reads_name, when_of
from greenroom.policy.diff.formulas import AGENT, OWN_NAME, PLUGIN, TARGET, Path, Test
from greenroom.policy.diff.hints import texts_for
from greenroom.policy.diff.patterns import FILLERS, GAP, general, may_meet, overlap
from greenroom.policy.diff.sides import NEW, OLD, Functions, Sides
from greenroom.policy.diff.space import is_exact_on_names
from greenroom.policy.plan import concerns
from greenroom.policy.rules import ORIGIN_RULE, TAINT_RULE, Defaults, Rule


class Names:
    def __init__(self, sides: Sides, changed: Sequence[str], budget: Budget) -> None:
        self._sides, self._changed, self._budget = sides, changed, budget
        self._catalogs = sides.catalogs
        self._particular = [rule for side in sides.each for rule in side.particular]
        self._regions: list[str] | None = None

    def known(self) -> Iterator[str]:
        """Those in a catalog."""
        yield from self._catalogs.changed
        for pattern in self._changed:
            yield from self._catalogs.matching(pattern)

    def made_up(self) -> Iterator[str]:
        """The names that rules spell out, then names made to fit their patterns."""
        yield from (region for region in self.regions() if "*" not in region)
        words = [*FILLERS, *texts_for(_tests(self._particular, OWN_NAME, TARGET))]
        for word, region in product(words, self.regions()):
            if "*" in region:
                yield self._catalogs.made_up(region, word)
                if word not in FILLERS:
                    yield region.replace("*", word)

    def open_to_change(self) -> Iterator[str]:
        """Those that may yet be given any class and labels."""
        for name in (*self.known(), *map(self._general, self.regions())):
            if all(one.guessed for one in self._catalogs.functions(name)):
                yield name

    def regions(self) -> list[str]:
        if self._regions is None:
            pairs = dict.fromkeys(self._changed)
            for pattern, side in product(self._changed, self._sides.each):
                self._budget.spend(len(side.index.places) // 20)
                for other in side.index.meeting(pattern):
                    pairs |= dict.fromkeys(overlap(pattern, other, self._budget))
            self._regions = list(dict.fromkeys([*pairs, *self._framed(pairs)]))
        return self._regions

    def _general(self, region: str) -> str:
        name = general(region)
        while "*" in region and self._catalogs.knows(name):
            name = name.replace(GAP, GAP * 2)
        return name

    def _framed(self, regions: Iterable[str]) -> Iterator[str]:
        """Split further, by what `kinds` and tests of `mcp.tool` can tell apart."""
        for region in (one for one in regions if "*" in one):
            self._budget.spend(len(self._particular) // 4)
            rules = [rule for rule in self._particular if may_meet(rule.match, region)]
            if not rules:
                continue
            heads = ["", *(f"{source}." for source in self._catalogs.sources)]
            if any(map(reads_name, rules)):
                targets = [*self._catalogs.sources, *_constants(rules, TARGET)]
                heads = ["", "*.", *(one + dots for one in targets for dots in (".", ".*."))]
            for head, tail in product(heads, ["*", *_constants(rules, OWN_NAME)]):
                yield from overlap(region, head + tail, self._budget)


def suppositions(functions: Functions, rules: Sequence[Rule], sides: Sides) -> Iterator[Functions]:
    """All that tools.yaml could come to say of a name whose class is a guess."""
    has_source = functions[OLD].kind or functions[NEW].kind
    kinds = [] if has_source else dict.fromkeys(kind for rule in rules for kind in rule.kinds)
    defaults = tuple(side.policy.defaults for side in sides.each)
    of_tool = [rule for rule in (*rules, TAINT_RULE) if "tool" in (when_of(rule) or "")]
    unlike: dict[object, Function] = {}
    for stated, view in _stated(defaults):
        unlike.setdefault((view, *(on_tool(rule, stated) for rule in of_tool)), stated)
    for kind, stated in product([None, *kinds], unlike.values()):
        old, new = (
            replace(stated, name=one.name, source=one.source, kind=one.kind or kind)
            for one in functions
        )
        yield old, new


@cache
def _stated(defaults: tuple[Defaults, ...]) -> list[tuple[Function, object]]:
    """Each class and `outbound`, with what a policy makes of it outside its conditions."""
    found: list[tuple[Function, object]] = []
    for outbound, function_class in product((False, True), FunctionClass):
        function = Function("", function_class, "tools.yaml", outbound)
        actions = (one.of(function_class) for one in defaults)
        found.append((function, (*actions, concerns(ORIGIN_RULE, function, Caller()))))
    return found


def callers_for(rules: Sequence[Rule], plugin: str, deciding: int, budget: Budget) -> list[Caller]:
    """`deciding` is the most rules that can take part in deciding a call on the two sides."""
    patterns = list(dict.fromkeys(pattern for rule in rules for pattern in rule.callers))
    regions = dict.fromkeys(patterns)
    wild = [pattern for pattern in patterns if "*" in pattern]
    for _ in range(deciding - 1):
        for region, pattern in product([one for one in regions if "*" in one], wild):
            regions |= dict.fromkeys(overlap(region, pattern, budget))
    of_agent, of_plugin = _tests(rules, AGENT), _tests(rules, PLUGIN)
    if patterns or of_agent:
        regions["*"] = None
    agents = ["", *_constants(rules, AGENT)]
    for word in (FILLERS[0], *texts_for([t for t in of_agent if not is_exact_on_names(t)]), GAP):
        agents += [region.replace("*", word) for region in regions]
    plugins = [plugin, *(rule.plugin for rule in rules if rule.plugin), *_constants(rules, PLUGIN)]
    if of_plugin or len(plugins) > 1:
        hinted = texts_for([test for test in of_plugin if not is_exact_on_names(test)])
        plugins += [FILLERS[0], *hinted, GAP * (1 + max(map(len, plugins)))]
    pairs = product(dict.fromkeys(plugins), dict.fromkeys(agents))
    return [Caller(agent, of) for of, agent in pairs]


def _tests(rules: Iterable[Rule], *paths: Path) -> list[Test]:
    """Those that read one of these names."""
    formulas = (formula_in(rule) for rule in rules if str(paths[0][0]) in (rule.when or ""))
    tests = (test for formula in formulas if formula for test in formula.tests)
    return [t for t in tests if any(p[: len(r)] == r[: len(p)] for r in t.reads for p in paths)]


def _constants(rules: Iterable[Rule], path: Path) -> list[str]:
    tests = [test for test in _tests(rules, path) if is_exact_on_names(test)]
    return list(dict.fromkeys(c for test in tests for c in test.constants if type(c) is str))
