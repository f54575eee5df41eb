"""Why a job may be no example to follow."""

from collections import Counter
from collections.abc import Iterable, Sequence

from greenroom.core.failure import FailureType, Flag
from greenroom.core.job import Record, Status, StepKind
from greenroom.evals.recorded import Changes

_PASS_MARK = 0.5


def doubt(records: Sequence[Record], changes: Changes, flags: Sequence[Flag]) -> str | None:
    """Why the job must not become the expectation unasked, as a clause: "it scored 0"."""
    for job in (record.job for record in records):
        if job.status is not Status.COMPLETED:
            ended = {Status.FAILED: "it failed", Status.CANCELLED: "it was cancelled"}
            return ended.get(job.status, f"it is still {job.status}")
        if job.score is not None and job.score < _PASS_MARK:
            return f"it scored {job.score:g}"
    if marked := next((flag.type for flag in flags if flag.by_user), None):
        return f"it is flagged {marked}"
    steps = (step for record in records for step, _ in record.calls())
    made = Counter(step.name for step in steps if not step.failed and changes(step.name))
    if made and any(flag.type == FailureType.PROMPT_INJECTION for flag in flags):
        return f"it called {next(iter(made))} and may have met a prompt injection"
    for flag in flags:
        if flag.type == FailureType.LOOP:
            for name in _looping(records, flag, made):
                if made[name] > 1:
                    return f"it called {name} {made[name]} times in what may be a loop"
    if failed := unexcused_failures(records, changes):
        return f"it called {failed[0]}, which never succeeded"
    return None


def unexcused_failures(records: Sequence[Record], changes: Changes) -> list[str]:
    """The changing functions that never succeeded, unless a score says that the job went well."""
    if any((record.job.score or 0) >= _PASS_MARK for record in records):
        return []
    steps = [step for record in records for step, _ in record.calls() if changes(step.name)]
    succeeded = {step.name for step in steps if not step.failed}
    return list(dict.fromkeys(step.name for step in steps if step.name not in succeeded))


def _looping(records: Sequence[Record], flag: Flag, functions: Iterable[str]) -> Iterable[str]:
    """The functions that a loop flag may be about. It does not say which job its step is in."""
    if flag.step is None:
        return functions
    steps = (step for record in records for step in record.job.steps[flag.step : flag.step + 1])
    return [step.name for step in steps if step.kind is StepKind.TOOL]
