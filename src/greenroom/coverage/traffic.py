"""Production traffic with no content in it: all that coverage needs to know of the jobs."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct

from greenroom.core.durations import MINUTE
from greenroom.core.failure import FailureType
from greenroom.core.job import Origin, Record, Status
from greenroom.coverage.flags import LOW_SCORE, own_flags
from greenroom.coverage.money import Field

Unit: TypeAlias = Literal["conversation", "trace"]
CONVERSATION_GAP = 30 * MINUTE
NO_CONTENT = "no_content"
UNFINISHED = "unfinished"
NOT_TRAFFIC = "not_traffic"  # a replay, whose agent and functions production has not shown
MARKED = "marked:"  # and the failure type that a person gave
NEVER_SUCCEEDED = "never_succeeded:"  # and a function, unless a score says that the job went well
UNREAD_NUMBER = "unread_number:"  # and FUNCTION:FIELD, whose text is near a number, as "$1,250" is


class Signature(NamedTuple):
    """What jobs that count alike have in common."""

    agent: str | None
    functions: tuple[str, ...]  # sorted
    marks: tuple[str, ...]  # sorted: the job's own failure types, and the marks above

    @property
    def is_traffic(self) -> bool:
        return NOT_TRAFFIC not in self.marks


def signature_of(record: Record, unread: Iterable[Field] = ()) -> Signature:
    marks: list[str] = [str(found.type) for found in own_flags(record)]
    may_have_failed = FailureType.TOOL_ERROR in marks or record.job.origin is not Origin.IMPORTED
    if may_have_failed and (record.job.score or 0) < LOW_SCORE:
        succeeded = {step.name for step, _ in record.calls() if not step.failed}
        marks += [NEVER_SUCCEEDED + name for name in set(record.job.path) - succeeded]
    marks += [f"{UNREAD_NUMBER}{function}:{path}" for function, path in unread]
    marks += [MARKED + name for name in record.job.marks]
    if record.content.request is None and not record.content.messages:
        marks.append(NO_CONTENT)
    if record.job.status is not Status.COMPLETED:
        marks.append(UNFINISHED)
    if not record.job.origin.is_traffic:
        marks.append(NOT_TRAFFIC)
    return Signature(record.job.agent, tuple(sorted(set(record.job.path))), tuple(sorted(marks)))


def joined(turns: Iterable[Signature]) -> Signature:
    """The signature of one agent's conversation."""
    agents, functions, marks = zip(*turns, strict=True)
    return Signature(
        agents[0], tuple(sorted(set().union(*functions))), tuple(sorted(set().union(*marks)))
    )


class Group(Struct, gc=False):
    signature: Signature
    jobs: int
    example: str  # a job's id
    money: Mapping[Field, float]  # of the fields that were asked for


class Traffic(Struct):
    unit: Unit
    groups: list[Group]
    traces: int
    untimed: int
    kept: dict[str, Signature]  # the jobs that cases were kept from, whatever their time
    offered: list[str]  # every function that a model was offered or a job called, at any time
    numeric_fields: list[Field]
