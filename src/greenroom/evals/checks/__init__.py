"""Judging a case's checks against what its job did."""

from greenroom.evals.checks.custom import python_files
from greenroom.evals.checks.judging import judge
from greenroom.evals.checks.observed import Observed, UnjudgedError, Verdict
from greenroom.evals.checks.rubric import rubric_messages, verdict_in
from greenroom.evals.checks.values import fits
from greenroom.spec.checks import Rubric

__all__ = [
    "Observed",
    "Rubric",
    "UnjudgedError",
    "Verdict",
    "fits",
    "judge",
    "python_files",
    "rubric_messages",
    "verdict_in",
]
