"""What `compare --traffic` reports. Only `arguments`, `was` and `now` quote a job's content."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

from msgspec import Struct

from greenroom.core.figures import amount, count
from greenroom.core.message import Call
from greenroom.evals.traffic.actions import Kind
from greenroom.spec.map import Risk

# `noise`: the draft differs, and so does the baseline or the draft's next reply.
Finding: TypeAlias = Literal["same", "change", "read", "noise"]


class JobFinding(Struct, kw_only=True):
    job: str
    tools: list[str]  # its path, sorted
    finding: Finding
    baseline_differs: bool | None  # anywhere in the job
    model_calls: int
    money: float | None  # all that the job moved
    # Where the draft first differs:
    model_call: int | None = None  # from 0
    kind: Kind | None = None
    summary: str | None = None
    arguments: list[str] = []
    was: list[Call] = []
    now: list[Call] = []
    money_was: float | None = None  # in the changing calls that it no longer makes so
    money_now: float | None = None  # in those that it makes instead


class Way(Struct):
    """One way in which the draft differs on a path."""

    kind: Kind
    summary: str
    jobs: int
    example: str


class Counts(Struct, kw_only=True):
    jobs: int  # that were measured
    same: int
    changed: int  # the draft makes, drops or alters a changing call
    reads: int  # it differs in a read
    noise: int
    money: float | None  # that the `changed` jobs moved; None where map.yaml names no field


class PathFinding(Counts, kw_only=True):
    tools: list[str]
    capability: str
    risk: Risk
    traffic: int  # how many jobs took it
    ways: list[Way]


class LeftOut(Struct):
    job: str
    reason: str


class Variant(Struct):
    label: str
    model_calls: int
    cost: float | None
    differs: int  # in how many jobs it left the recording, noise included


class TrafficComparison(Counts, kw_only=True):
    summary: str
    agent: str | None = None
    traffic: int = 0  # the jobs that the sample was drawn from
    baseline: Variant | None  # None when its model is not known
    draft: Variant
    p_value: float | None  # that both sides leave the recording equally often
    paths: list[PathFinding]  # the gravest first
    findings: list[JobFinding]
    left_out: list[LeftOut]
    partial: bool = False  # the budget ran out, or it was stopped
    changing: list[str]  # the functions named here that do more than read
    notes: list[str]


def counts_of(findings: Sequence[JobFinding]) -> Counts:
    found = Counter(one.finding for one in findings)
    priced = [one for one in findings if one.money is not None]
    money = sum(one.money or 0.0 for one in priced if one.finding == "change")
    return Counts(
        jobs=len(findings),
        same=found["same"],
        changed=found["change"],
        reads=found["read"],
        noise=found["noise"],
        money=money if priced else None,
    )


def ways_in(findings: Iterable[JobFinding]) -> list[Way]:
    ways: dict[tuple[Kind, str], Way] = {}
    for one in findings:
        if one.kind and one.summary and one.finding != "noise":
            way = ways.setdefault((one.kind, one.summary), Way(one.kind, one.summary, 0, one.job))
            way.jobs += 1
    return sorted(ways.values(), key=lambda way: (way.kind != "change", -way.jobs))


def headline(counts: Counts) -> str:
    jobs = count(counts.jobs, "job")
    if not counts.jobs:
        return "No job was measured."
    if counts.same == counts.jobs:
        return f"The draft calls the same functions in {'all ' * (counts.jobs > 1)}{jobs}."
    if not (counts.changed or counts.reads):
        same = f"The draft calls the same functions in {counts.same:,} of {jobs}"
        return f"{same}. In {counts.noise:,}, the model's own noise hides what it would do."
    if not counts.changed:
        return (
            f"The draft first differs in a read in {counts.reads:,} of {jobs}, never in a change."
        )
    moved = f", which moved {amount(counts.money)}" if counts.money else ""
    reads = f" In {counts.reads:,} more it differs in a read." if counts.reads else ""
    return f"The draft differs in a changing call in {counts.changed:,} of {jobs}{moved}.{reads}"
