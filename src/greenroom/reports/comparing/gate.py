"""What a comparison means for an install or a release."""

from typing import Literal

from greenroom.core.figures import count
from greenroom.evals.comparing.report import Comparison
from greenroom.reports.comparing.wording import left_out, names


def why_it_stops(report: Comparison) -> str | None:
    """None when the gate lets the draft through."""
    if report.regressed:
        return f"{count(report.regressed, 'case')} regressed: {names(report.regressed_cases)}"
    if report.direction == "worse" and report.verdict != "same":
        return f"it is {'worse' if report.got_worse else 'perhaps worse'}. {report.summary}"
    # A baseline that cannot run must not keep out the revision that mends it.
    mends = all(row.baseline.has_errored and not row.draft.has_errored for row in report.rows)
    if report.could_not_run and not mends:
        return f"it could not be compared: {left_out(report)[0]}"
    return None


def outcome_at_gate(report: Comparison) -> Literal["passed", "failed", "errored", "not_measured"]:
    if why_it_stops(report):
        return "failed" if report.regressed or report.direction == "worse" else "errored"
    return "passed" if report.cases else "not_measured"
