"""The verdict in plain words."""

from math import ceil, log

from greenroom.core.figures import count
from greenroom.evals.comparing.report import Comparison
from greenroom.evals.comparing.verdict import LEVEL, least_half_width


def in_points(share: float) -> str:
    """Its size, with a decimal where a whole number would mislead."""
    size = abs(share) * 100
    if 0 < size < 0.05:
        return "<0.1"
    return f"{size:.0f}" if size >= 10.5 else f"{size:.1f}".removesuffix(".0")


def signed(share: float) -> str:
    return ("+" if share > 0 else "−" if share < 0 else "") + in_points(share)


def summary_of(report: Comparison) -> str:
    if report.interval is None or report.difference is None:
        return "No case was measured on both sides, so nothing is known."
    low, high = report.interval
    seen = _seen(report)
    if report.verdict in ("better", "worse"):
        way = "gain" if report.verdict == "better" else "drop"
        return f"{seen}: a {way} of {_points(report.difference)}, more than chance explains."
    if report.regressed:
        whole = "within the margin" if report.verdict == "same" else "too little for a verdict"
        fails = f"{count(report.regressed, 'case')} passed in every run before, and in none now"
        return f"{seen}. Over all cases that is {whole}, but {fails}."
    if report.verdict == "same":
        return f"{seen}; any difference is within {_points(report.margin)}."
    if report.direction != "same":
        seen += ", which chance can explain"
    if low < -report.margin:
        return f"{seen}; a drop of up to {_points(low)} could go unseen."
    if report.draft_left_out:
        return f"{seen}; the draft alone left out {count(report.draft_left_out, 'more case')}."
    return f"{seen}; anything from {signed(low)} to {signed(high)} points is possible."


def evidence_of(report: Comparison) -> str | None:
    """The figures behind the verdict. An interval that only its floor carries past 0 says so."""
    if report.interval is None or report.difference is None or report.p_value is None:
        return None
    low, high = report.interval
    test = f"{_p(report.p_value)} by the {'exact' if report.p_is_exact else 'sampled'} paired test"
    difference = f"Difference {signed(report.difference)} points"
    if is_held_by_floor(report):
        floor = _points(least_half_width(report.cases))
        cases = count(report.cases, "case")
        return f"{difference}; {test}. {cases} cannot fix its size closer than {floor}."
    return f"{difference}, 95% interval {signed(low)} to {signed(high)}; {test}."


def is_held_by_floor(report: Comparison) -> bool:
    low, high = report.interval or (0, 0)
    return report.verdict in ("better", "worse") and low < 0 < high


def advice_of(report: Comparison) -> str | None:
    """Where there are too few cases for `same`, however they go."""
    needed = ceil(log(LEVEL / 2) / log(1 - report.margin)) if report.margin < 1 else 1
    if report.verdict != "inconclusive" or report.regressed or not 0 < report.cases < needed:
        return None
    return f"It takes {needed:,} cases or more to show “the same” within {_points(report.margin)}."


def _seen(report: Comparison) -> str:
    cases = count(report.cases, "case")
    if not report.better and not report.worse:
        return f"The same on {'all ' + cases if report.cases > 1 else 'the one case'}"
    ways = [("better", report.better), ("worse", report.worse)]
    ways = ways[::-1] if report.direction == "worse" else ways
    said = " and ".join(f"{way} on {number:,}" for way, number in ways if number)
    return f"{said.capitalize()} of {cases}"


def _points(share: float) -> str:
    size = in_points(share)
    return f"{size} point{'' if size == '1' else 's'}"


def _p(value: float) -> str:
    """Never rounded across the level."""
    if value < 0.0001:
        return "p < 0.0001"
    shown = (f"{value:.{digits}g}" for digits in range(2, 18))
    return f"p = {next(one for one in shown if (float(one) < LEVEL) == (value < LEVEL))}"
