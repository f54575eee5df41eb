"""Checks that people program, in CEL or Python, and the `job` that both are given."""

from collections.abc import Iterable

from greenroom.core.message import Json
from greenroom.core.phrasing import brief
from greenroom.evals.checks.limits import unknown
from greenroom.evals.checks.observed import Evidence, Finding, Made, UnjudgedError, answer_of
from greenroom.runtime.ports import SourceError, UnknownOutcomeError
from greenroom.spec.case import Case
from greenroom.spec.checks import Cel, Python


def job_value(seen: Evidence) -> dict[str, Json]:
    """Its type is `spec.job_expression.JOB`."""
    content = seen.last.content
    return {
        "input": content.request if content.given is None else content.given,
        "answer": answer_of(seen.last),
        "text": content.answer or "",
        "answers": [answer_of(record) for record in seen.records],
        "status": seen.last.job.status.value,
        "error": content.error,
        "path": [call.name for call in seen.calls],
        "calls": [_call_value(call) for call in seen.calls],
        "turns": seen.turns,
        "tokens": seen.tokens,
        "cost": seen.cost,
        "seconds": seen.seconds,
    }


def _call_value(call: Made) -> dict[str, Json]:
    gated = call.step.gated
    return {
        "name": call.name,
        "args": call.arguments,
        "result": call.result,
        "error": call.inner.error,
        "failed": not call.succeeded,
        "decision": gated.decision.value if gated else None,
        "rule": gated.rule if gated else None,
        "turn": call.turn,
    }


def cel(check: Cel, seen: Evidence) -> Finding | None:
    from greenroom.cel import CelError  # slow to import, and few cases need it
    from greenroom.spec.job_expression import expression_of, fields_read

    job = job_value(seen)
    for figure in ("tokens", "cost", "seconds"):
        if job[figure] is None and figure in fields_read(check.cel):
            return unknown(figure, seen)
    try:
        value = expression_of(check.cel).program({"job": job})
    except CelError as error:
        raise UnjudgedError(f"the expression cannot be evaluated: {error}") from None
    if not isinstance(value, bool):
        raise UnjudgedError("the expression gave neither true nor false")
    return None if value else Finding("the expression is false")


async def python(check: Python, seen: Evidence) -> Finding | None:
    name = f"{check.file}:{check.python.rpartition(':')[2]}"
    try:
        result = await seen.observed.python(name, job_value(seen))
    except (SourceError, UnknownOutcomeError) as error:
        raise UnjudgedError(str(error)) from None
    if result.error is not None:
        raised, _, said = result.error.partition(": ")
        if raised != "AssertionError":
            raise UnjudgedError(result.error)
        return Finding(said or "an assert failed")
    if result.value is None or result.value is True:
        return None
    if result.value is False:
        return Finding("it returned False")
    if isinstance(result.value, str) and result.value.strip():
        return Finding(result.value)
    raise UnjudgedError(f"it returned {brief(result.value)}; return True, False, None or a message")


def python_files(cases: Iterable[Case]) -> dict[str, str]:
    """Each file of a `python` check, with the id of the first case that names it."""
    files: dict[str, str] = {}
    for case in cases:
        for check in case.checks:
            if isinstance(check, Python):
                files.setdefault(check.file, case.id)
    return files
