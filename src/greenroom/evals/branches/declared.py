"""The branches that a plugin's files declare, less those that plainly no case could reach."""

import ast
import posixpath
import warnings
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from greenroom.core.decision import Action
from greenroom.core.diagnostic import Place
from greenroom.evals.branches import ids
from greenroom.evals.branches.report import Branch, Kind
from greenroom.policy.rules import Policy, Rule
from greenroom.runtime.flow.interpreter import Point, Turn
from greenroom.spec.agent import SCRIPTED, Agent, Hook
from greenroom.spec.base import KeyPath
from greenroom.spec.flow.fields import Condition
from greenroom.spec.flow.steps import (
    ApprovalStep,
    FailStep,
    Flow,
    GroupStep,
    IfStep,
    LoopStep,
    ReturnStep,
    Step,
    SwitchStep,
)
from greenroom.spec.flow.walking import blocks_of, walk
from greenroom.spec.plugin import Lines
from greenroom.spec.program import Program

_Way: TypeAlias = tuple[Turn, Kind, str, KeyPath]
_LONGEST_QUOTE = 80
_LOOP_WORDS = {
    "turns": "runs out of turns",
    "repeats": "repeats a call too often",
    "tokens": "runs out of tokens",
    "cost": "reaches its cost limit",
    "history": "continues as new from a summary",
}


def declared_branches(
    program: Program, plugin: str, policy: Policy, policy_lines: Lines, now: int
) -> list[Branch]:
    found: list[Branch] = []
    for name, agent in program.agents.items():
        found += _loop_rules(name, agent, program.lines[name])
        found += _hooks(name, agent, program.lines[name], program.files)
    for name, flow in program.flows.items():
        found += _turns(name, flow, program.lines[name])
    for number, rule in enumerate(policy.rules):
        if not rule.has_ended(now) and rule.plugin in (None, plugin):
            found += _rule(rule, policy_lines, ("rules", number))
    first: dict[str, Branch] = {}
    for branch in found:  # a hook may be listed twice, for two patterns
        first.setdefault(branch.id, branch)
    return list(first.values())


def _branch(branch_id: str, kind: Kind, words: str, place: Place) -> Branch:
    return Branch(branch_id, kind, words, place.file, place.line)


def _loop_rules(name: str, agent: Agent, lines: Lines) -> Iterator[Branch]:
    for rule, words in _LOOP_WORDS.items():
        is_set = rule in agent.loop.model_fields_set and getattr(agent.loop, rule) is not None
        is_free = agent.model == SCRIPTED and not agent.agents and rule in ("tokens", "cost")
        if is_set and not is_free:
            said = f"{name} {words} (loop.{rule})"
            yield _branch(
                ids.of_loop_rule(name, rule), "loop_rules", said, lines.place("loop", rule)
            )


def _hooks(name: str, agent: Agent, lines: Lines, files: Mapping[str, str]) -> Iterator[Branch]:
    for stage, hooks in agent.hooks:
        what = "a call" if stage == "before" else "a result"
        for number, hook in enumerate(hooks):
            ways = {False: f"lets {what} through", True: f"blocks or changes {what}"}
            for acts in (False,) if _only_watches(hook, files) else ways:
                yield _branch(
                    ids.of_hook(name, stage, hook.python, acts=acts),
                    "hooks",
                    f"the hook {hook.python} {ways[acts]}",
                    lines.place("hooks", stage, number),
                )


def _only_watches(hook: Hook, files: Mapping[str, str]) -> bool:
    """Its function returns nothing anywhere, as one that logs."""
    name = hook.python.rpartition(":")[2]
    with warnings.catch_warnings(action="ignore"):
        module = ast.parse(files[posixpath.normpath(hook.file)].removeprefix("\ufeff"))
    for node in reversed(module.body):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == name:
            values = (one.value for one in ast.walk(node) if isinstance(one, ast.Return))
            return not node.decorator_list and all(
                value is None or (isinstance(value, ast.Constant) and value.value is None)
                for value in values
            )
    return False


def _turns(name: str, flow: Flow, lines: Lines) -> Iterator[Branch]:
    for path, step in walk(flow.steps):
        for turn, kind, words, key in _ways_of(step):
            said = f"step {step.id}: {words}"
            yield _branch(ids.of_turn(name, turn), kind, said, lines.place(*path, *key))


def _ways_of(step: Step) -> Iterator[_Way]:
    yield from _both_ways(step.id, "if", step.condition, ("if",))
    match step:
        case SwitchStep():
            for number, case in enumerate(step.switch):
                key = ("switch", number, "if")
                yield from _both_ways(case.then[0].id, "case", case.condition, key)
        case LoopStep():
            yield from _both_ways(step.id, "while", step.while_, ("while",))
            yield from _both_ways(step.id, "until", step.until, ("until",))
        case ApprovalStep():
            for is_yes, words in ((True, "a person approves"), (False, "a person denies")):
                yield Turn(step.id, "approval", is_yes), "approvals", words, ("approval",)
    if step.on_error is not None:
        ways = {True: "it fails, and on_error handles that", False: "it succeeds"}
        for fails in ways if _may_succeed(step) else (True,):
            yield Turn(step.id, "on_error", fails), "error_handlers", ways[fails], ("on_error",)


def _both_ways(
    step_id: str, point: Point, condition: Condition | None, key: KeyPath
) -> Iterator[_Way]:
    if condition is not None and not isinstance(condition.written, bool):
        for holds in (True, False):
            words = f"{_quoted(condition.written)} is {str(holds).lower()}"
            yield Turn(step_id, point, holds), "conditions", words, key


def _may_succeed(step: Step) -> bool:
    """False when every way through it ends in `fail` or `return`."""
    if isinstance(step, GroupStep) or (isinstance(step, IfStep | SwitchStep) and step.otherwise):
        return any(all(map(_may_go_on, block)) for _, block in blocks_of(step))
    return not isinstance(step, FailStep | ReturnStep)


def _may_go_on(step: Step) -> bool:
    may_be_skipped = step.condition is not None and not isinstance(step, IfStep)
    may_recover = step.on_error is not None and all(map(_may_go_on, step.on_error))
    return may_be_skipped or may_recover or _may_succeed(step)


def _rule(rule: Rule, lines: Lines, path: KeyPath) -> Iterator[Branch]:
    named, here = f"{rule.id} ({rule.action.word} {rule.match})", lines.place(*path)
    does = "is reported in shadow" if rule.is_shadow else "decides a call"
    yield _branch(ids.of_rule(rule.id, "applies"), "rules", f"{named} {does}", here)
    if rule.when or not rule.is_plain:
        why = f": {_quoted(rule.when)} is false" if rule.when and rule.is_plain else ""
        words = f"{named} matches a call and does not apply{why}"
        place = lines.place(*path, "when")
        yield _branch(ids.of_rule(rule.id, "does-not-apply"), "rules", words, place)
    if rule.action is Action.ASK and not rule.is_shadow:
        asks = f"{named} asks, and a person"
        yield _branch(ids.of_rule(rule.id, "approved"), "approvals", f"{asks} approves", here)
        yield _branch(ids.of_rule(rule.id, "denied"), "approvals", f"{asks} denies", here)


def _quoted(condition: str) -> str:
    text = " ".join(condition.split())
    return f"`{text}`" if len(text) <= _LONGEST_QUOTE else f"`{text[:_LONGEST_QUOTE]}…`"
