"""Production traffic with no content in it: all that coverage needs to know of the jobs."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct

from greenroom.core.job import Record, Status
from greenroom.coverage.flags import own_flags
from greenroom.coverage.money import Field

Unit: TypeAlias = Literal["conversation", "trace"]
CONVERSATION_GAP = 30 * 60 * 10**9
NO_CONTENT = "no_content"
UNFINISHED = "unfinished"


class Signature(NamedTuple):
    """What jobs that count alike have in common."""

    agent: str | None
    functions: tuple[str, ...]  # sorted
    marks: tuple[str, ...]  # sorted: the job's own failure types, NO_CONTENT and UNFINISHED


def signature_of(record: Record) -> Signature:
    marks: list[str] = [found.type.value for found in own_flags(record)]
    if record.content.request is None and not record.content.messages:
        marks.append(NO_CONTENT)
    if record.job.status is not Status.COMPLETED:
        marks.append(UNFINISHED)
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
    money: dict[Field, float]  # of the fields that were asked for


class Traffic(Struct):
    unit: Unit
    groups: list[Group]
    traces: int
    untimed: int
    kept: dict[str, Signature]  # the jobs that cases were kept from, whatever their time
    offered: list[str]  # every function that a model was offered or a job called, at any time
    numeric_fields: list[Field]
