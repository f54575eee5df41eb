"""Weaker approval settings: more time, a shorter ladder, no typed value, or more who may answer."""

from collections.abc import Iterator, Sequence
from itertools import product

from greenroom.core.approval_settings import rungs_of
from greenroom.core.decision import Action
from greenroom.core.names import matches
from greenroom.policy.change_request import Weakening
from greenroom.policy.diff.covering import covers
from greenroom.policy.diff.patterns import general, may_meet
from greenroom.policy.inventory import Inventory
from greenroom.policy.rules import Policy, Rule
from greenroom.policy.terms import Terms, terms_from
from greenroom.spec.approval import ApprovalSpec

_EVERY_CALL = Rule(id="", match="*", action=Action.ASK)  # stands for no rule, and sets nothing
_CONFIRMATION = "lose a typed confirmation"


def weakenings(old: Policy, new: Policy, known: Inventory, now: int) -> Iterator[Weakening]:
    were, are = acting(old, now), acting(new, now)
    for how in weaker(terms_from(old, []), terms_from(new, [])):
        yield Weakening("approval", f"approvals {how}")
    for rule in were:
        if (rule.deciders or rule.not_starter) and not _refuses(are, rule):
            yield from _of_who_answers(rule, are)
    for was, rule in _setting_the_same_call(were, are):
        if was is not _EVERY_CALL and _refuses(are, was):
            continue
        about = was if rule is _EVERY_CALL or _always_covers(rule, was) else rule
        is_first_ask = was is _EVERY_CALL and _is_never_asked(old, were, rule, known)
        for own in product(_own_settings(known, about), callers_settings(known)):
            for how in weaker(terms_from(old, [was, *own]), terms_from(new, [rule, *own])):
                if how == _CONFIRMATION or not is_first_ask:
                    yield Weakening("approval", f"approvals of {about.match} {how}")


def acting(policy: Policy, now: int) -> list[Rule]:
    return [rule for rule in policy.rules if not (rule.is_shadow or rule.has_ended(now))]


def weaker(old: Terms, new: Terms) -> Iterator[str]:
    """Each way in which they are, as what approvals then do."""
    if new.deadline > old.deadline:
        yield "stay open for longer"
    told = rungs_of(new.ladder)
    if not all(
        any(one.who == rung.who and one.fraction <= rung.fraction for one in told)
        for rung in rungs_of(old.ladder)
    ):
        yield "escalate later, or to fewer people"
    if old.confirm not in (None, new.confirm):
        yield _CONFIRMATION


def callers_settings(known: Inventory) -> list[ApprovalSpec | None]:
    return _distinct([one.settings for one in known.callers.values()])


def _own_settings(known: Inventory, rule: Rule) -> list[ApprovalSpec | None]:
    specs = known.catalog.specs.items()
    return _distinct([s.approval for name, s in specs if s.approval and matches(rule.match, name)])


def _distinct(settings: Sequence[ApprovalSpec | None]) -> list[ApprovalSpec | None]:
    return list({repr(one): one for one in (None, *settings)}.values())


def _of_who_answers(was: Rule, rules: Sequence[Rule]) -> Iterator[Weakening]:
    """These come from every ask rule that applies, so one that applies as widely will do."""
    wide = [rule for rule in rules if rule.action is Action.ASK and _always_covers(rule, was)]
    if was.deciders and not any(r.deciders and {*r.deciders} <= {*was.deciders} for r in wide):
        named = " or ".join(was.deciders)
        yield Weakening("approval", f"others than {named} may approve calls of {was.match}")
    if was.not_starter and not any(rule.not_starter for rule in wide):
        yield Weakening("approval", f"a job's starter may approve its calls of {was.match}")


def _setting_the_same_call(
    were: Sequence[Rule], are: Sequence[Rule]
) -> Iterator[tuple[Rule, Rule]]:
    """Each old and new rule that may be the first, on its side, to set one call's terms."""
    old, new = ([*(r for r in rules if r.sets_terms), _EVERY_CALL] for rules in (were, are))
    if old == new:
        return  # the tenant's own are judged apart

    def first_covering(rules: list[Rule], rule: Rule) -> int:
        return next(place for place, one in enumerate(rules) if _always_covers(one, rule))

    in_old, in_new = (
        [(first_covering(old, rule), first_covering(new, rule)) for rule in side]
        for side in (old, new)
    )
    for (at, was), (place, rule) in product(enumerate(old), enumerate(new)):
        are_first = all(at <= a and place <= b for a, b in (in_old[at], in_new[place]))
        if are_first and was is not rule and may_meet(was.match, rule.match):
            yield was, rule


def _always_covers(wide: Rule, rule: Rule) -> bool:
    """Whether it applies to every call that the other does, for as long."""
    return (
        covers(wide, rule)
        and (
            not wide.callers
            or all(any(matches(c, general(o)) for c in wide.callers) for o in rule.callers or "*")
        )
        and wide.when in (None, rule.when)
        and (wide.is_plain or _raised_by(wide) == _raised_by(rule))
        and (wide.ends is None or (rule.ends is not None and wide.ends >= rule.ends))
    )


def _raised_by(rule: Rule) -> tuple[object, ...]:
    return rule.preset, rule.origins, rule.sequence, rule.when


def _refuses(rules: Sequence[Rule], was: Rule) -> bool:
    """Whether all the calls that a rule asked about are now refused, so that nobody is asked."""
    is_first = True
    for rule in rules:
        if rule.action is not Action.DENY:
            is_first &= not (rule.is_plain and may_meet(rule.match, was.match))
        elif (is_first or not rule.is_plain) and _always_covers(rule, was):
            return True
    return False


def _is_never_asked(old: Policy, were: Sequence[Rule], rule: Rule, known: Inventory) -> bool:
    """Whether the rule brings the first approvals of its functions, but for the built-in rules'."""
    if any(one.action is Action.ASK and may_meet(one.match, rule.match) for one in were):
        return False
    names = [name for name in known.catalog.declared if matches(rule.match, name)] or [rule.match]
    classes = (known.catalog.function(name).function_class for name in names)
    return all(old.defaults.of(one) is not Action.ASK for one in classes)
