"""What evals/coverage.json holds."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, TypeAlias, get_args

from msgspec import Struct

from greenroom.evals.results import CaseResult, Outcome

FILE = "evals/coverage.json"
FORMAT = "greenroom.path-coverage.v1"
Kind: TypeAlias = Literal[
    "conditions", "approvals", "loop_rules", "hooks", "error_handlers", "rules"
]


class Branch(Struct, frozen=True):
    id: str
    kind: Kind
    words: str
    file: str
    line: int | None


class Counts(Struct):
    reached: int
    total: int


class PathCoverage(Struct, kw_only=True):
    format: str = FORMAT
    share: float | None  # None when there is no branch
    threshold: float | None
    reached: int
    total: int
    cases: int  # that it rests on
    left_out: int  # cases that were stale, errored or not measured
    partial: bool  # only some of the plugin's cases ran
    kinds: dict[Kind, Counts]
    missed: list[Branch]

    @property
    def is_kept(self) -> bool:
        """Whether it replaces the file."""
        return not self.partial and self.cases > 0


def is_evidence(result: CaseResult) -> bool:
    """A run past its recording's end meets errors that the plugin's own world never gave."""
    return result.outcome in (Outcome.PASSED, Outcome.FAILED) and not result.needs_recording


def path_coverage(
    branches: Sequence[Branch],
    results: Sequence[CaseResult],
    threshold: float | None,
    *,
    partial: bool,
) -> PathCoverage:
    counted = list(filter(is_evidence, results))
    reached = {branch for result in counted for branch in result.reached}
    totals = Counter(branch.kind for branch in branches)
    hits = Counter(branch.kind for branch in branches if branch.id in reached)
    missed = [branch for branch in branches if branch.id not in reached]
    return PathCoverage(
        share=hits.total() / len(branches) if branches else None,
        threshold=threshold,
        reached=hits.total(),
        total=len(branches),
        cases=len(counted),
        left_out=len(results) - len(counted),
        partial=partial,
        kinds={kind: Counts(hits[kind], totals[kind]) for kind in get_args(Kind)},
        missed=sorted(missed, key=lambda branch: (branch.file, branch.line or 0)),
    )
