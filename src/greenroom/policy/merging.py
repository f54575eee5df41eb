"""Carries a proposed change over to a policy that has moved on since."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from greenroom.core.decision import Action
from greenroom.core.errors import ConflictError
from greenroom.policy.changes import changes_between
from greenroom.policy.diff.patterns import may_meet
from greenroom.policy.floors import PLATFORM_PRESETS
from greenroom.policy.rules import LABEL_EGRESS, Policy, Rule

S = TypeVar("S", bound=Struct)
_FALLBACK_SETTINGS = {"defaults", "taint_default", "origin_default"}
# These stand for changes that bear on every call: behind all the rules, or through them.
_FALLBACK, _ORDER = (Rule(id="", match="*", action=Action.ALLOW) for _ in range(2))


def merged(base: Policy, proposed: Policy, present: Policy) -> Policy:
    """Without stamps. Raises `ConflictError` where both changed the same thing differently."""
    were, mine, theirs = (
        {rule.id: rule.unstamped() for rule in one.rules} for one in (base, proposed, present)
    )
    rules = {
        name: rule
        for name in theirs | mine
        if (rule := _rule(name, were.get(name), mine.get(name), theirs.get(name)))
    }
    has_moved = [changes_between(base, one).reordered for one in (proposed, present)]
    if all(has_moved) and list(mine) != list(theirs):
        raise _conflict("the order of the rules")
    order = _woven(*map(list, (mine, theirs) if has_moved[0] else (theirs, mine)))
    defaults = _keys(base.defaults, proposed.defaults, present.defaults, "the default for ")
    kept = tuple(rules[name] for name in order if name in rules)
    sides = (replace(one, defaults=defaults, rules=kept) for one in (base, proposed, present))
    return _keys(next(sides), next(sides), next(sides), "the setting ")


def is_entangled(base: Policy, proposed: Policy, present: Policy, result: Policy) -> bool:
    """Whether, in `result`, the proposal may act on calls that were decided anew meanwhile."""
    if changes_between(proposed.enforced(), result.enforced()).reordered:
        return True  # as when a shadow rule, which anyone may move, has taken it along
    mine, theirs = list(_touched(base, proposed)), list(_touched(base, present))
    places = {rule.id: place for place, rule in enumerate(result.enforced().rules)}
    acted = {rule.id for rule in base.enforced().rules}

    def prevails(rule: Rule, over: Rule) -> bool:
        if over is _ORDER or rule.id in acted or rule.action is Action.ALLOW:
            return False
        is_ahead = places.get(rule.id, len(places)) < places.get(over.id, len(places))
        return is_ahead or not rule.is_plain

    return any(
        may_meet(_reach(rule), _reach(own)) and not prevails(rule, own)
        for rule in theirs
        for own in mine
    )


def _reach(rule: Rule) -> str:
    return "*" if rule.preset in PLATFORM_PRESETS - {LABEL_EGRESS} else rule.match


def _touched(base: Policy, changed: Policy) -> Iterator[Rule]:
    """Each rule that acts differently, as it was and as it is."""
    changes = changes_between(base.enforced(), changed.enforced())
    if changes.reordered or "levels" in changes.settings:
        yield _ORDER
    if _FALLBACK_SETTINGS & {*changes.settings}:
        yield _FALLBACK
    edited = (name for name, keys in changes.edited.items() if keys != ["reason"])
    names = {*changes.added, *changes.removed, *edited}
    yield from (r for r in (*base.rules, *changed.rules) if r.id in names and not r.is_shadow)


def _rule(name: str, was: Rule | None, mine: Rule | None, theirs: Rule | None) -> Rule | None:
    if mine == was or theirs in (was, mine):
        return theirs if mine == was else mine
    before, own, other = (one and one.content for one in (was, mine, theirs))
    if other in (before, own):  # they changed only its reason
        is_mine = mine is None or theirs is None or was is None or mine.reason != was.reason
        return mine if is_mine else mine and theirs and replace(mine, reason=theirs.reason)
    if own == before:
        return theirs and mine and replace(theirs, reason=mine.reason)
    raise _conflict(f"the rule {name}")


def _keys(base: S, mine: S, theirs: S, about: str) -> S:
    changed = {}
    for key in base.__struct_fields__:
        was, own, other = (getattr(one, key) for one in (base, mine, theirs))
        if own != was and other not in (was, own):
            raise _conflict(about + key)
        changed[key] = other if own == was else own
    return replace(theirs, **changed)


def _woven(order: list[str], others: Sequence[str]) -> list[str]:
    """`order`, with each of the others ahead of the name that follows it there."""
    place = len(order)
    for name in reversed(others):
        if name in order:
            place = order.index(name)
        else:
            order.insert(place, name)
    return order


def _conflict(what: str) -> ConflictError:
    fix = "deny it, and make the change again on the present policy"
    return ConflictError.of("stale", f"{what} has been changed since this was proposed", fix)
