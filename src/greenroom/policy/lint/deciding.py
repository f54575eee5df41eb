"""The first rule that is sure to decide a function's calls, whatever they hold."""

from functools import cache

from msgspec.structs import replace

from greenroom import cel
from greenroom.core.function import Function, FunctionClass
from greenroom.policy.call import Caller
from greenroom.policy.conditions import condition_of
from greenroom.policy.lint.review import Review
from greenroom.policy.plan import make_plan
from greenroom.policy.rules import Rule

_PARTS_OF_MCP = [("mcp", "tool", part) for part in ("name", "target", "arguments")]


class Deciding:
    def __init__(self, review: Review) -> None:
        self._review = review
        self._rules = [
            (rule, review.matched(rule))
            for rule in review.lasting
            if rule.when is None or _may_be_settled(rule.when)
        ]
        self._variables = cache(self._variables_of)
        self.first = cache(self._first)

    def _first(self, name: str, plugin: str | None) -> list[Rule]:
        """Empty where there is none. A function whose class is a guess is also decided as a
        write, so it needs such a rule for each class."""
        function = self._review.facts.catalog.function(name)
        views = [function]
        if function.guessed:
            views.append(replace(function, function_class=FunctionClass.WRITE))
        rules = [r for r, matched in self._rules if name in matched and r.plugin in (None, plugin)]
        found = [next((rule for rule in rules if self._holds(rule, view)), None) for view in views]
        return [rule for rule in found if rule] if all(found) else []

    def _holds(self, rule: Rule, function: Function) -> bool:
        """Run on the function alone, a condition errors unless that settles it."""
        try:
            return not rule.when or condition_of(rule.when).run(self._variables(function)) is True
        except cel.CelError:
            return False

    def _variables_of(self, function: Function) -> dict[str, object]:
        fixed = make_plan(self._review.policy, [], function, Caller()).fixed
        return {"tool": fixed["tool"], "mcp": fixed["mcp"]}


def _may_be_settled(source: str) -> bool:
    """Not one that takes `mcp.tool` as a whole: it could tell that the arguments are left out."""
    condition = condition_of(source)
    if "mcp" not in condition.reads:
        return "tool" in condition.reads
    paths = [cel.path_of(node) for node in cel.walk(condition.tree)]
    return paths.count(("mcp",)) == sum(path in _PARTS_OF_MCP for path in paths)
