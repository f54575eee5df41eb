"""Where a drafted rule goes, and what a plan may do to a policy."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from greenroom import cel
from greenroom.core.decision import Action
from greenroom.core.errors import ConflictError
from greenroom.policy.autonomy import AUTONOMY
from greenroom.policy.conditions import condition_of
from greenroom.policy.diff import compare
from greenroom.policy.diff.patterns import may_meet
from greenroom.policy.editing import promoted, with_rule, without_rule
from greenroom.policy.lint import Facts, lint
from greenroom.policy.reading import new_id
from greenroom.policy.rules import Policy, Rule

# A sentence that allows is taken to spare the asking, never to lift a refusal.
_OVERRIDES = {
    Action.DENY: (Action.ALLOW, Action.ASK),
    Action.ASK: (Action.ALLOW,),
    Action.ALLOW: (Action.ASK,),
}


class Placed(NamedTuple):
    policy: Policy
    rule: Rule
    before: str | None
    is_new: bool  # else it is in shadow already, and only takes the sentence as its reason


def placed(policy: Policy, rule: Rule, now: int) -> Placed:
    """Ahead of the first rule that it is meant to override."""
    twins = [one for one in policy.rules if _meaning(one) == _meaning(rule)]
    if on := next((one for one in twins if not one.is_shadow), None):
        fix = f"a plan never touches a rule that is on; `greenroom policy edit {on.id}` does"
        raise ConflictError.of("rule-is-on", f"the rule {on.id} says so already", fix)
    if twins:
        rule = replace(twins[0], reason=rule.reason)
        return Placed(with_rule(policy, rule), rule, None, is_new=False)
    rule = replace(rule, id=new_id(rule, {one.id for one in policy.rules}))
    rivals = (
        one.id
        for one in policy.rules
        if one.is_plain and one.preset not in AUTONOMY and not one.has_ended(now)
        if one.action in _OVERRIDES[rule.action] and may_meet(one.match, rule.match)
    )
    before = next(rivals, None)
    return Placed(with_rule(policy, rule, before), rule, before, is_new=True)


def _meaning(rule: Rule) -> str:
    when = rule.when and cel.unparse(condition_of(rule.when).tree)
    return replace(rule, when=when, mode="shadow").content


def check_plan(old: Policy, new: Policy, rule_id: str) -> None:
    """A plan changes one plain rule in shadow and nothing else, so it decides no call looser."""

    def rest(policy: Policy) -> Policy:
        rules = tuple(one.unstamped() for one in policy.rules if one.id != rule_id)
        return replace(policy, rules=rules)

    own = [one for policy in (old, new) for one in policy.rules if one.id == rule_id]
    if not any(one.id == rule_id for one in new.rules):
        problem = f"the rule {rule_id} has been removed"
    elif not all(one.is_shadow and one.is_plain and one.preset is None for one in own):
        problem = f"the rule {rule_id} is on, or no plain rule, and a plan never touches such"
    elif rest(old) != rest(new):
        problem = "the plan would change more than its own rule, and so might loosen the policy"
    else:
        return
    raise ConflictError.of("bad-plan", problem, "deny the plan, and draft it again")


def cautions(plan: Placed, facts: Facts) -> Iterator[str]:
    """What its reviewer should know of the day when it is turned on."""
    rule, on = plan.rule, promoted(plan.policy, plan.rule.id)
    warnings = (one for one in lint(on, facts).warnings if one.rule == rule.id)
    if hidden := next((one for one in warnings if one.code == "hidden"), None):
        yield f"It would be hidden. {hidden.message.partition('. If it is meant')[0]}."
        return
    without = without_rule(on, rule.id)
    effect = compare(without, on, facts.catalog, plugin=facts.plugin, now=facts.now, from_now=True)
    if effect.verdict == "same":
        yield "Turned on, it would change no decision: the policy decides those calls already."
    elif effect.verdict != "tightens":
        does = "would" if effect.verdict == "loosens" else "might"
        was = f", ahead of {effect.old.rule}" if effect.old and effect.old.rule else ""
        yield f"Turning it on {does} loosen the policy{was}."
