"""Each check's outcome and the release's verdict, from the rows and the thresholds alone."""

from collections.abc import Sequence
from typing import get_args

from msgspec.structs import replace

from greenroom.core.figures import count
from greenroom.core.phrasing import all_of
from greenroom.core.sealed import InconsistentError
from greenroom.reports.release.checks.base import Check, Judgement, Outcome
from greenroom.reports.release.checks.cases import Tests
from greenroom.reports.release.checks.comparison import Compared
from greenroom.reports.release.report import AnyCheck, ReleaseReport, Unmeasured
from greenroom.reports.release.thresholds import Thresholds

CHECKS: tuple[type[AnyCheck], ...] = get_args(AnyCheck)
_HOW = {"failed": "failed", "errored": "could not run", "not_measured": "could not be measured"}


def recompute(report: ReleaseReport) -> ReleaseReport:
    if tuple(map(type, report.checks)) != CHECKS:
        names = ", ".join(kind().name for kind in CHECKS)
        raise InconsistentError("checks", f"a release has these, in this order: {names}")
    checks, unmeasured = [], []
    for number, check in enumerate(_linked(report)):
        try:
            found = _judgement(check, report.thresholds)
        except InconsistentError as error:
            raise InconsistentError(f"checks[{number}].{error.field}", str(error)) from None
        required = check.is_required(report.thresholds)
        lacks = found.outcome == "not_measured"
        checks.append(
            replace(
                check,
                outcome=found.outcome,
                required=required,
                blocks=required and not found.is_excused if lacks else found.outcome != "passed",
                summary=found.summary,
                figures=found.figures,
            )
        )
        if lacks and not found.left_out:
            unmeasured.append(Unmeasured(check.name, None, found.summary))
        unmeasured += [Unmeasured(check.name, *one) for one in found.left_out]
    blocked_by = [check.name for check in checks if check.blocks]
    return replace(
        report,
        verdict="blocked" if blocked_by else "passed",
        summary=_summary(checks, unmeasured),
        totals={one: sum(c.outcome == one for c in checks) for one in get_args(Outcome)},
        blocked_by=blocked_by,
        not_measured=unmeasured,
        checks=checks,
    )


def _linked(report: ReleaseReport) -> list[AnyCheck]:
    """With what one part of the report says of another."""
    compared = next(one for one in report.checks if isinstance(one, Compared))
    live, checks = compared.passed_live(), []
    for check in report.checks:
        linked = check
        if isinstance(check, Tests):
            linked = replace(check, rows=[replace(r, passed_live=r.id in live) for r in check.rows])
        elif isinstance(check, Compared):
            linked = replace(check, is_unchanged=check.baseline == report.subject.revision)
        checks.append(linked)
    return checks


def _judgement(check: AnyCheck, asked: Thresholds) -> Judgement:
    if check.error is None and check.skipped is None:
        return check.judge(asked)
    if check.rows:
        raise InconsistentError("rows", "a check that did not run has none")
    if check.error is not None:
        return Judgement("errored", check.error, {})
    return Judgement("not_measured", check.skipped or "", {})


def _summary(checks: Sequence[Check], unmeasured: Sequence[Unmeasured]) -> str:
    passed = [one for one in checks if one.outcome == "passed"]
    tally = f"{len(passed)} of {count(len(checks), 'check')} passed"
    if unheld := sum(not one.required for one in passed):
        tally += f", {unheld} of them with no threshold to meet"
    blocking = [
        f"{_listed(named)} {how}"
        for outcome, how in _HOW.items()
        if (named := [one for one in checks if one.blocks and one.outcome == outcome])
    ]
    if blocking:
        said = f"Blocked: {'; '.join(blocking)}. {tally}."
    else:
        said = f"Passed{' on what was measured' if unmeasured else ''}: {tally}."
    in_part = {one.check for one in unmeasured if one.what is not None}
    rest = [one for one in checks if not (one.blocks and one.outcome == "not_measured")]
    whole = [one for one in rest if one.outcome == "not_measured" and one.name not in in_part]
    partly = [one for one in rest if one.name in in_part]
    said += f" Not measured: {_listed(whole)}." if whole else ""
    return said + (f" Not measured in full: {_listed(partly)}." if partly else "")


def _listed(checks: Sequence[Check]) -> str:
    return all_of(check.name.replace("_", " ") for check in checks)
