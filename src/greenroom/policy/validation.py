"""What a policy may not say. Every way of saving or trying one comes through here."""

import re
from collections.abc import Iterator
from itertools import filterfalse
from typing import NamedTuple

from greenroom.cel import CelSourceError
from greenroom.core.approval_settings import deadline_problem, decider_problem, ladder_problem
from greenroom.core.decision import Action
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.limits import Limits
from greenroom.policy.autonomy import AUTONOMY
from greenroom.policy.conditions import check_condition, condition_of, levels_named
from greenroom.policy.egress import is_host_pattern
from greenroom.policy.rules import (
    FLOOR_PRESETS,
    LABEL_EGRESS,
    ORIGIN_DEFAULT,
    ORIGIN_RULE,
    TAINT_DEFAULT,
    TAINT_RULE,
    Policy,
    Rule,
)
from greenroom.spec.base import KeyPath

MOST_REASON = 500
_ID = re.compile(r"[A-Za-z0-9][\w.:-]{0,99}", re.ASCII)
_PATTERN = re.compile(r"[^\x00-\x1f\x7f]{1,256}")
_PRESETS = (*FLOOR_PRESETS, ORIGIN_DEFAULT, *AUTONOMY)
_TERMS = ("deadline", "escalation", "confirm")


class Flaw(NamedTuple):
    key: str  # of the rule, or of the policy
    message: str
    fix: str | None = None


def flaws_of(policy: Policy, limits: Limits) -> Iterator[tuple[KeyPath, Flaw]]:
    yield from (((flaw.key,), flaw) for flaw in _of_settings(policy))
    ids: set[str] = set()
    presets: set[str | None] = set()
    for place, rule in enumerate(policy.rules):
        flaws = [
            *_of_names(rule),
            *_of_condition(rule, policy, limits),
            *_of_preset(rule),
            *_of_raising(rule, policy),
            *_of_approval_settings(rule),
        ]
        if rule.id in ids:
            flaws.append(Flaw("id", "an earlier rule has the same id", "rename one of them"))
        if rule.preset in presets & {TAINT_DEFAULT, ORIGIN_DEFAULT}:
            message = f"a policy has at most one rule of the {rule.preset} preset"
            flaws.append(Flaw("preset", message, "remove one of them"))
        ids.add(rule.id)
        presets.add(rule.preset)
        yield from ((("rules", place, flaw.key), flaw) for flaw in flaws)


def _of_settings(policy: Policy) -> Iterator[Flaw]:
    levels = policy.levels
    if not levels or len(set(levels)) < len(levels) or not all(map(str.strip, levels)):
        message = "the levels are empty, or one is blank or repeated"
        yield Flaw("levels", message, "list each once, from the lowest")
    deadline = policy.approval_deadline
    if deadline is not None and (problem := deadline_problem(deadline)):
        yield Flaw("approval_deadline", *problem)
    if problem := ladder_problem(policy.escalation or ()):
        yield Flaw("escalation", *problem)
    if policy.escalation == () and not (policy.escalation_reason or "").strip():
        fix = "give `escalation_reason`, or --escalation-reason"
        yield Flaw("escalation", "turning the ladder off needs a reason", fix)
    yield from _of_reason("escalation_reason", policy.escalation_reason)
    yield from _of_egress(policy)


def _of_egress(policy: Policy) -> Iterator[Flaw]:
    for level, hosts in policy.egress.items():
        if level not in policy.levels:
            fix = did_you_mean(level, policy.levels) or f"use {', '.join(policy.levels)}"
            yield Flaw("egress", f"`egress` names the level {level!r}, which there is not", fix)
        for host in filterfalse(is_host_pattern, hosts):
            fix = "write api.example.com, *.example.com or 10.0.0.5:8080, with no scheme or path"
            yield Flaw("egress", f"{host[:100]!r} is no host", fix)


def _of_reason(key: str, reason: str | None) -> Iterator[Flaw]:
    if reason and len(reason) > MOST_REASON:
        message = f"the reason has {len(reason):,} characters"
        yield Flaw(key, message, f"shorten it to {MOST_REASON}")


def _of_names(rule: Rule) -> Iterator[Flaw]:
    if not _ID.fullmatch(rule.id):
        fix = "use up to 100 letters, digits and . _ : -, from a letter or digit"
        yield Flaw("id", "this cannot be an id", fix)
    steps = [("sequence", step.match) for step in rule.sequence if step.match is not None]
    for key, pattern in [("match", rule.match), *(("callers", c) for c in rule.callers), *steps]:
        if not _PATTERN.fullmatch(pattern) or pattern != pattern.strip():
            fix = "write a name of up to 256 characters, with `*` for any run of them"
            yield Flaw(key, f"{pattern[:60]!r} is no pattern", fix)
    if rule.plugin is not None and not rule.plugin.strip():
        yield Flaw("plugin", "the plugin's name is empty", "leave it out to cover every plugin")
    yield from _of_reason("reason", rule.reason)


def _of_condition(rule: Rule, policy: Policy, limits: Limits) -> Iterator[Flaw]:
    if rule.when is not None:
        try:
            check_condition(rule.when, limits)
        except CelSourceError as error:
            message = f"the condition, at {error.where(rule.when)}: {error.message}"
            yield Flaw("when", message, error.fix)
            return
    if rule.preset != LABEL_EGRESS:
        return
    named = levels_named(condition_of(rule.when).tree) if rule.when else []
    if not named:
        message = "a label-egress rule tests `job.labels.level` against a number"
        yield Flaw("when", message, "make it with `greenroom policy set --label-egress LEVEL`")
    elif outside := [number for number in named if not 0 <= number < len(policy.levels)]:
        message = f"it needs level {outside[0]}, and the levels are 0 to {len(policy.levels) - 1}"
        yield Flaw("when", message, "change or remove the rule first")


def _of_preset(rule: Rule) -> Iterator[Flaw]:
    if rule.preset is not None and rule.preset not in _PRESETS:
        fix = did_you_mean(rule.preset, _PRESETS) or f"use one of {', '.join(_PRESETS)}"
        yield Flaw("preset", f"there is no preset {rule.preset!r}", fix)
    for built_in in (TAINT_RULE, ORIGIN_RULE):
        if rule.id == built_in.id and rule.preset != built_in.preset:
            fix = f"choose another; `policy set --{built_in.preset} off` turns the built-in off"
            yield Flaw("id", f"this id belongs to the rule of the {built_in.preset} preset", fix)
    if rule.preset == ORIGIN_DEFAULT:
        narrowed = {"match": rule.match != "*", "plugin": rule.plugin is not None}
        narrowed |= {"origins": bool(rule.origins), "sequence": bool(rule.sequence)}
        if key := next(filter(narrowed.get, narrowed), None):
            message = "an origin-default rule matches `*`, with no plugin, origins or sequence"
            yield Flaw(key, message, "for an origin rule of your own, leave out the preset")
    if rule.is_floor and (rule.origins or rule.sequence):
        key = "origins" if rule.origins else "sequence"
        yield Flaw(key, "a floor is no origin or sequence rule", f"drop the preset or the {key}")


def _of_raising(rule: Rule, policy: Policy) -> Iterator[Flaw]:
    if not rule.is_plain and rule.action is Action.ALLOW and rule.preset != ORIGIN_DEFAULT:
        message = "a floor, an origin rule or a sequence rule only raises a decision"
        yield Flaw("action", message, "make it ask or refuse")
    for argument, allowed in rule.origins.items():
        if not argument.strip() or not allowed:
            fix = "name an argument, and any of user, trusted, untrusted and model"
            yield Flaw("origins", f"the origins of {argument!r} are incomplete", fix)
    for step in rule.sequence:
        if step.match is None and step.function_class is None and step.level is None:
            yield Flaw("sequence", "a step is empty", "give it a match, a class or a level")
        if step.level is not None and step.level not in policy.levels:
            fix = did_you_mean(step.level, policy.levels) or "change the rule, or add the level"
            message = f"the level {step.level!r} is not among {', '.join(policy.levels)}"
            yield Flaw("sequence", message, fix)


def _of_approval_settings(rule: Rule) -> Iterator[Flaw]:
    terms = [key for key in _TERMS if getattr(rule, key) is not None]
    given = terms + [key for key in ("deciders", "not_starter") if getattr(rule, key)]
    elsewhere = "put it on an ask rule without a condition over the function"
    if given and rule.action is not Action.ASK:
        message = f"only a rule that asks takes `{given[0]}`"
        yield Flaw(given[0], message, "take it out, or make the rule ask")
    elif terms and not rule.is_plain:
        message = f"a floor, an origin rule or a sequence rule cannot set `{terms[0]}`"
        yield Flaw(terms[0], message, elsewhere)
    elif terms and rule.when is not None:
        yield Flaw(terms[0], f"a rule with a condition cannot set `{terms[0]}`", elsewhere)
    if rule.deadline is not None and (problem := deadline_problem(rule.deadline)):
        yield Flaw("deadline", *problem)
    if rule.escalation == ():
        fix = "only the tenant can: `greenroom policy set --escalation off --escalation-reason WHY`"
        yield Flaw("escalation", "a rule cannot turn the ladder off", fix)
    if problem := ladder_problem(rule.escalation or ()):
        yield Flaw("escalation", *problem)
    if rule.confirm is not None and not rule.confirm.strip():
        yield Flaw("confirm", "`confirm` is empty", "name the argument that a person must type")
    for problem in filter(None, map(decider_problem, rule.deciders)):
        yield Flaw("deciders", *problem)
