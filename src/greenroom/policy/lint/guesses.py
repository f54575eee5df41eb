"""The patterns that one which fits no function may have been meant to be."""

from collections.abc import Iterator
from functools import cached_property

from greenroom.policy.lint.nearness import Names
from greenroom.policy.lint.review import Review
from greenroom.policy.lint.wording import is_visible

_LONGEST_PATTERN = 256


class Guesses:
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
