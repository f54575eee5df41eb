"""Each check of a case to its result. A new kind is one function, and one line of `_JUDGES`."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeAlias

from greenroom.core.job import Status
from greenroom.core.phrasing import brief, clipped
from greenroom.evals.checks import answers, calls, custom, limits, rubric
from greenroom.evals.checks.observed import Evidence, Finding, Observed, UnjudgedError
from greenroom.evals.results import CheckResult, Outcome
from greenroom.spec.case import Case
from greenroom.spec.checks import Check, Decides, HasError, HasStatus, keys_of

_Judge: TypeAlias = Callable[[Any, Evidence], Finding | Awaitable[Finding | None] | None]

_JUDGES: dict[str, _Judge] = {
    "calls": calls.calls,
    "calls_in_order": calls.calls_in_order,
    "never_calls": calls.never_calls,
    "only_calls": calls.only_calls,
    "no_other_changes": calls.no_other_changes,
    "contains": answers.contains,
    "not_contains": answers.not_contains,
    "equals": answers.equals,
    "pattern": answers.pattern,
    "schema": answers.schema,
    "status": answers.status,
    "error": answers.error,
    "max_turns": limits.max_turns,
    "max_tokens": limits.max_tokens,
    "max_cost": limits.max_cost,
    "max_seconds": limits.max_seconds,
    "decision": calls.decision,
    "cel": custom.cel,
    "python": custom.python,
    "rubric": rubric.rubric,
}


async def judge(case: Case, observed: Observed) -> list[CheckResult]:
    """One result for each check, in order; then one if the job ended in a way that none expects."""
    seen = Evidence(case, observed)
    results = [await _result(check, seen) for check in case.checks]
    if not any(isinstance(check, HasStatus | HasError) for check in case.checks):
        for turn, record in enumerate(observed.records, 1):
            if record.job.status is not Status.COMPLETED:
                when = f"in turn {turn}, " if len(case.turns) > 1 else ""
                message = when + answers.ending_of(record)
                return [*results, CheckResult("status completed", Outcome.FAILED, message)]
    return results


async def _result(check: Check, seen: Evidence) -> CheckResult:
    kind, attribute = next(iter(keys_of(type(check)).items()))
    label = _label(kind, getattr(check, attribute), check)
    try:
        found = _JUDGES[kind](check, seen)
        if found is not None and not isinstance(found, Finding):
            found = await found
    except UnjudgedError as error:
        return CheckResult(label, Outcome.ERRORED, str(error))
    except Exception as error:
        message = f"the check crashed: {type(error).__name__}: {error}"
        return CheckResult(label, Outcome.ERRORED, message)
    if found is None:
        return CheckResult(label, Outcome.PASSED)
    return CheckResult(label, found.outcome, found.message, found.diff)


def _label(kind: str, value: Any, check: Check) -> str:
    if kind in ("no_other_changes", "schema"):
        return kind
    if isinstance(check, Decides):
        parts = (value, check.function, check.rule and f"by {check.rule}")
        value = " ".join(filter(None, parts))
    elif kind in ("calls_in_order", "only_calls"):
        value = ", ".join(value)
    elif isinstance(value, float):
        value = limits.plain(value)
    text = " ".join(value.split()) if isinstance(value, str) else brief(value)
    return f"{kind} {clipped(text, 60)}".rstrip()
