"""The name that a slip of the hand was meant to be.

A fix acts on the answer, so this is far stricter than a "did you mean": `delete_issue` must never
become `delete_file`."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

_JOINTS = re.compile(r"[-_./ ]")
_SHORTEST = 4  # below this, one letter makes another word


class Names:
    def __init__(self, names: Iterable[str]) -> None:
        self._by_letters: dict[str, set[str]] = defaultdict(set)
        for name in names:
            self._by_letters[_letters(name)].add(name)

    @cached_property
    def _by_remnant(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for letters in self._by_letters:
            for remnant in _remnants(letters):
                found[remnant].append(letters)
        return found

    def near(self, written: str) -> list[str]:
        """Those that differ only in case and joints; else those one typing slip away."""
        letters = _letters(written)
        if letters in self._by_letters:
            return sorted(self._by_letters[letters])
        others = {one for part in _remnants(letters) for one in self._by_remnant.get(part, ())}
        slips = [one for one in others if _is_slip(letters, one)]
        return sorted(name for one in slips for name in self._by_letters[one])


def _letters(name: str) -> str:
    return _JOINTS.sub("", name).casefold()


def _remnants(letters: str) -> set[str]:
    """Two names that are one slip apart share one of these."""
    return {letters[:at] + letters[at + 1 :] for at in range(len(letters) + 1)}


def _is_slip(one: str, other: str) -> bool:
    """A letter added, dropped or changed, or two swapped. Another digit is another name."""
    if max(len(one), len(other)) < _SHORTEST or _digits(one) != _digits(other):
        return False
    if len(one) != len(other):
        return True
    wrong = [at for at in range(len(one)) if one[at] != other[at]]
    return len(wrong) == 1 or (wrong[-1] - wrong[0] == 1 and sorted(one) == sorted(other))


def _digits(letters: str) -> list[str]:
    return [one for one in letters if one.isdigit()]
