"""The judgement: whatever cannot be shown to be the same or tighter waits."""

from greenroom.policy.change_request import Weakening
from greenroom.policy.inventory import Inventory
from greenroom.policy.rules import Policy
from greenroom.policy.weakening import callers, functions, renames, settings, terms
from greenroom.policy.weakening.decisions import looser_decisions
from greenroom.policy.weakening.succession import Succession


def weakenings(
    old: Policy, old_catalog: Inventory, new: Policy, new_catalog: Inventory, now: int
) -> list[Weakening]:
    """None means that one admin may make the change alone."""
    if old_catalog == new_catalog:
        found = list(looser_decisions(old, old_catalog, new, old_catalog, now))
    else:
        step = Succession(old_catalog, new_catalog, old)
        found = [
            *renames.weakenings(old, new, step, now),
            *looser_decisions(old, step.before, new, step.after, now),
            *functions.weakenings(new, step),
            *callers.weakenings(new, step, now),
        ]
    if old != new:
        found += [*settings.weakenings(old, new), *terms.weakenings(old, new, old_catalog, now)]
    return list({one.message: one for one in found}.values())
