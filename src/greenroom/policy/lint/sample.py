"""What the latest recorded calls show. The checks pool their questions, so these are read once."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

from greenroom.policy.lint.facts import ArgumentPath, Facts, Seen
from greenroom.policy.lint.schemas import Functions


class Question(NamedTuple):
    functions: Functions
    path: ArgumentPath | None = None  # does it come as text? None asks only for arguments' names


class Sample:
    def __init__(self, seen: Mapping[str, Seen]) -> None:
        self._seen = seen
        self.giving_text = cache(self._giving_text)
        self.takers = cache(self._takers)

    @classmethod
    def answering(cls, questions: Iterable[Question], facts: Facts) -> "Sample":
        wanted: dict[str, set[ArgumentPath]] = defaultdict(set)
        for functions, path in set(questions):
            for name in functions:
                wanted[name].update([path] if path else [])
        return cls(facts.seen_in_calls(wanted) if wanted else {})

    def _giving_text(self, path: ArgumentPath) -> Functions:
        return frozenset(name for name, seen in self._seen.items() if path in seen.as_text)

    def _takers(self, functions: Functions) -> dict[str, set[str]]:
        """For each argument, those of the functions that were called with it."""
        found: dict[str, set[str]] = {}
        for name in functions & self._seen.keys():
            for argument in self._seen[name].names:
                found.setdefault(argument, set()).add(name)
        return found
