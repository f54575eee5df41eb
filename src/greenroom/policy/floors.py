"""What became of each rule in a change, and the reason that demoting a floor needs."""

from collections.abc import Iterator

from msgspec.structs import replace

from greenroom.core.errors import GreenroomError
from greenroom.policy.rules import FLOOR_PRESETS, ORIGIN_DEFAULT, Policy, Rule

PLATFORM_PRESETS = {*FLOOR_PRESETS, ORIGIN_DEFAULT}


def successors(old: Policy, new: Policy) -> Iterator[tuple[Rule, Rule | None]]:
    """By id; else by content, as a file's rule without an id gets another with its mode."""

    def likeness(rule: Rule) -> str:
        return replace(rule, mode="enforce", preset=None).content

    by_id, old_ids = {rule.id: rule for rule in new.rules}, {rule.id for rule in old.rules}
    added = sorted((r for r in new.rules if r.id not in old_ids), key=lambda r: not r.is_shadow)
    by_content = {likeness(rule): rule for rule in added}
    for was in old.rules:
        yield was, by_id.get(was.id) or by_content.get(likeness(was))


def require_reasons_for_demotions(old: Policy, new: Policy) -> None:
    for was, rule in successors(old, new):
        if rule is None or not (was.is_floor and rule.is_shadow and not was.is_shadow):
            continue
        if not (rule.reason or "").strip() or rule.reason == was.reason:
            message = (
                f"putting a floor back in shadow loosens the policy, and needs a reason ({was.id})"
            )
            fix = "say why, with --reason, or as the rule's `reason` in a file"
            raise GreenroomError.of("bad-reason", message, fix)
