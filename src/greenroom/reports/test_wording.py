"""A test run in words, the same on a terminal and in a report."""

from greenroom.core.figures import percent
from greenroom.evals.results import CaseResult, Outcome, SuiteResult
from greenroom.reports.run_wording import dollars

WORDS = {outcome: outcome.replace("_", " ").upper() for outcome in Outcome}


def counts(result: SuiteResult) -> str:
    figures = ((getattr(result, outcome), outcome.replace("_", " ")) for outcome in Outcome)
    return ", ".join(f"{n:,} {word}" for n, word in figures if n or word == Outcome.PASSED)


def manner(result: SuiteResult) -> str:
    how = {"replay": "replayed", "record": "recorded live", "live": "live"}[result.mode]
    cost = "price unknown" if result.cost is None else dollars(result.cost)
    return f"{how} in {result.seconds:.1f} s" + ("" if result.mode == "replay" else f", {cost}")


def why(case: CaseResult) -> str:
    said = case.message or ""
    return f"Since it was recorded: {said}" if case.outcome is Outcome.STALE else said


def pass_k(result: SuiteResult) -> str:
    figures = enumerate(result.pass_k or (), 1)
    return "  ".join(
        f"pass^{k} {percent(share)}" for k, share in figures if k <= 8 or k == result.repeat
    )
