"""`no-function`: the catalog has no function of the rule's pattern and kinds."""

from collections.abc import Iterator

from greenroom.policy.lint import fixes
from greenroom.policy.lint.guesses import Guesses
from greenroom.policy.lint.review import Finding, Review
from greenroom.policy.lint.wording import listed, named
from greenroom.policy.rules import Rule


def check(review: Review) -> Iterator[Finding]:
    guesses = Guesses(review)
    for rule in review.in_catalog:
        if review.matched(rule) or review.may_match_more(rule):
            continue
        if review.fitting(rule.match):
            yield _of_other_kinds(review, rule)
        else:
            yield _of_no_name(review, rule, guesses.meant(rule.match))


def _of_other_kinds(review: Review, rule: Rule) -> Finding:
    facts, fitting = review.facts, review.fitting(rule.match)
    kinds = sorted({kind for name in fitting if (kind := facts.catalog.function(name).kind)})
    message = (
        f"{named(rule)} never decides a call: it is only for the kind {' or '.join(rule.kinds)}, "
        f"and what its pattern fits ({listed(fitting)}) "
    )
    if not kinds:
        message += "has no source, and so no kind. To keep the rule, add the source to tools.yaml"
        return Finding(rule, message, fixes.remove(facts, rule))
    message += f"is of the kind {' or '.join(kinds)}. If it is not meant for that, remove it"
    options = [word for kind in kinds for word in ("--kind", kind)]
    return Finding(rule, message, facts.command("policy", "edit", rule.id, *options))


def _of_no_name(review: Review, rule: Rule, meant: list[str]) -> Finding:
    message = f"{named(rule)} never decides a call: no function in the catalog fits its pattern. "
    coming = "If the function is yet to come, list it under `functions` in tools.yaml"
    if len(meant) != 1:
        message += f"Nearest are {listed(meant)}; --match sets one. {coming}" if meant else coming
        return Finding(rule, message, fixes.remove(review.facts, rule))
    if review.facts.catalog.name_of(rule.match) == meant[0]:
        message += f"It is another spelling of {meant[0]}, and rules match only the catalog's name"
    else:
        message += f"Did you mean {meant[0]}? {coming}"
    return Finding(rule, message, fixes.edit(review.facts, rule, "--match", meant[0]))
