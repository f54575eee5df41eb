"""The rule to offer for an approved call, and where it must stand to take effect."""

from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from greenroom import cel
from greenroom.core.decision import Action, Decision
from greenroom.core.limits import Limits
from greenroom.policy.call import ToolCall
from greenroom.policy.decide import Decider, holds
from greenroom.policy.editing import twin_of
from greenroom.policy.exact import NoRuleError, exact_rule
from greenroom.policy.plan import Compiled, Plan
from greenroom.policy.rules import Rule
from greenroom.policy.state import JobState

_NOT_RECORDED = (("caller", "role"), ("caller", "teams"))


class Placed(NamedTuple):
    rule: Rule  # it has an id only if the policy has it already, in shadow
    before: str | None  # the ask rule to stand ahead of; None when a class's default asks


def suggested_rule(
    decider: Decider, call: ToolCall, asking: Collection[str], now: int, limits: Limits
) -> Placed:
    """`asking` are the rules that asked when the job made the call. Raises `NoRuleError`."""
    assert call.args is not None
    plan = decider.plan(call.function, call.caller)
    for one in plan.raising:
        if one.rule.id in asking and decider.is_acting(one, now):
            raise NoRuleError(
                f"{one.rule.id} asks about it, and no allow rule gets past {_kind(one.rule)}"
            )
    views = filter(None, (plan, plan.as_a_write))
    decisions = [_decision(decider, view, call, asking, now) for view in views]
    strictest = max(decisions, key=lambda one: one.decision.rank)
    if strictest.decision is not Action.ASK:
        does = "allows" if strictest.decision is Action.ALLOW else "refuses"
        raise NoRuleError(f"the policy now {does} this call ({strictest.rule or 'class default'})")
    rule = exact_rule(call.function, call.caller.agent, call.args, limits)
    asks = {one.rule for one in decisions if one.decision is Action.ASK}
    order = [one.id for one in decider.policy.rules]
    before = next(filter(asks.__contains__, order), None)
    twin = twin_of(decider.policy, rule)
    if twin and twin.action is not Action.ALLOW:  # adding would replace it
        raise NoRuleError(f"{twin.id}, in shadow, says otherwise of exactly this call")
    if twin and (before is None or order.index(twin.id) < order.index(before)):
        rule = replace(rule, id=twin.id)
    return Placed(rule, before)


def _kind(rule: Rule) -> str:
    return "a floor" if rule.is_floor else "a sequence rule" if rule.sequence else "an origin rule"


def _decision(
    decider: Decider, plan: Plan, call: ToolCall, asking: Collection[str], now: int
) -> Decision:
    """By today's plain rules. One that reads the job applies if it did at the time."""
    variables = decider.variables(plan, call, JobState())
    for one in plan.enforced:
        if decider.is_acting(one, now) and (
            one.rule.id in asking
            if _reads_the_job(one)
            else one.condition is None or holds(one, variables, [])
        ):
            return one.decision
    return plan.default


def _reads_the_job(one: Compiled) -> bool:
    nodes = cel.walk(one.condition.tree) if one.condition and "caller" in one.reads else ()
    return "job" in one.reads or any(cel.path_of(node) in _NOT_RECORDED for node in nodes)
