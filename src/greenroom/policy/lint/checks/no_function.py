"""`no-function`: the catalog has no function of the rule's pattern and kinds."""

from collections.abc import Iterator
from functools import cached_property

from greenroom.policy.lint import fixes
from greenroom.policy.lint.nearness import Names
from greenroom.policy.lint.review import Finding, Review
from greenroom.policy.lint.wording import is_visible, listed, named
from greenroom.policy.rules import Rule

_LONGEST_PATTERN = 256


def check(review: Review) -> Iterator[Finding]:
    guesses = _Guesses(review)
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


class _Guesses:
    def __init__(self, review: Review) -> None:
        self._review = review

    def meant(self, pattern: str) -> list[str]:
        """The patterns that fit a function, from the likeliest mistake that gives any."""
        for guesses in self._by_mistake(pattern):
            if found := [one for one in guesses if self._is_usable(one, pattern)]:
                return found
        return []

    def _is_usable(self, guess: str, pattern: str) -> bool:
        """A name from a trace can hold anything, even a `*`."""
        return (
            len(guess) <= _LONGEST_PATTERN
            and is_visible(guess)
            and guess == guess.strip()
            and guess.count("*") == pattern.count("*")
            and bool(self._review.fitting(guess))
        )

    def _by_mistake(self, pattern: str) -> Iterator[list[str]]:
        catalog = self._review.facts.catalog
        yield [catalog.name_of(pattern)]
        yield catalog.spellings.could_be(pattern)
        yield [f"{source}.{pattern}" for source in self._sources]
        if "*" not in pattern:
            yield self._whole.near(pattern)
            owns = self._own.near(pattern)
            yield [f"{source}.{own}" for own in owns for source in self._sources]
            return
        head, _, rest = pattern.partition("*")
        yield [f"{one}*{rest}" for one in self._heads.near(head) if one[-1] == head[-1]]
        yield [f"{one}*{rest}" for one in self._heads.near(head)]
        yield [pattern.lower()]

    @cached_property
    def _sources(self) -> list[str]:
        prefixes = {name.partition(".")[0] for name in self._review.functions if "." in name}
        return sorted({*prefixes, *self._review.facts.catalog.sources})

    @cached_property
    def _whole(self) -> Names:
        return Names(self._review.functions)

    @cached_property
    def _own(self) -> Names:
        return Names({name.partition(".")[2] for name in self._review.functions})

    @cached_property
    def _heads(self) -> Names:
        """Where a `*` would follow: `github.create_issue` gives `github.` and `github.create_`."""
        return Names(
            {
                name[: at + 1]
                for name in self._review.functions
                for at, character in enumerate(name[:_LONGEST_PATTERN])
                if character in "._-/"
            }
        )
