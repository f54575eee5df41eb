"""The two-sided sign-flip test: were the sides alike, each difference could have either sign."""

import hashlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import accumulate
from math import gcd, lcm
from typing import NamedTuple

DRAWS = 20_000
_MOST_WORK = 1_500_000  # additions for each half of an exact count
_SAMPLED_BITS = 24


class PValue(NamedTuple):
    value: float
    is_exact: bool


def sign_flip(differences: Iterable[Fraction]) -> PValue:
    """The share of all ways to sign the differences whose sum is as far from 0 as theirs."""
    changed = [one for one in differences if one]
    unit = lcm(*{one.denominator for one in changed})
    whole = [one.numerator * (unit // one.denominator) for one in changed]
    if sum(whole) == 0:
        return PValue(1.0, is_exact=True)
    common = gcd(*whole)
    whole = [one // common for one in whole]
    ways = _ways_within(sorted(map(abs, whole)), _lesser_side(whole))
    if ways is None:
        return PValue(_sampled(whole), is_exact=False)
    return PValue(2 * ways / 2 ** len(whole), is_exact=True)


def _lesser_side(whole: Sequence[int]) -> int:
    """A signing is as extreme when the sizes of one sign add up to no more than this."""
    return (sum(map(abs, whole)) - abs(sum(whole))) // 2


def _ways_within(sizes: Sequence[int], most: int) -> int | None:
    """How many subsets add up to at most `most`; None when counting them would take too long."""
    if sizes[-1] == 1:  # one run a side: McNemar's binomial tail
        return sum(_binomials(len(sizes), most))
    left, right = _subset_sums(sizes[::2], most), _subset_sums(sizes[1::2], most)
    if left is None or right is None:
        return None
    sums = sorted(right)
    up_to = [0, *accumulate(right[one] for one in sums)]
    return sum(ways * up_to[bisect_right(sums, most - one)] for one, ways in left.items())


def _binomials(count: int, last: int) -> Iterable[int]:
    return accumulate(range(last), lambda ways, k: ways * (count - k) // (k + 1), initial=1)


def _subset_sums(sizes: Sequence[int], most: int) -> Counter[int] | None:
    sums, work = Counter({0: 1}), 0
    for size in sizes:
        work += len(sums)
        if work > _MOST_WORK or len(sums) > _MOST_WORK // 16:
            return None
        sums.update({one + size: ways for one, ways in sums.items() if one + size <= most})
    return sums


def _sampled(whole: Sequence[int]) -> float:
    """The same draws every time. Each is one integer, with a bit for each difference."""
    dropped = max(0, max(map(abs, whole)).bit_length() - _SAMPLED_BITS)
    rounded = [(abs(one) >> dropped) * (1 if one > 0 else -1) for one in whole]
    sizes = sorted(map(abs, rounded))
    total, most = sum(sizes), _lesser_side(rounded)
    planes = [
        int("".join("01"[size >> bit & 1] for size in sizes), 2)
        for bit in range(sizes[-1].bit_length())
    ]
    extreme = 0
    for draw in range(DRAWS):
        signs = int.from_bytes(hashlib.shake_128(b"%d" % draw).digest(len(sizes) // 8 + 1))
        chosen = sum((signs & plane).bit_count() << bit for bit, plane in enumerate(planes))
        extreme += min(chosen, total - chosen) <= most
    return (extreme + 1) / (DRAWS + 1)  # what was observed is one of the signings
