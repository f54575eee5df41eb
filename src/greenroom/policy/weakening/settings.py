"""Weakenings outside decisions: the tenant's settings, presets and floors."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import fields

from greenroom.policy.change_request import Weakening
from greenroom.policy.egress import newly_reachable
from greenroom.policy.floors import PLATFORM_PRESETS, successors
from greenroom.policy.rules import STAMPS, Policy, Rule

# A key that is not named here weakens whenever it changes, until someone says how to judge it.
_BY_DECISIONS = ("defaults", "taint_default", "origin_default", "rules")
_BY_TERMS = ("approval_deadline", "escalation")
JUDGED_SETTINGS = {*_BY_DECISIONS, *_BY_TERMS, "levels", "egress", "four_eyes", "escalation_reason"}
JUDGED_RULE_KEYS = {
    *("match", "action", "when", "mode", "expires", "plugin", "kinds", "callers"),
    *("origins", "sequence", "preset"),
    *("deadline", "escalation", "confirm", "deciders", "not_starter"),
    *("id", "reason", *STAMPS),
}


def weakenings(old: Policy, new: Policy) -> Iterator[Weakening]:
    if old.four_eyes and not new.four_eyes:
        yield Weakening("four-eyes-off", "it turns four eyes off")
    if [level for level in new.levels if level in old.levels] != list(old.levels):
        yield Weakening("levels", f"it reorders or drops levels: {' < '.join(new.levels)}")
    if hosts := newly_reachable(old, new):
        yield Weakening("egress", f"harness sessions may reach more: {'; '.join(hosts)}")
    pairs = list(successors(old, new))
    for was, rule in pairs:
        yield from _of_preset(was, rule)
    kept = {rule.id for _, rule in pairs if rule}
    added = ((None, rule) for rule in new.rules if rule.id not in kept)
    unjudged = _unjudged(old, new, JUDGED_SETTINGS)
    unjudged += [key for pair in (*pairs, *added) for key in _unjudged(*pair, JUDGED_RULE_KEYS)]
    for key in unjudged:
        yield Weakening("unjudged", f"it changes `{key}`, which cannot be shown to be tighter")


def _of_preset(was: Rule, rule: Rule | None) -> Iterator[Weakening]:
    if rule and was.preset != rule.preset and {was.preset, rule.preset} & PLATFORM_PRESETS:
        moved = f"from {was.preset or 'none'} to {rule.preset or 'none'}"
        yield Weakening("preset", f"the preset of {was.id} changes {moved}")
    elif was.is_floor and not was.is_shadow and (rule is None or rule.is_shadow):
        fate = "is removed" if rule is None else "goes back to shadow"
        yield Weakening("floor", f"the floor {was.id} {fate}")


def _unjudged(old: Struct | None, new: Struct | None, judged: set[str]) -> list[str]:
    """A rule that one side lacks has its defaults there."""
    either = new or old
    if either is None or judged.issuperset(either.__struct_fields__):
        return []
    return [
        one.name
        for one in fields(either)
        if one.name not in judged
        and getattr(old, one.name, one.default) != getattr(new, one.name, one.default)
    ]
