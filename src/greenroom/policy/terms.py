"""The terms on which a person is asked: how long, who is told, and who may answer."""

from collections.abc import Sequence
from typing import NamedTuple

from greenroom.core.approval_settings import DEFAULT_DEADLINE, DEFAULT_LADDER
from greenroom.core.decision import Action
from greenroom.core.durations import nanoseconds_in
from greenroom.policy.call import ToolCall
from greenroom.policy.decide import Decider, holds
from greenroom.policy.rules import Policy, Rule
from greenroom.policy.state import JobState
from greenroom.spec.approval import ApprovalSpec


class Terms(NamedTuple):
    deadline: int  # nanoseconds
    ladder: tuple[str, ...]
    confirm: str | None
    deciders: tuple[tuple[str, ...], ...] = ()
    not_starter: bool = False
    asking: tuple[str, ...] = ()  # the ids of the ask rules that apply


def terms_from(policy: Policy, nearest_first: Sequence[Rule | ApprovalSpec | None]) -> Terms:
    """Each setting from the first that gives it, else the tenant's."""
    given = list(filter(None, nearest_first))
    deadline = next((one.deadline for one in given if one.deadline), policy.approval_deadline)
    ladder = next((one.escalation for one in given if one.escalation), policy.escalation)
    return Terms(
        nanoseconds_in(deadline or DEFAULT_DEADLINE) or 0,
        DEFAULT_LADDER if ladder is None else tuple(ladder),
        next((one.confirm for one in given if one.confirm), None),
    )


def terms_of_call(
    decider: Decider, call: ToolCall, state: JobState, now: int, own: Sequence[ApprovalSpec | None]
) -> Terms:
    """Whichever rule asked: deadline, ladder and confirmation from the first rule without a
    condition that sets any, else from `own`; deciders from every ask rule that applies."""
    plan = decider.plan(call.function, call.caller)
    asking: dict[str, Rule] = {}
    for view in filter(None, (plan, plan.as_a_write)):
        variables = decider.variables(view, call, state)
        for one in view.plain + view.raising:
            if one.rule.action is not Action.ASK or not decider.is_acting(one, now):
                continue
            if (
                (one.condition is None or holds(one, variables, []))
                if one.is_plain
                else decider.raises(one, call, state, variables, [])
            ):
                asking[one.rule.id] = one.rule
    rules = asking.values()
    setting = next((rule for rule in rules if rule.sets_terms), None)
    return terms_from(decider.policy, [setting, *own])._replace(
        deciders=tuple(dict.fromkeys(rule.deciders for rule in rules if rule.deciders)),
        not_starter=any(rule.not_starter for rule in rules),
        asking=tuple(asking),
    )
