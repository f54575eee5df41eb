"""The few names that stand for all names.

A pattern's *general name* has GAP for each `*`. No pattern holds that character, so whatever
matches the general name matches every name of the pattern.
"""

import re
from collections.abc import Iterable
from functools import cache

from greenroom.core.names import matches
from greenroom.policy.diff.budget import Budget

GAP = "\0"
# To make names of patterns: a word for each class that can be guessed, and one that is no word.
FILLERS = ("other", "delete", "send", "get", "and_delete", "and_send", "~")


def general(pattern: str) -> str:
    return pattern.replace("*", GAP)


def as_pattern(name: str) -> str:
    return re.sub(f"{GAP}+", "*", name)


def filled(pattern: str, word: str) -> str:
    """`*refund*` and `other` give `other_refund_other`."""
    name, *pieces = pattern.split("*")
    for piece in pieces:
        name += "_" * name[-1:].isalnum() + word + "_" * piece[:1].isalnum() + piece
    return name


def may_meet(first: str, second: str) -> bool:
    """A quick test, which is never wrong when it says no."""
    if "*" not in first or "*" not in second:
        return matches(first, second) or matches(second, first)
    heads = first.partition("*")[0], second.partition("*")[0]
    tails = first.rpartition("*")[2], second.rpartition("*")[2]
    return (heads[0].startswith(heads[1]) or heads[1].startswith(heads[0])) and (
        tails[0].endswith(tails[1]) or tails[1].endswith(tails[0])
    )


def overlap(first: str, second: str, budget: Budget) -> list[str]:
    """Patterns that together match just the names that both of these match."""
    budget.spend()
    if not may_meet(first, second):
        return []
    for narrow, wide in ((first, second), (second, first)):
        if matches(wide, general(narrow)):
            return [narrow]
    # By how much of each pattern it has used up, each way to begin such a name.
    begun: dict[tuple[int, int], set[str]] = {(0, 0): {""}}
    end = (len(first), len(second))
    while begun and (place := min(begun)) != end:
        starts = begun.pop(place)
        budget.spend(len(starts))
        for onward, text in _moves(first, second, *place):
            longer = {(start + text).replace("**", "*") for start in starts}
            begun.setdefault(onward, set()).update(longer)
    return sorted(begun.get(end, ()), key=lambda one: (-one.count("*"), len(one), one))


def _moves(first: str, second: str, at: int, other_at: int) -> list[tuple[tuple[int, int], str]]:
    mine, theirs = first[at : at + 1], second[other_at : other_at + 1]
    if "*" not in (mine, theirs):
        return [((at + 1, other_at + 1), mine)] if mine == theirs else []
    # A star ends here, or takes in the other pattern's next character.
    text = "*" if mine == theirs else ""
    moves = []
    if mine:
        moves.append(((at + 1, other_at), text if mine == "*" else mine))
    if theirs:
        moves.append(((at, other_at + 1), text if theirs == "*" else theirs))
    return moves


class PatternIndex:
    """Finds the places of the patterns that match a name, without trying each."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self.places: dict[str, list[int]] = {}
        for place, pattern in enumerate(patterns):
            self.places.setdefault(pattern, []).append(place)
        self._by_head: dict[str, list[str]] = {}
        for pattern in self.places:
            if "*" in pattern:
                self._by_head.setdefault(pattern.partition("*")[0], []).append(pattern)
        self._lengths = sorted({len(head) for head in self._by_head})
        self.matching = cache(self._matching)

    def _matching(self, name: str) -> list[int]:
        found = [] if "*" in name else list(self.places.get(name, ()))
        for length in self._lengths:
            if length > len(name):
                break
            for pattern in self._by_head.get(name[:length], ()):
                if matches(pattern, name):
                    found += self.places[pattern]
        return found

    def meeting(self, pattern: str) -> list[str]:
        head = pattern.partition("*")[0]
        near = (one for one in self.places if "*" in one or one.startswith(head))
        return [one for one in near if may_meet(one, pattern)]
