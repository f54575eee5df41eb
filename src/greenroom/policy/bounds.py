"""What can be said of a call whose arguments, or whose job, are not known."""

from greenroom.cel import CelError
from greenroom.core.decision import Action
from greenroom.core.function import Function
from greenroom.policy.call import Caller
from greenroom.policy.decide import Decider
from greenroom.policy.plan import Compiled, Plan


def is_always_refused(decider: Decider, function: Function, caller: Caller, now: int) -> bool:
    """Whatever its arguments, and whatever the job has done."""
    plan = decider.plan(function, caller)
    views = filter(None, (plan, plan.as_a_write))
    return plan.may_refuse and any(_refuses(decider, one, now) for one in views)


def _refuses(decider: Decider, plan: Plan, now: int) -> bool:
    for one in plan.raising:
        is_certain = one.rule.is_floor and decider.is_acting(one, now) and _holds(one, plan)
        if is_certain and one.rule.action is Action.DENY:
            return True
    for one in plan.plain:
        applies = decider.is_acting(one, now) and _holds(one, plan)
        if applies is not False and one.rule.action is not Action.DENY:
            return False
        if applies:
            return True
    return plan.default.decision is Action.DENY


def _holds(one: Compiled, plan: Plan) -> bool | None:
    """None when it depends on the arguments or the job."""
    if one.condition is None:
        return True
    try:
        result = one.condition.run({"tool": plan.fixed["tool"], "caller": plan.fixed["caller"]})
    except CelError:
        return None
    return result if isinstance(result, bool) else None
