"""A run of the suite as it is reported, and what in it lets a build pass."""

from greenroom.evals.branches.report import PathCoverage
from greenroom.evals.results import CaseResult, Outcome, SuiteResult


class SuiteReport(SuiteResult, kw_only=True):
    coverage: PathCoverage | None = None


def holds(case: CaseResult, *, allow_stale: bool) -> bool:
    return case.outcome is Outcome.PASSED or (allow_stale and case.outcome is Outcome.STALE)


def is_unwritten(case: CaseResult) -> bool:
    """It cannot be run as it is written. It is reported, and holds nothing up."""
    lacks = case.message in ("it has no checks", "it has no input")
    return lacks and case.outcome is Outcome.NOT_MEASURED
