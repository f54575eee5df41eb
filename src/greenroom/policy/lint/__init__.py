"""Finds the rules that do nothing, or not what they seem to. It only ever warns."""

from collections.abc import Callable, Iterable

from greenroom.policy.lint import misspellings
from greenroom.policy.lint.checks import (
    argument_type,
    hidden,
    host_tools,
    no_function,
    stale_shadow,
    unknown_argument,
    unused,
)
from greenroom.policy.lint.facts import Code, Facts, Linted, LintWarning
from greenroom.policy.lint.review import Finding, Review
from greenroom.policy.lint.sample import Sample
from greenroom.policy.lint.wording import visible
from greenroom.policy.rules import Policy

__all__ = ["Facts", "LintWarning", "Linted", "lint"]

# In the order in which they run: `unused` leaves alone what the first two have found.
CHECKS: dict[Code, tuple[str, Callable[[Review], Iterable[Finding]]]] = {
    "hidden": ("Hidden by an earlier rule", hidden.check),
    "no-function": ("Matches no function", no_function.check),
    "unknown-argument": ("Reads an argument the function lacks", unknown_argument.check),
    "argument-type": ("Compares text with a number", argument_type.check),
    "host-tools": ("Leaves out host tools", host_tools.check),
    "stale-shadow": ("Shadow rule never turned on", stale_shadow.check),
    "unused": ("Unused for 90 days", unused.check),
}


def lint(policy: Policy, facts: Facts) -> Linted:
    """`policy` is valid. A rule gets at most one warning of each code."""
    review = Review(policy, facts)
    questions = (*unknown_argument.questions(review), *argument_type.questions(review))
    review.sample = Sample.answering(questions, facts)
    for code, (title, check) in CHECKS.items():
        review.warnings += [
            LintWarning(code, rule.id, title, rule.match, visible(message), fix)
            for rule, message, fix in check(review)
        ]
    return Linted(
        warnings=sorted(review.warnings, key=lambda one: review.places[one.rule]),
        rules=len(review.checked),
        functions=len(review.functions),
        notes=[visible(note) for note in (*misspellings.notes(review), *review.notes)],
    )
