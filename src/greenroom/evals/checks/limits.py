"""Checks on what all turns used together. An unknown figure is never a pass."""

from greenroom.evals.checks.observed import Evidence, Finding, not_measured
from greenroom.spec.checks import MaxCost, MaxSeconds, MaxTokens, MaxTurns


def max_turns(check: MaxTurns, seen: Evidence) -> Finding | None:
    return _within(check.max_turns, "turns", "it called a model {} times", seen)


def max_tokens(check: MaxTokens, seen: Evidence) -> Finding | None:
    return _within(check.max_tokens, "tokens", "it used {} tokens", seen)


def max_cost(check: MaxCost, seen: Evidence) -> Finding | None:
    return _within(check.max_cost, "cost", "it cost ${}", seen)


def max_seconds(check: MaxSeconds, seen: Evidence) -> Finding | None:
    return _within(check.max_seconds, "seconds", "it took {} s", seen)


def _within(limit: float, figure: str, saying: str, seen: Evidence) -> Finding | None:
    used = getattr(seen, figure)
    if used is None:
        return unknown(figure, seen)
    if used <= limit:
        return None
    return Finding(f"{saying.format(plain(used))}, and the limit is {plain(limit)}")


def unknown(figure: str, seen: Evidence) -> Finding:
    if figure == "seconds" and not seen.observed.is_timed:
        return not_measured("a replay does not measure time; run it with --live")
    what = {"tokens": "number of tokens", "cost": "cost", "seconds": "time that it took"}[figure]
    return not_measured(f"the {what} is not known")


def plain(figure: float) -> str:
    return f"{figure:,.9f}".rstrip("0").rstrip(".")
