"""The times that stand for all times: one from each stretch between the rules' ends."""

from collections.abc import Callable
from itertools import chain, pairwise
from typing import TypeAlias

from greenroom.core.durations import SECOND

Times: TypeAlias = Callable[[list[int]], list[int]]  # from the ends, in order, to the times to try


def eras_around(now: int, from_now: bool) -> list[Times]:
    """Now, then later, then earlier: the order in which an example is wanted."""

    def earlier(ends: list[int]) -> list[int]:
        stretches = pairwise([1, *(end for end in ends if 1 < end <= now)])
        return [max(start, end - SECOND) for start, end in stretches][::-1]

    eras: list[Times] = [lambda ends: [now], lambda ends: [end for end in ends if end > now]]
    return eras if from_now else [*eras, earlier]


def all_of(eras: list[Times]) -> Times:
    return lambda ends: list(chain.from_iterable(times(ends) for times in eras))
