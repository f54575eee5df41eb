"""What a rule looks at, and what it does."""

from collections.abc import Hashable
from functools import lru_cache
from typing import Any, NamedTuple

from greenroom.core.function import Function
from greenroom.policy.conditions import condition_of
from greenroom.policy.diff.formulas import (
    OWN_NAME,
    TARGET,
    Formula,
    Joint,
    Test,
    formula_of,
    outcome_of,
    spliced,
    tests_in,
)
from greenroom.policy.rules import TAINT_DEFAULT, TAINTED_AND_RISKY, Rule


class OnTool(NamedTuple):
    """What a function's class and `outbound` make of a condition."""

    holds: bool | None  # None where that depends on more
    view: Hashable  # equal for two functions that it cannot tell apart


def when_of(rule: Rule) -> str | None:
    return rule.when or (TAINTED_AND_RISKY if rule.preset == TAINT_DEFAULT else None)


def formula_in(rule: Rule) -> Formula | None:
    return formula_of(when) if (when := when_of(rule)) else None


def reads_name(rule: Rule) -> bool:
    formula = formula_in(rule) if rule.when and "mcp" in rule.when else None
    return formula is not None and formula.reads_any(OWN_NAME, TARGET)


def effect_of(rule: Rule) -> tuple[object, ...]:
    """What a rule does to the calls that it concerns."""
    preset = None if rule.is_plain else rule.preset or ""
    return rule.action, rule.when, preset, tuple(rule.origins.items()), rule.sequence


def on_tool(rule: Rule, function: Function) -> OnTool:
    if (when := when_of(rule)) is None:
        return _ALWAYS
    if "tool" not in when:
        return _OPEN
    return _on_tool(when, function.function_class.value, function.outbound)


_ALWAYS, _OPEN = OnTool(True, None), OnTool(None, None)


@lru_cache(maxsize=16_384)
def _on_tool(source: str, tool_class: str, outbound: bool) -> OnTool:
    # To read another variable is an error here, so a boolean holds whatever they are.
    variables = {"tool": {"class": tool_class, "outbound": outbound}}
    outcome = outcome_of(condition_of(source).run, variables)
    if type(outcome) is bool:
        return OnTool(outcome, outcome)
    return OnTool(None, _view(formula_of(source).top, variables))


def _view(part: Test | Joint, variables: dict[str, Any]) -> Hashable:
    roots = {path[0] for test in tests_in(part) for path in test.reads}
    if isinstance(part, Joint):
        views = tuple(_view(below, variables) for below in part.parts)
        return outcome_of(part.run, spliced(*views)) if roots <= {"tool"} else views
    if roots <= {"tool"}:
        return outcome_of(part.run, variables)
    return "tool" in roots and tuple(variables["tool"].values())
