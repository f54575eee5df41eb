"""What a session's steps hold as their input, besides their messages."""

from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Struct

from greenroom.core.function import ToolSchema
from greenroom.core.job import Record, StepContent, StepKind
from greenroom.core.message import Json
from greenroom.runtime.ports import Ending, Fault

REFUSED_HOSTS = "refused_hosts"  # of the harness's step


class Notes(Struct, omit_defaults=True):
    """Of a model step: what a replay needs."""

    settings: dict[str, Json] = {}
    after: int | None = None  # the number of the reply whose calls it answers
    tools: list[ToolSchema] | None = None  # only where the record describes one otherwise
    by_provider: list[int] = []  # the reply's calls that the provider ran itself
    is_cut_off: bool = False
    fault: Fault | None = None
    ending: Ending | None = None


def refusal(hosts: Iterable[str]) -> str:
    return f"The egress proxy kept the harness from {', '.join(hosts)}."


def refusals_in(records: Iterable[Record]) -> Iterator[str]:
    for record in records:
        for step, inner in zip(record.job.steps, record.content.steps, strict=True):
            if step.kind is StepKind.HARNESS and inner.input:
                yield refusal(inner.input[REFUSED_HOSTS])


def notes_in(inner: StepContent) -> Notes:
    return msgspec.convert(inner.input or {}, Notes)
