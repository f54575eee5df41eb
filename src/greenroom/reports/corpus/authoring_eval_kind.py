"""The report of `corpus authoring-eval`, as `report verify` knows it."""

from greenroom.authoring.drafting.evaluation.report import (
    SCHEMA,
    AuthoringEval,
    recompute,
    summary_of,
)
from greenroom.core.figures import count
from greenroom.core.sealed import LOCAL_EPHEMERAL, ReportKind


def verdict_of(report: AuthoringEval) -> str:
    summary = summary_of(report.rows)
    others = summary.passed + summary.failed - summary.drafted_by_model
    said = (
        f"{report.model} ({report.source}) passed {summary.passed_by_model} of "
        f"{count(summary.drafted_by_model, 'brief')}, in {count(summary.llm_call_count, 'call')}"
    )
    if others:
        said += (
            f"; of {others} that needed no call, {summary.passed - summary.passed_by_model} passed"
        )
    if unmeasured := sum(summary.not_measured.values()):
        said += f"; {unmeasured} not measured"
    return said + ("; the credential scan failed." if report.credential_scan == "fail" else ".")


AUTHORING_EVAL = ReportKind(
    schema=SCHEMA,
    name="authoring-eval",
    title="Authoring evaluation",
    type=AuthoringEval,
    retention=LOCAL_EPHEMERAL,
    recompute=recompute,
    passed=lambda report: report.passed,
    summary=verdict_of,
)
