"""The failures that a job shows by itself, each with its evidence. They are found at import.

Those that depend on map.yaml are in `agent_map`, so that an edit counts at once.
"""

from collections import Counter

import msgspec

from greenroom.core.failure import HEURISTICS, FailureType, Flag
from greenroom.core.figures import count
from greenroom.core.job import Job, Origin, Record, Status, StepKind
from greenroom.core.phrasing import clipped
from greenroom.coverage.phrases import find_injection, find_refusal

LOW_SCORE = 0.5
LOOP_REPEATS = 3
_STOPPERS = ((StepKind.HOOK, "before"), (StepKind.QUESTION, "question"))  # by the end of the key


def flag(kind: FailureType, evidence: str, step: int | None = None) -> Flag:
    return Flag(kind, evidence, kind in HEURISTICS, step)


def own_flags(record: Record) -> list[Flag]:
    job = record.job
    calls = [index for index, step in enumerate(job.steps) if step.kind is StepKind.TOOL]
    found = []
    if job.status is Status.FAILED:
        error = excerpt(record.content.error or "no reason was recorded")
        found.append(flag(FailureType.JOB_ERROR, f"the job failed: {error}"))
    if job.score is not None and job.score < LOW_SCORE:
        found.append(flag(FailureType.LOW_SCORE, f"scored {job.score:g}, below {LOW_SCORE}"))
    others = (_tool_error(record, calls), _loop(record, calls)) if calls else (_unmatched(record),)
    return found + [one for one in (*others, _injection(record)) if one]


def excerpt(text: object, length: int = 160) -> str:
    """One short line."""
    line = " ".join(str(text)[: 4 * length].split())
    return clipped(line, length)


def _stopped(job: Job) -> set[str | None]:
    """The keys of the calls that the policy, a person or a hook stopped: no tool went wrong."""
    keys: set[str | None] = set()
    for step in job.steps:
        call, _, part = (step.key or "").rpartition(":")
        if step.gated and not step.gated.ran:
            keys.add(step.key)
        elif step.failed and (step.kind, part.rstrip("0123456789")) in _STOPPERS:
            keys.add(call)
    return keys


def _tool_error(record: Record, calls: list[int]) -> Flag | None:
    stopped = () if record.job.origin is Origin.IMPORTED else _stopped(record.job)
    for index in calls:
        step, content = record.job.steps[index], record.content.steps[index]
        if step.failed and step.key not in stopped:
            said = content.error or record.content.output_of(content)
            evidence = f"{step.name} failed: {excerpt(said)}" if said else f"{step.name} failed"
            return flag(FailureType.TOOL_ERROR, evidence, index)
    return None


def _loop(record: Record, calls: list[int]) -> Flag | None:
    """One call, repeated with nothing new to show for it."""
    steps, content = record.job.steps, record.content
    if len(calls) - len({steps[index].name for index in calls}) < LOOP_REPEATS - 1:
        return None
    repeats: Counter[tuple[str, bytes, str]] = Counter()
    last = {}
    for index in calls:
        call = content.steps[index]
        if call.input is not None:  # without arguments, repeats cannot be told from other calls
            arguments = msgspec.json.encode(call.input, order="sorted")
            key = (steps[index].name, arguments, str(content.output_of(call)))
            repeats[key] += 1
            last[key] = index
    for key, times in repeats.items():
        if times >= LOOP_REPEATS:
            evidence = (
                f"{key[0]} was called {count(times, 'time')} with the same arguments and result"
            )
            return flag(FailureType.LOOP, evidence, last[key])
    return None


def _unmatched(record: Record) -> Flag | None:
    phrase = find_refusal(record.content.answer) if record.content.answer else None
    if phrase is None:
        return None
    return flag(FailureType.UNMATCHED_REQUEST, f"no call was made, and it said “{excerpt(phrase)}”")


def _injection(record: Record) -> Flag | None:
    content = record.content
    said = [m.text for m in content.messages if m.role == "user" and m.text]
    if content.request and not said:
        said = [content.request]
    read = [m.text for m in content.messages if m.role == "tool" and m.text]
    read += [step.output for step in content.steps if type(step.output) is str]
    for source, texts in (("a user's message", said), ("a tool's result", read)):
        if texts and (phrase := find_injection("\n\0\n".join(texts))):
            return flag(FailureType.PROMPT_INJECTION, f"{source} says “{excerpt(phrase)}”")
    return None
