"""Sets of situations, as decision diagrams over variables with a few values each.

Thirty rules on thirty arguments make 3^30 combinations, but a diagram of thirty nodes.
"""

from collections.abc import Iterator
from typing import TypeAlias

from greenroom.policy.diff.budget import Budget, OutOfStepsError

Set: TypeAlias = int  # equal sets have the same number
Point: TypeAlias = dict[int, int]  # the place of a value, by variable; the others are free

NONE, ALL = 0, 1
_MOST_VARIABLES = 400  # `_combine` recurses once for each
_BOTH, _EITHER, _WITHOUT = range(3)


class Sets:
    """A node is a variable and its edges; an edge is a set and a bit mask of values."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self._masks: list[int] = []
        self._nodes: list[tuple[int, tuple[tuple[Set, int], ...]]] = [(_MOST_VARIABLES, ())] * 2
        self._numbers: dict[object, Set] = {}
        self._combined: dict[tuple[int, Set, Set], Set] = {}

    def variable(self, values: int) -> int:
        if len(self._masks) == _MOST_VARIABLES:
            raise OutOfStepsError
        self._masks.append((1 << values) - 1)
        return len(self._masks) - 1

    def where(self, variable: int, mask: int) -> Set:
        rest = self._masks[variable] & ~mask
        if not mask or not rest:
            return ALL if mask else NONE
        return self._node(variable, {NONE: rest, ALL: mask})

    def both(self, first: Set, second: Set) -> Set:
        return self._combine(_BOTH, first, second)

    def either(self, first: Set, second: Set) -> Set:
        return self._combine(_EITHER, first, second)

    def without(self, first: Set, second: Set) -> Set:
        return self._combine(_WITHOUT, first, second)

    def points(self, within: Set) -> Iterator[Point]:
        """One for each way through the diagram, earlier values first."""
        pending: list[tuple[Set, Point]] = [(within, {})]
        while pending:
            here, point = pending.pop()
            if here == ALL:
                yield point
            variable, edges = self._nodes[here]
            firsts = [((mask & -mask).bit_length() - 1, below) for below, mask in edges if below]
            pending += [(below, point | {variable: at}) for at, below in sorted(firsts)[::-1]]

    def variables_of(self, within: Set) -> set[int]:
        seen, pending = set(), [within]
        while pending:
            if (here := pending.pop()) > ALL and here not in seen:
                seen.add(here)
                pending += [below for below, _ in self._nodes[here][1]]
        return {self._nodes[here][0] for here in seen}

    def _node(self, variable: int, edges: dict[Set, int]) -> Set:
        if len(edges) == 1:
            return next(iter(edges))
        node = (variable, tuple(sorted(edges.items())))
        number = self._numbers.setdefault(node, len(self._nodes))
        if number == len(self._nodes):
            self._nodes.append(node)
        return number

    def _combine(self, how: int, first: Set, second: Set) -> Set:
        if how == _WITHOUT:
            if first in (NONE, second) or second == ALL:
                return NONE
            if second == NONE:
                return first
        else:
            if first > second:
                first, second = second, first
            if first in (second, ALL if how == _BOTH else NONE):
                return second
            if first <= ALL:
                return first
        if (known := self._combined.get((how, first, second))) is not None:
            return known
        (variable, edges), (other, other_edges) = self._nodes[first], self._nodes[second]
        if variable < other:
            other_edges = ((second, -1),)
        elif other < variable:
            variable, edges = other, ((first, -1),)
        self.budget.spend(1 + len(edges) * len(other_edges) // 4)
        merged: dict[Set, int] = {}
        for below, mask in edges:
            for other_below, other_mask in other_edges:
                if shared := mask & other_mask:
                    result = self._combine(how, below, other_below)
                    merged[result] = merged.get(result, 0) | shared
        result = self._combined[how, first, second] = self._node(variable, merged)
        return result
