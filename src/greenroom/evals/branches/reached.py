"""The branches that one job took, with its child jobs."""

from collections.abc import Iterator
from itertools import islice

from greenroom.core.approval import Answer
from greenroom.core.decision import Action
from greenroom.core.job import Gated, StepKind
from greenroom.evals.branches import ids
from greenroom.policy.bounds import is_always_refused
from greenroom.policy.call import Caller
from greenroom.policy.decide import holds
from greenroom.policy.plan import Compiled, Plan
from greenroom.runtime.execution import Execution
from greenroom.runtime.journal import Entry
from greenroom.runtime.offering import functions_of


def reached_by(execution: Execution) -> Iterator[str]:
    """Some ids may be of no declared branch, such as a default loop rule's."""
    yield from (ids.of_turn(flow, turn) for flow, turn in execution.turns)
    yield from (ids.of_loop_rule(agent, rule) for agent, rule in execution.loop_rules)
    asked_a_model = set()
    for entry in execution.entries.values():
        name = entry.step.agent or execution.start.name
        if entry.step.kind is StepKind.HOOK:
            yield from _hook(name, entry)
        elif entry.step.kind is StepKind.MODEL:
            asked_a_model.add(name)
        elif entry.step.gated:
            yield from _call(execution, name, entry, entry.step.gated)
    for name in asked_a_model:
        yield from _withheld(execution, name)


def _hook(agent: str, entry: Entry) -> Iterator[str]:
    """One that crashed took neither way. One that gives back what it got lets it through."""
    said = entry.output
    is_block = isinstance(said, dict) and said.keys() == {"block"}
    if is_block or entry.failure is None:
        acts = is_block or any(entry.input[key] != value for key, value in (said or {}).items())
        stage = "before" if entry.key.rpartition(":")[2].startswith("before") else "after"
        yield ids.of_hook(agent, stage, entry.step.name, acts=acts)


def _call(execution: Execution, name: str, entry: Entry, gated: Gated) -> Iterator[str]:
    applied = {one.rule for one in gated.would_have} | ({gated.rule} if gated.rule else set())
    yield from (ids.of_rule(rule, "applies") for rule in applied)
    function = execution.world.catalog.function(entry.step.name)
    plan = execution.decider.plan(function, _caller(execution, name))
    for one in _tried(plan, gated):
        if one.rule.id not in applied:
            yield ids.of_rule(one.rule.id, "does-not-apply")
    asking = execution.entries.get(f"{entry.key}:approval1")
    if asking and gated.rule and gated.decision is Action.ASK:
        is_yes = asking.step.answered is Answer.APPROVED
        yield ids.of_rule(gated.rule, "approved" if is_yes else "denied")


def _tried(plan: Plan, gated: Gated) -> list[Compiled]:
    """The rules that would have decided, had they applied. A raised decision does not say which
    plain rule it overrode, so none of those counts then."""
    order = [*(one.rule.id for one in plan.plain), None]
    plain = plan.plain[: order.index(gated.rule)] if gated.rule in order else []
    return plain + [one for one in plan.raising if one.rank > gated.decision.rank]


def _withheld(execution: Execution, agent: str) -> Iterator[str]:
    """A function that is always refused is never offered, so its rule decides with no call."""
    world, decider, now = execution.world, execution.decider, execution.start.started_at
    caller = _caller(execution, agent)
    for function in map(world.catalog.function, functions_of(world.program.agents[agent], world)):
        if is_always_refused(decider, function, caller, now):
            plan = decider.plan(function, caller)
            certain = (
                ids.of_rule(one.rule.id, "applies")
                for one in plan.rules
                if decider.is_acting(one, now) and _always_refuses(one, plan)
            )
            yield from islice(certain, 1)


def _always_refuses(one: Compiled, plan: Plan) -> bool:
    if one.rule.action is not Action.DENY or not (one.is_plain or one.rule.is_floor):
        return False
    return one.condition is None or (one.reads <= {"tool", "caller"} and holds(one, plan.fixed, []))


def _caller(execution: Execution, name: str) -> Caller:
    who = execution.start.starter
    return Caller(name, execution.start.plugin, who.name, who.role or "", who.teams)
