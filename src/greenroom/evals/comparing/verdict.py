"""From each case's difference to what the cases can show."""

from collections.abc import Sequence
from fractions import Fraction
from math import sqrt
from statistics import stdev
from typing import Literal, NamedTuple, TypeAlias

from greenroom.evals.comparing.sign_flip import sign_flip

Direction: TypeAlias = Literal["better", "same", "worse"]
Verdict: TypeAlias = Literal["better", "same", "worse", "inconclusive"]

LEVEL = 0.05
MARGIN = 0.10
_T_FOR_FEW = (12.706, 4.303, 3.182, 2.776)
_Z = 1.959964


class Finding(NamedTuple):
    verdict: Verdict
    direction: Direction
    difference: float
    interval: tuple[float, float]
    p_value: float
    is_exact: bool


def weigh(
    differences: Sequence[Fraction], margin: float = MARGIN, *, draft_left_out: bool = False
) -> Finding:
    """Each is one case's mean score in the draft, less that in the baseline. There is at least one.

    `draft_left_out` says that some case was measured for the baseline alone.
    """
    mean = sum(differences, Fraction()) / len(differences)
    direction: Direction = "better" if mean > 0 else "worse" if mean < 0 else "same"
    p_value, is_exact = sign_flip(differences)
    low, high = _interval(differences, float(mean), is_significant=p_value < LEVEL)
    verdict: Verdict = "inconclusive"
    if p_value < LEVEL:
        verdict = direction
    elif -margin <= low and high <= margin and not draft_left_out:
        verdict = "same"
    return Finding(verdict, direction, float(mean), (low, high), p_value, is_exact)


def least_half_width(cases: int) -> float:
    """A change in this share of all cases misses every one of these in 1 sample of 40."""
    return float(1 - (LEVEL / 2) ** (1 / cases))


def _interval(
    differences: Sequence[Fraction], mean: float, *, is_significant: bool
) -> tuple[float, float]:
    """The paired t interval, moved to the exact test's side of 0, then widened to the floor."""
    cases = len(differences)
    spread = _t(cases - 1) * stdev(map(float, differences)) / sqrt(cases) if cases > 1 else 2.0
    low, high = mean - spread, mean + spread
    if not is_significant:
        low, high = min(low, 0.0), max(high, 0.0)
    elif mean > 0:
        low = max(low, 0.0)
    else:
        high = min(high, 0.0)
    floor = least_half_width(cases)
    return max(-1.0, min(low, mean - floor)), min(1.0, max(high, mean + floor))


def _t(freedom: int) -> float:
    """Student's 97.5th percentile, by its expansion around the normal's."""
    if freedom <= len(_T_FOR_FEW):
        return _T_FOR_FEW[freedom - 1]
    terms = (
        _Z,
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
        (79 * _Z**9 + 776 * _Z**7 + 1482 * _Z**5 - 1920 * _Z**3 - 945 * _Z) / 92160,
    )
    return float(sum(term / freedom**power for power, term in enumerate(terms)))
