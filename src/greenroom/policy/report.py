"""A backtest's report, as it is stored and shown."""

from collections.abc import Callable, Iterable
from typing import Literal

from msgspec import Struct

from greenroom.core.decision import Action
from greenroom.policy.backtest import Changed, Why

WHY_LEFT_OUT = {
    Why.NO_ARGUMENTS: "a rule needs arguments that the trace does not hold as a JSON object",
    Why.NOT_REPRODUCED: "its own policy no longer decides it as recorded; has the catalog changed?",
    Why.UNFINISHED: "it has not finished",
}


class LeftOut(Struct):
    why: Why
    reason: str
    jobs: int
    example: str  # a job's id


class Total(Struct):
    """Changed jobs, and what their first changed call is now."""

    name: str | None  # of the rule or the agent; None for a class default, or no agent
    jobs: int = 0
    allow: int = 0
    ask: int = 0
    deny: int = 0
    by_error: int = 0
    money: float | None = None


class Report(Struct, kw_only=True):
    id: str
    created_at: str
    created_by: str
    tried: str  # in words: the draft, the promoted rule, or the present policy
    version: int  # of the present policy at the time
    against: Literal["policy", "ungated"]
    agent: str | None
    since: str | None  # RFC 3339
    self_check: float | None  # None when no job has recorded decisions
    self_checked: int
    jobs: int  # that were decided again
    left_out: int
    left_out_reasons: list[LeftOut]
    untimed: int
    changed_jobs: int
    stricter: int
    looser: int
    by_error: int
    money: float | None  # in the first changed calls that did not fail
    by_rule: list[Total]
    by_agent: list[Total]
    notes: list[str]
    changed: list[Changed] = []
    matching: int = 0  # the changed jobs that fit a request's filters and are not erased


def totals(changed: Iterable[Changed], name_of: Callable[[Changed], str | None]) -> list[Total]:
    """The largest first."""
    found: dict[str | None, Total] = {}
    for one in changed:
        name = name_of(one)
        total = found.get(name) or found.setdefault(name, Total(name))
        total.jobs += 1
        total.allow += one.now is Action.ALLOW
        total.ask += one.now is Action.ASK
        total.deny += one.now is Action.DENY
        total.by_error += one.error is not None
        if one.money is not None:
            total.money = (total.money or 0) + one.money
    return sorted(found.values(), key=lambda total: (-total.jobs, total.name or ""))
