"""All that the gate may decide for a function, before there are arguments, a job or a user."""

from typing import Any, NamedTuple

from msgspec.structs import asdict

from greenroom.cel import CelError
from greenroom.core.decision import Action, Decision
from greenroom.core.function import Function
from greenroom.policy.call import Caller
from greenroom.policy.decide import Decider
from greenroom.policy.plan import Compiled, Plan
from greenroom.policy.rules import ORIGIN_DEFAULT, Rule


class Prospect(NamedTuple):
    usual: Decision  # when no rule of `depends` applies
    depends: list[Rule]  # those that apply to some calls only, in the order that they are tried
    shadows: list[Rule]
    possible: list[Action]  # mildest first; it may hold one that no call gets, and lacks none


def prospect(
    decider: Decider, function: Function, caller: Caller, now: int, *, may_be_tainted: bool = True
) -> Prospect:
    """Of `caller`, only the agent and the plugin count."""
    plan = decider.plan(function, caller)
    views = [_of(decider, one, now, may_be_tainted) for one in (plan, plan.as_a_write) if one]
    usual = max((view.usual for view in views), key=lambda one: one.decision.rank)
    least = max(view.possible[0].rank for view in views)
    possible = [
        action
        for action in Action
        if action.rank >= least and any(action in view.possible for view in views)
    ]
    depends = {rule.id: rule for view in views for rule in view.depends}
    shadows = {rule.id: rule for view in views for rule in view.shadows}
    return Prospect(usual, list(depends.values()), list(shadows.values()), possible)


def _of(decider: Decider, plan: Plan, now: int, may_be_tainted: bool) -> Prospect:
    def applies(one: Compiled) -> bool | None:
        return _applies(one, plan, may_be_tainted)

    usual, depends = plan.default, []
    for one in (one for one in plan.plain if decider.is_acting(one, now)):
        if (holds := applies(one)) is None:
            depends.append(one.rule)
        elif holds:
            usual = one.decision
            break
    raising = [(one, applies(one)) for one in plan.raising if decider.is_acting(one, now)]
    floor = Action.ALLOW
    for one, holds in raising:
        if holds and one.rank > floor.rank:
            floor = one.rule.action
        if holds and one.rank > usual.decision.rank:
            usual = one.decision
    least = max(floor.rank, min([usual.decision.rank, *(rule.action.rank for rule in depends)]))
    depends += [one.rule for one, holds in raising if holds is None and one.rank > least]
    ranks = {usual.decision.rank, *(max(least, rule.action.rank) for rule in depends)}
    shadows = [
        one.rule
        for one in plan.shadows
        if decider.is_acting(one, now, one) and applies(one) is not False
    ]
    return Prospect(usual, depends, shadows, [one for one in Action if one.rank in ranks])


def _applies(one: Compiled, plan: Plan, may_be_tainted: bool) -> bool | None:
    """None when it depends on the call, the job or who started it."""
    rule = one.rule
    if rule.preset == ORIGIN_DEFAULT and not may_be_tainted:
        return False
    holds: bool | None = True
    if one.condition is not None:
        try:
            results = [one.condition.run(known) for known in _known(plan, may_be_tainted)]
        except CelError:
            return None
        is_settled = isinstance(results[0], bool) and results[0] is results[1]
        holds = results[0] if is_settled else None
    return None if holds and not (rule.is_plain or rule.is_floor) else holds


def _known(plan: Plan, may_be_tainted: bool) -> list[dict[str, Any]]:
    """What is not known is missing from the first, so that reading it is an error. The second has
    it empty, which shows up a condition that only asks whether it is there."""
    caller, called = plan.fixed["caller"], plan.fixed["mcp"]["tool"]
    named = {"agent": caller["agent"], "plugin": caller["plugin"]}
    lacking = plan.fixed | {"caller": named}
    empty = plan.fixed | {
        "caller": asdict(Caller()) | named,
        "mcp": {"tool": called | {"arguments": {}}},
    }
    if not may_be_tainted:
        lacking["job"] = {"tainted": False, "taint": []}
        empty["job"] = lacking["job"] | {"labels": {"level": 0}}
    return [lacking, empty]
