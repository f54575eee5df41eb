"""The part of a policy that concerns one function and one caller, ready to run."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from msgspec.structs import asdict

from greenroom.core.decision import Action, Decision
from greenroom.core.function import Function
from greenroom.core.names import matches
from greenroom.policy.call import Caller
from greenroom.policy.conditions import Condition
from greenroom.policy.rules import ORIGIN_DEFAULT, TAINT_DEFAULT, TAINTED_AND_RISKY, Policy, Rule


class Compiled:
    """A rule, with all that can be worked out before there is a call."""

    def __init__(
        self, rule: Rule, condition_of: Callable[[str], Condition], *, is_built_in: bool = False
    ) -> None:
        when = rule.when or (TAINTED_AND_RISKY if rule.preset == TAINT_DEFAULT else None)
        self.rule = rule
        self.condition = None if when is None else condition_of(when)
        self.reads = self.condition.reads if self.condition else frozenset()
        self.ends = rule.ends
        self.rank = rule.action.rank
        self.decision = Decision(rule.action, rule.id)
        self.is_plain = rule.is_plain
        self.is_shadow = rule.is_shadow
        self.is_built_in = is_built_in
        self.is_always_on = not (self.is_shadow or is_built_in) and self.ends is None

    @property
    def reads_arguments(self) -> bool:
        return "args" in self.reads or "mcp" in self.reads


@dataclass
class Plan:
    function: Function
    plain: list[Compiled]  # in order, shadow rules among them
    enforced: list[Compiled]  # those of them that are not in shadow
    raising: list[Compiled]  # floors, origin and sequence rules; the built-in ones last
    shadows: list[Compiled]
    default: Decision
    fixed: dict[str, Any]  # the variables that no call changes
    reads: frozenset[str]
    as_a_write: "Plan | None" = None  # for a function whose class is a guess
    _with: dict[Compiled, list[Compiled]] = field(default_factory=dict)

    @cached_property
    def may_refuse(self) -> bool:
        defaults = (one.default.decision for one in (self, self.as_a_write) if one)
        return Action.DENY in (*defaults, *(one.rule.action for one in self.rules))

    def enforced_with(self, shadow: Compiled) -> list[Compiled]:
        if shadow not in self._with:
            self._with[shadow] = [one for one in self.plain if one is shadow or not one.is_shadow]
        return self._with[shadow]

    @property
    def rules(self) -> list[Compiled]:
        return self.plain + self.raising + (self.as_a_write.rules if self.as_a_write else [])


def concerns(rule: Rule, function: Function, caller: Caller) -> bool:
    """By its pattern, plugin, kinds and callers."""
    return (
        matches(rule.match, function.name)
        and rule.plugin in (None, caller.plugin)
        and (not rule.kinds or function.kind in rule.kinds)
        and (not rule.callers or any(matches(one, caller.agent) for one in rule.callers))
        and (rule.preset != ORIGIN_DEFAULT or function.changes or function.outbound)
    )


def make_plan(policy: Policy, rules: list[Compiled], function: Function, caller: Caller) -> Plan:
    """`rules` are those that concern the function and the caller."""
    source = function.source or function.name.rpartition(".")[0]
    own_name = function.name.removeprefix(f"{source}.")
    return Plan(
        function,
        plain=[one for one in rules if one.is_plain],
        enforced=[one for one in rules if one.is_plain and not one.is_shadow],
        raising=[one for one in rules if not one.is_plain],
        shadows=[one for one in rules if one.is_shadow],
        default=Decision(policy.defaults.of(function.function_class), None),
        fixed={
            "tool": {"class": function.function_class.value, "outbound": function.outbound},
            "caller": asdict(caller),
            "mcp": {"tool": {"name": own_name, "target": source}},
        },
        reads=frozenset().union(*(one.reads for one in rules)),
    )
