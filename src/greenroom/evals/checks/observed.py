"""What a check is given, and what it gives back."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from greenroom.core.job import Content, Record, Step, StepContent, StepKind
from greenroom.core.message import Json
from greenroom.evals.checks.values import NOT_JSON, parsed
from greenroom.evals.results import Outcome
from greenroom.runtime.ports import ToolResult
from greenroom.spec.case import Case
from greenroom.spec.catalog import Catalog
from greenroom.spec.checks import Rubric


class Verdict(Struct):
    passed: bool
    reason: str


class UnjudgedError(Exception):
    """A check could not be judged, which says nothing of the agent."""


@dataclass
class Observed:
    records: Sequence[Record]  # one for each turn; each holds its child jobs' steps
    catalog: Catalog
    is_timed: bool  # False in a replay
    python: Callable[[str, Json], Awaitable[ToolResult]]  # given FILE:FUNCTION and its argument
    rubric: Callable[[Rubric, str], Awaitable[Verdict]]  # given the transcript


class Finding(NamedTuple):
    """Why a check did not pass. One that passes gives None."""

    message: str
    diff: tuple[str, ...] = ()
    outcome: Outcome = Outcome.FAILED


def not_measured(why: str) -> Finding:
    return Finding(why, outcome=Outcome.NOT_MEASURED)


class Made(NamedTuple):
    """One call of the path."""

    name: str  # the catalog's
    arguments: Json
    step: Step
    turn: int  # from 1
    inner: StepContent
    content: Content

    @property
    def succeeded(self) -> bool:
        """A call that still waits for a person has not failed, yet never ran."""
        return not self.step.failed and (self.step.gated is None or self.step.gated.ran)

    @property
    def result(self) -> Json:
        return result_of(self.inner, self.content) if self.succeeded else None


def result_of(inner: StepContent, content: Content) -> Json:
    """A model is shown an object or a list as text, which is read back here."""
    output = content.output_of(inner)
    if isinstance(output, str) and output.startswith(("{", "[")):
        return output if (value := parsed(output)) is NOT_JSON else value
    return output


def answer_of(record: Record) -> Json:
    content = record.content
    return content.answer if content.result is None else content.result


class Evidence:
    """A case with what was observed of it. A figure that is not known is None."""

    def __init__(self, case: Case, observed: Observed) -> None:
        self.case, self.observed = case, observed
        self.catalog, self.records = observed.catalog, observed.records

    @property
    def last(self) -> Record:
        return self.records[-1]

    @cached_property
    def calls(self) -> list[Made]:
        return [
            Made(
                self.catalog.name_of(step.name),
                {} if inner.input is None else inner.input,
                step,
                turn,
                inner,
                record.content,
            )
            for turn, record in enumerate(self.records, 1)
            for step, inner in record.calls()
        ]

    @property
    def turns(self) -> int:
        steps = (step for record in self.records for step in record.job.steps)
        return sum(step.kind is StepKind.MODEL and not step.failed for step in steps)

    @property
    def tokens(self) -> float | None:
        jobs = (record.job for record in self.records)
        return _total(count for job in jobs for count in (job.input_tokens, job.output_tokens))

    @property
    def cost(self) -> float | None:
        return _total(record.job.cost for record in self.records)

    @property
    def seconds(self) -> float | None:
        if not self.observed.is_timed:
            return None
        spans = ((record.job.started_at, record.job.ended_at) for record in self.records)
        return _total(None if a is None or b is None else (b - a) / 1e9 for a, b in spans)


def _total(figures: Iterable[float | None]) -> float | None:
    """Rounded, so that 0.1 and 0.2 stay within a limit of 0.3."""
    listed = list(figures)
    known = [figure for figure in listed if figure is not None]
    return round(sum(known), 12) if len(known) == len(listed) else None
