"""Checks on how the last turn ended: its answer, status and error."""

from greenroom.core.job import Record
from greenroom.core.message import Json
from greenroom.core.phrasing import brief, clipped
from greenroom.evals.checks.observed import Evidence, Finding, UnjudgedError
from greenroom.evals.checks.values import NOT_JSON, differences, parsed, some_of
from greenroom.spec.checks import (
    Contains,
    Equals,
    FitsSchema,
    HasError,
    HasStatus,
    NotContains,
    Pattern,
    compiled_pattern,
)
from greenroom.spec.json_schema import misfits

_LONGEST = 300


def contains(check: Contains, seen: Evidence) -> Finding | None:
    if _holds(seen, check.contains, check.ignore_case):
        return None
    return _of_answer(f"lacks {brief(check.contains)}", seen)


def not_contains(check: NotContains, seen: Evidence) -> Finding | None:
    if _holds(seen, check.not_contains, check.ignore_case):
        return _of_answer(f"holds {brief(check.not_contains)}", seen)
    return None


def _holds(seen: Evidence, text: str, ignore_case: bool) -> bool:
    answer = seen.last.content.answer or ""
    return text.casefold() in answer.casefold() if ignore_case else text in answer


def equals(check: Equals, seen: Evidence) -> Finding | None:
    content, wanted = seen.last.content, check.equals
    if isinstance(wanted, str) and content.result is None:
        if (content.answer or "").strip() == wanted.strip():
            return None
        return _of_answer(f"is not {brief(wanted, _LONGEST)}", seen)
    if (value := _value(seen.last)) is NOT_JSON:
        return _of_answer("is not JSON", seen)
    unlike = some_of(differences(wanted, value, exact=True, path="answer"), "; ")
    return Finding(unlike) if unlike else None


def pattern(check: Pattern, seen: Evidence) -> Finding | None:
    if compiled_pattern(check.pattern).search(seen.last.content.answer or ""):
        return None
    return _of_answer("does not match", seen)


def schema(check: FitsSchema, seen: Evidence) -> Finding | None:
    content = seen.last.content
    is_text = check.fits.get("type") == "string" and content.result is None
    value = content.answer if is_text else _value(seen.last)
    if value is NOT_JSON or content.answer is None:
        return _of_answer("is not JSON", seen)
    found = misfits(value, check.fits, "answer")
    if found and found[0].startswith("answer cannot be checked"):
        raise UnjudgedError(found[0])
    return Finding("; ".join(found)) if found else None


def _value(record: Record) -> Json:
    content = record.content
    is_text = content.result is None and content.answer is not None
    return parsed(content.answer or "") if is_text else content.result


def _of_answer(fault: str, seen: Evidence) -> Finding:
    answer = seen.last.content.answer
    if answer is None:
        return Finding("there is no answer")
    return Finding(f"the answer {fault}; it is {brief(answer, _LONGEST)}")


def status(check: HasStatus, seen: Evidence) -> Finding | None:
    return None if seen.last.job.status == check.status else Finding(ending_of(seen.last))


def error(check: HasError, seen: Evidence) -> Finding | None:
    return None if check.error in (seen.last.content.error or "") else Finding(ending_of(seen.last))


def ending_of(record: Record) -> str:
    """As in `the job failed: no such order`."""
    state, said = record.job.status, record.content.error
    verb = {"cancelled": "was ", "waiting": "is ", "running": "is "}.get(state, "")
    return f"the job {verb}{state}" + (f": {clipped(said, 2 * _LONGEST)}" if said else "")
