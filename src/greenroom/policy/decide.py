"""The one decision function. The gate, shadow mode, load, backtest, lint and diff all call it."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from greenroom.cel import CelError
from greenroom.core.decision import Action, ConditionError, Decision, WouldHave
from greenroom.core.function import Function, FunctionClass
from greenroom.policy.call import Caller, NoArgumentsError, ToolCall
from greenroom.policy.conditions import Condition, condition_of
from greenroom.policy.plan import Compiled, Plan, concerns, make_plan
from greenroom.policy.rules import ORIGIN_DEFAULT, TAINT_DEFAULT, Policy
from greenroom.policy.state import JobState

_MOST_PLANS = 20_000


class Decider:
    """A valid policy, compiled. It keeps nothing from one decision to the next but caches."""

    def __init__(self, policy: Policy, conditions: Callable[[str], Condition] = condition_of):
        self.policy = policy
        self.rules = [Compiled(rule, conditions) for rule in policy.rules]
        self.rules += [Compiled(rule, conditions, is_built_in=True) for rule in policy.built_in()]
        self.plan: Callable[[Function, Caller], Plan] = lru_cache(_MOST_PLANS)(self._plan)
        self._job = lru_cache(1024)(self._job_variable)
        self._by_name: dict[str | None, list[int]] = {}  # None: the patterns with a `*`
        for place, one in enumerate(self.rules):
            name = None if "*" in one.rule.match else one.rule.match
            self._by_name.setdefault(name, []).append(place)
        self._stand_ins: dict[str | None, Compiled] = {
            one.rule.preset: one
            for one in self.rules
            if one.rule.preset in (TAINT_DEFAULT, ORIGIN_DEFAULT) and not one.is_built_in
        }

    def decide(self, call: ToolCall, state: JobState, now: int) -> Decision:
        """Raises `NoArgumentsError` only for a call without arguments, when they matter."""
        plan = self.plan(call.function, call.caller)
        decision = self._under(plan, call, state, now, None)
        watched = plan.as_a_write.shadows if plan.as_a_write else plan.shadows
        return self._with_shadows(decision, watched, call, state, now) if watched else decision

    def _with_shadows(
        self, decision: Decision, watched: list[Compiled], call: ToolCall, state: JobState, now: int
    ) -> Decision:
        """A shadow rule changes nothing. It is reported when it would have been the deciding rule,
        were it alone enforced."""
        plan = self.plan(call.function, call.caller)
        views = [self.variables(one, call, state) for one in (plan, plan.as_a_write) if one]
        would_have, errors = [], []
        for one in watched:
            if not self.is_acting(one, now, one):
                continue
            if one.is_plain and one.condition and not any(holds(one, view, []) for view in views):
                continue
            alone = self._under(plan, call, state, now, one)
            if alone.rule == one.rule.id:
                would_have.append(WouldHave(one.rule.id, one.rule.action))
                errors += (
                    [ConditionError(one.rule.id, alone.errors[-1].message)]
                    if alone.by_error
                    else []
                )
        if not would_have:
            return decision
        return replace(decision, would_have=tuple(would_have), shadow_errors=tuple(errors))

    def _under(
        self, plan: Plan, call: ToolCall, state: JobState, now: int, enforcing: Compiled | None
    ) -> Decision:
        variables = self.variables(plan, call, state)
        errors: list[ConditionError] = []

        # The first plain rule that is enforced, has not ended, matches, and whose condition
        # holds. With none, the default of the function's class.
        decision = plan.default
        for one in plan.enforced if enforcing is None else plan.enforced_with(enforcing):
            if not one.is_always_on and not self.is_acting(one, now, enforcing):
                continue
            if one.condition is None or holds(one, variables, errors):
                decision = one.decision
                break
        by_error = bool(errors) and decision.decision is not Action.ALLOW

        # Floors, origin rules and sequence rules can only raise that.
        for one in plan.raising:
            if one.is_built_in and not state.taint:
                continue
            if one.rank > decision.decision.rank and self.is_acting(one, now, enforcing):
                errors_before = len(errors)
                if self.raises(one, call, state, variables, errors):
                    decision, by_error = one.decision, len(errors) > errors_before

        if errors:
            decision = replace(decision, errors=tuple(errors), by_error=by_error)
        if plan.as_a_write:  # a guess never allows more
            unguessed = self._under(plan.as_a_write, call, state, now, enforcing)
            if unguessed.decision.rank > decision.decision.rank:
                return unguessed
        return decision

    def is_acting(self, one: Compiled, now: int, enforcing: Compiled | None = None) -> bool:
        if one.is_built_in:
            stand_in = self._stand_ins.get(one.rule.preset)
            return stand_in is None or not self.is_acting(stand_in, now, enforcing)
        return (not one.is_shadow or one is enforcing) and (one.ends is None or now < one.ends)

    def raises(
        self,
        one: Compiled,
        call: ToolCall,
        state: JobState,
        variables: dict[str, Any],
        errors: list[ConditionError],
    ) -> bool:
        """Whether a floor, an origin rule or a sequence rule applies."""
        rule = one.rule
        if rule.sequence and not state.follows(rule.sequence, self.policy):
            return False
        if rule.preset == ORIGIN_DEFAULT and not state.taint:
            return False
        if rule.origins or rule.preset == ORIGIN_DEFAULT:
            if call.args is None:
                raise NoArgumentsError
            origins = state.origins
            is_breached = (
                any(origins.of_argument(call.args, n) - {*ok} for n, ok in rule.origins.items())
                if rule.origins
                else origins.has_untrusted_address(call.args)
            )
            if not is_breached:
                return False
        return one.condition is None or holds(one, variables, errors)

    def variables(self, plan: Plan, call: ToolCall, state: JobState) -> dict[str, Any]:
        variables = plan.fixed.copy()
        variables["job"] = self._job(state.taint, state.levels)
        if call.args is not None:
            variables["args"] = call.args
            if "mcp" in plan.reads:
                variables["mcp"] = {"tool": {**plan.fixed["mcp"]["tool"], "arguments": call.args}}
        return variables

    def _job_variable(self, taint: tuple[str, ...], levels: tuple[str, ...]) -> dict[str, Any]:
        level = max(map(self.policy.level_number, levels), default=0)
        return {"tainted": bool(taint), "taint": list(taint), "labels": {"level": level}}

    def _plan(self, function: Function, caller: Caller) -> Plan:
        places = sorted(self._by_name.get(function.name, []) + self._by_name.get(None, []))
        rules = [self.rules[at] for at in places if concerns(self.rules[at].rule, function, caller)]
        plan = make_plan(self.policy, rules, function, caller)
        if function.guessed and function.function_class is not FunctionClass.WRITE:
            write = replace(function, function_class=FunctionClass.WRITE)
            plan.as_a_write = self.plan(write, caller)
        return plan


def holds(one: Compiled, variables: dict[str, Any], errors: list[ConditionError]) -> bool:
    """A condition that errors, or is not a boolean, never applies for allow, and applies for ask
    and deny."""
    assert one.condition is not None
    try:
        result = one.condition.run(variables)
        if result is True or result is False:
            return result
        problem = "the condition is neither true nor false"
    except CelError as error:
        if "args" not in variables and one.reads_arguments:
            raise NoArgumentsError from None
        problem = str(error)
    errors.append(ConditionError(one.rule.id, problem))
    return one.rank > 0
