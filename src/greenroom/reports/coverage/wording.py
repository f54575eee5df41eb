"""Coverage in words, the same on a terminal and on a page."""

from collections.abc import Sequence
from itertools import groupby

from greenroom.core.failure import FailureType
from greenroom.core.figures import NOT_MEASURED, count, percent
from greenroom.coverage.report import ModeStatus, Part, Report

_FAILURES: dict[str, str] = {
    FailureType.JOB_ERROR: "Job error",
    FailureType.TOOL_ERROR: "Tool error",
    FailureType.ESCALATION: "Escalation",
    FailureType.LOOP: "Loop",
    FailureType.LOW_SCORE: "Low score",
    FailureType.MULTI_INTENT: "Multi-intent request",
    FailureType.UNMATCHED_REQUEST: "Unmatched request",
    FailureType.PROMPT_INJECTION: "Suspected prompt injection",
}
_STATUSES: dict[ModeStatus, str] = {
    "covered": "Covered",
    "no_checks": "Test has no checks",
    "untested": "Untested",
}


def named_parts(report: Report) -> list[tuple[str, Part]]:
    """The four parts, in the formula's order."""
    parts = report.parts
    return [
        ("Risk", parts.risk),
        ("Traffic", parts.traffic),
        ("Failure", parts.failure),
        ("Behavioral", parts.behavioral),
    ]


def formula(report: Report) -> str:
    """`50% = 35% × Risk 61% + 25% × Traffic 60% + …`, without the parts not measured."""
    terms = [
        f"{percent(part.weight)} × {name} {percent(part.value)}"
        for name, part in named_parts(report)
        if part.value is not None
    ]
    return f"{percent(report.score)} = {' + '.join(terms)}" if terms else NOT_MEASURED


def rescaling(report: Report) -> str | None:
    """A sentence on the parts that the score leaves out, when it leaves some out."""
    missing = [name for name, part in named_parts(report) if part.value is None]
    if not missing or report.score is None:
        return None
    verb = "has" if len(missing) == 1 else "have"
    return f"{' and '.join(missing)} {verb} nothing to measure, so the other weights are scaled up."


def basis(report: Report) -> str:
    """One sentence: what the number rests on, and in which unit."""
    jobs = count(report.jobs, report.unit)
    if report.traces != report.jobs:
        jobs += f" (joined from {count(report.traces, 'trace')})"
    if report.agent:
        jobs += f" of the agent {report.agent}"
    if report.since:
        jobs += f" {window(report.since)}"
    return f"Based on {jobs} and {count(report.cases, 'case')}."


def window(since: str) -> str:
    """`--since` takes a length of time, such as `7d`, or a date."""
    is_length = since[-1:].isalpha() and "-" not in since
    return f"in the last {since}" if is_length else f"since {since}"


def failure_label(type: str) -> str:
    return _FAILURES.get(type) or type.replace("_", " ").capitalize()


def status_label(status: ModeStatus) -> str:
    return _STATUSES[status]


def fold(path: Sequence[str]) -> list[tuple[str, int]]:
    """Each run of calls to one function, with its length."""
    return [(name, len(list(run))) for name, run in groupby(path)]
