"""The step that says how long a job waited for a node, and which one took it."""

from collections.abc import Sequence

from greenroom.core.job import Step, StepKind
from greenroom.runtime.journal import Entry


def node_wait(
    before: Sequence[Entry], pool: str, since: int, taken: tuple[str, int] | None = None
) -> Entry:
    """It follows the entries `before`. `taken` is the node and the time; without it, it waits."""
    place = max((entry.place for entry in before), default=-1) + 1
    since = max([since, *(entry.step.started_at or 0 for entry in before)])  # clocks differ
    step = Step(StepKind.WAIT, f"pool {pool}", started_at=since, pool=pool)
    if taken:
        step.node, step.ended_at = taken[0], max(since, taken[1])
    return Entry(key=f"node:{place}", place=place, step=step, state="done" if taken else "waiting")
