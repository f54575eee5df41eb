"""The debugger's list: steps in the order they began, each under the call that it ran inside."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from greenroom.app.jobs.detail import JobDetail
from greenroom.app.jobs.steps import StepDetail
from greenroom.core.errors import NotFoundError

PAGE_SIZE = 200
_MOST_CALLERS = 6


@dataclass(frozen=True)
class Row:
    index: int  # in the job's record, from 0
    step: StepDetail
    depth: int
    callers: list[int]  # the nearest calls that it ran inside, the outermost first
    bar: tuple[float, float] | None  # its start and length, in hundredths of the job
    before: int | None  # its neighbours in the list
    after: int | None


@dataclass(frozen=True)
class StepList:
    rows: list[Row]  # the page that holds the selected step
    selected: Row
    offset: int


def step_list(job: JobDetail, selected: int | None) -> StepList | None:
    """With no step selected, the first to begin. None for a job that has no steps."""
    steps = job.steps
    if selected is not None and not 0 <= selected < len(steps):
        raise NotFoundError.of("no-step", "the job has no such step")
    if not steps:
        return None
    starts = _starts(job)
    depths = dict(_nested(steps, starts))
    order = list(depths)
    first = min((start for start in starts if start is not None), default=0.0)
    ends = (s + (step.seconds or 0) for s, step in zip(starts, steps, strict=True) if s is not None)
    span = max(ends, default=first) - first

    def row(position: int) -> Row:
        index = order[position]
        start, seconds = starts[index], steps[index].seconds or 0
        return Row(
            index=index,
            step=steps[index],
            depth=depths[index],
            callers=_callers(steps, index, depths[index]),
            bar=None if start is None or span <= 0 else _bar(start - first, seconds, span),
            before=order[position - 1] if position else None,
            after=order[position + 1] if position + 1 < len(order) else None,
        )

    position = 0 if selected is None else order.index(selected)
    offset = position - position % PAGE_SIZE
    rows = [row(one) for one in range(offset, min(offset + PAGE_SIZE, len(order)))]
    return StepList(rows, rows[position - offset], offset)


def _starts(job: JobDetail) -> list[float | None]:
    if job.started_at is not None:
        return [step.offset for step in job.steps]
    times = (step.started_at for step in job.steps)
    return [datetime.fromisoformat(time).timestamp() if time else None for time in times]


def _nested(steps: list[StepDetail], starts: list[float | None]) -> Iterator[tuple[int, int]]:
    """Each step's index and depth. A step with no time stays after the one recorded before it."""
    began: list[float] = []
    for start in starts:
        began.append(start if start is not None else began[-1] if began else float("-inf"))
    in_time = sorted(range(len(steps)), key=began.__getitem__)
    inside: defaultdict[int | None, list[int]] = defaultdict(list)
    for index in in_time:
        inside[steps[index].parent].append(index)
    seen = set()
    for root in (*inside[None], *in_time):  # the second part finds steps whose parents form a ring
        waiting = [(root, 0)]
        while waiting:
            index, depth = waiting.pop()
            if index not in seen:
                seen.add(index)
                yield index, depth
                waiting += [(inner, depth + 1) for inner in reversed(inside.get(index, ()))]


def _callers(steps: list[StepDetail], index: int, depth: int) -> list[int]:
    callers: list[int] = []
    while len(callers) < min(depth, _MOST_CALLERS) and (parent := steps[index].parent) is not None:
        callers.insert(0, parent)
        index = parent
    return callers


def _bar(start: float, seconds: float, span: float) -> tuple[float, float]:
    length = max(100 * seconds / span, 1.0)  # so that an instant can be seen
    return round(min(100 * start / span, 100 - length), 2), round(length, 2)
