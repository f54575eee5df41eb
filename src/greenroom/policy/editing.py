"""Changes to a policy. Each gives a new one, which has yet to be validated."""

from msgspec.structs import replace

from greenroom.core.decision import Action
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.errors import GreenroomError, NotFoundError
from greenroom.policy.autonomy import AUTONOMY, Autonomy, rules_of
from greenroom.policy.conditions import label_egress_condition
from greenroom.policy.reading import new_id
from greenroom.policy.rules import LABEL_EGRESS, ORIGIN_RULE, TAINT_RULE, Policy, Rule


def find_rule(policy: Policy, rule_id: str) -> Rule:
    for rule in policy.rules:
        if rule.id == rule_id:
            return rule
    fix = did_you_mean(rule_id, (rule.id for rule in policy.rules))
    if by_pattern := [rule.id for rule in policy.rules if rule.match == rule_id]:
        fix = f"name a rule by its id: {' or '.join(by_pattern[:5])}"
    for built_in in (TAINT_RULE, ORIGIN_RULE):
        if rule_id == built_in.id:
            fix = f"it is built in; `greenroom policy set --{built_in.preset} off` turns it off"
    message = f"the policy has no rule {rule_id!r}"
    raise NotFoundError.of("no-rule", message, fix or "`greenroom policy show` lists them")


def twin_of(policy: Policy, rule: Rule) -> Rule | None:
    """The rule that says something else of exactly the same calls, and would hide this one."""

    def target(one: Rule) -> tuple[object, ...]:
        scope = (one.match, one.plugin, one.kinds, one.callers, one.origins, one.sequence)
        return (*scope, one.when, one.mode, one.preset, one.expires)

    return next((one for one in policy.rules if target(one) == target(rule)), None)


def with_rule(policy: Policy, rule: Rule, before: str | None = None) -> Policy:
    """In place of the rule with its id; a new one goes last, though ahead of an autonomy preset.

    `before` moves it ahead of that rule.
    """
    rules = [one for one in policy.rules if one.id != rule.id]
    if before is not None and before != rule.id:
        place = rules.index(find_rule(policy, before))
    elif len(rules) < len(policy.rules):
        place = [one.id for one in policy.rules].index(rule.id)
    else:
        place = len(rules)
        while place and rules[place - 1].preset in AUTONOMY:
            place -= 1
    return replace(policy, rules=(*rules[:place], rule, *rules[place:]))


def without_rule(policy: Policy, rule_id: str) -> Policy:
    gone = find_rule(policy, rule_id)
    return replace(policy, rules=tuple(rule for rule in policy.rules if rule is not gone))


def promoted(policy: Policy, rule_id: str) -> Policy:
    rule = find_rule(policy, rule_id)
    if not rule.is_shadow:
        fix = "name a shadow rule, or try the policy as it is with `--against ungated`"
        raise GreenroomError.of("not-shadow", f"the rule {rule_id} is enforced already", fix)
    return with_rule(policy, replace(rule, mode="enforce"))


def with_autonomy(policy: Policy, preset: Autonomy | None) -> Policy:
    own = tuple(rule for rule in policy.rules if rule.preset not in AUTONOMY)
    return replace(policy, rules=own + (rules_of(preset) if preset else ()))


def label_egress_rule(policy: Policy, level: str, action: Action, reason: str | None) -> Rule:
    """It starts in shadow, and keeps the level's present number whatever becomes of the levels."""
    if level not in policy.levels:
        fix = did_you_mean(level, policy.levels) or f"use one of {', '.join(policy.levels)}"
        raise GreenroomError.of("bad-level", f"there is no level {level!r}", fix)
    when = label_egress_condition(policy.levels.index(level))
    for rule in policy.rules:
        if (rule.preset, rule.when, rule.action) == (LABEL_EGRESS, when, action):
            return replace(rule, reason=reason or rule.reason)
    rule = Rule(id="", match="*", action=action, when=when, mode="shadow", preset=LABEL_EGRESS)
    return replace(rule, id=new_id(rule, {one.id for one in policy.rules}), reason=reason)
