"""`hidden`: earlier rules decide every call that the rule would."""

from collections.abc import Iterator

from greenroom.policy.diff.covering import covers
from greenroom.policy.lint import fixes
from greenroom.policy.lint.deciding import Deciding
from greenroom.policy.lint.review import Finding, Review
from greenroom.policy.lint.wording import listed, named
from greenroom.policy.rules import Rule


def check(review: Review) -> Iterator[Finding]:
    wild = [rule for rule in review.absolute if "*" in rule.match]
    exact: dict[str, list[Rule]] = {}
    for rule in review.absolute:
        exact.setdefault(rule.match, []).append(rule)
    in_catalog = {rule.id for rule in review.in_catalog}
    deciding = Deciding(review)

    for rule in review.checked:
        if rule.deciders or rule.not_starter:  # these bind approvals whichever rule decides
            continue
        covering = [
            earlier
            for earlier in (*exact.get(rule.match, ()), *wild)
            if review.places[earlier.id] < review.places[rule.id] and covers(earlier, rule)
        ]
        # Its deadline, ladder and confirmation apply until an earlier rule sets some too.
        if any(earlier.sets_terms or not rule.sets_terms for earlier in covering):
            first = min(covering, key=lambda one: review.places[one.id])
            why = f"{named(first)} stands before it and takes every call that it matches"
            yield _finding(review, rule, first, why)
        elif rule.id in in_catalog and (takers := _takers(review, deciding, rule)):
            why = (
                f"each function that it matches today ({listed(review.matched(rule))}) is "
                f"decided first by {listed([named(one) for one in takers])}"
            )
            if settled := [one.id for one in takers if one.when]:
                why += f". The function alone settles the condition of {listed(settled)}"
            yield _finding(review, rule, takers[0], why)


def _takers(review: Review, deciding: Deciding, rule: Rule) -> list[Rule]:
    """The earlier rules that between them take all of its functions, if there are such."""
    if review.may_match_more(rule):
        return []
    place = review.places[rule.id]
    takers: dict[int, Rule] = {}
    for name in review.matched(rule):
        first = {review.places[one.id]: one for one in deciding.first(name, rule.plugin)}
        if not first or max(first) >= place:
            return []
        takers |= first
    if rule.sets_terms and _keeps_terms(review, rule):
        return []
    return [takers[at] for at in sorted(takers)]


def _keeps_terms(review: Review, rule: Rule) -> bool:
    """Whether it has a function for whose approvals no earlier rule sets terms."""
    earlier = (one for one in review.absolute if review.places[one.id] < review.places[rule.id])
    setting = (one for one in earlier if one.sets_terms and one.plugin in (None, rule.plugin))
    return bool(review.matched(rule).difference(*map(review.matched, setting)))


def _finding(review: Review, rule: Rule, first: Rule, why: str) -> Finding:
    facts = review.facts
    move = (
        f"move it above {first.id} in the file"
        if facts.is_draft
        else f"move it up: `{fixes.edit(facts, rule, '--before', first.id)}`"
    )
    message = f"{named(rule)} never decides a call: {why}. If it is meant to decide, {move}"
    return Finding(rule, message, fixes.remove(facts, rule))
