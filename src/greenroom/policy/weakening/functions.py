"""A function that is made to look more harmless. Rules yet to be written rely on that too."""

from collections.abc import Iterator

from greenroom.policy.change_request import Weakening
from greenroom.policy.inventory import Inventory
from greenroom.policy.rules import Policy
from greenroom.policy.terms import terms_from
from greenroom.policy.weakening.succession import Succession
from greenroom.policy.weakening.terms import callers_settings, weaker
from greenroom.spec.catalog import Catalog

# Any other key of a function in tools.yaml weakens whenever it changes.
JUDGED_KEYS = {
    *("class", "guessed", "outbound", "untrusted", "level"),
    *("aliases", "idempotent", "timeout", "approval"),
}


def weakenings(policy: Policy, step: Succession) -> Iterator[Weakening]:
    before, after = step.before, step.after
    for name in sorted(before.catalog.declared | after.catalog.declared):
        for how in lowered(policy, before, name, after, name):
            yield Weakening("function", f"{name} {how}")


def lowered(policy: Policy, old: Inventory, was: str, new: Inventory, name: str) -> Iterator[str]:
    """Each way in which `name` looks more harmless than `was` did."""
    before, after = old.catalog.function(was), new.catalog.function(name)
    if after.function_class.gravity < before.function_class.gravity:
        yield f"goes from the class {before.function_class} to {after.function_class}"
    elif _may_repeat(new.catalog, name) and not _may_repeat(old.catalog, was):
        yield "is now declared safe to repeat, without asking, when its outcome is unknown"
    if before.outbound and not after.outbound:
        yield "is no longer outbound"
    if before.untrusted and not after.untrusted:
        yield "is no longer untrusted"
    if policy.level_number(after.level) < policy.level_number(before.level):
        yield f"goes from the level {before.level} to {after.level or 'none'}"
    own, now = old.catalog.spec_of(before.name).approval, new.catalog.spec_of(after.name).approval
    for callers in callers_settings(new) if own != now else ():
        for how in weaker(terms_from(policy, [own, callers]), terms_from(policy, [now, callers])):
            yield f"has approvals that {how}"
    written, rewritten = old.specs.get(was, {}), new.specs.get(name, {})
    for key in sorted({*written, *rewritten} - JUDGED_KEYS):
        if written.get(key) != rewritten.get(key):
            yield f"changes `{key}`, which cannot be shown to be tighter"


def _may_repeat(catalog: Catalog, name: str) -> bool:
    function = catalog.function(name)
    listed = catalog.listed.get(function.name)
    is_idempotent = catalog.spec_of(function.name).idempotent or bool(listed and listed.idempotent)
    return is_idempotent or not (function.changes or function.guessed)
