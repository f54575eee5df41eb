"""Several runs of a case as one result, and pass^k."""

from collections.abc import Sequence
from math import comb

from msgspec.structs import replace

from greenroom.evals.results import CaseResult, Outcome
from greenroom.runtime.record import total

_WORST_FIRST = (
    Outcome.FAILED,
    Outcome.ERRORED,
    Outcome.NOT_MEASURED,
    Outcome.STALE,
    Outcome.PASSED,
)


def over_runs(results: Sequence[CaseResult], least_rate: float) -> CaseResult:
    """It passes only when every run was measured, and enough of them passed."""
    runs, passes = sum(one.runs for one in results), sum(one.passes for one in results)
    rate = passes / runs if runs else None
    shown = results
    if passes and passes / runs >= least_rate:
        shown = [one for one in results if one.outcome is not Outcome.FAILED]
    return replace(
        min(shown, key=lambda one: _WORST_FIRST.index(one.outcome)),
        runs=runs,
        passes=passes,
        pass_rate=rate,
        seconds=sum(one.seconds for one in results),
        cost=total(one.cost for one in results),
        notes=list(dict.fromkeys(note for one in results for note in one.notes)),
        reached=sorted({branch for one in results for branch in one.reached}),
    )


def pass_k(counts: Sequence[tuple[int, int]], most: int) -> list[float] | None:
    """For each k from 1, the mean over cases of C(passes, k) ÷ C(runs, k)."""
    if not counts:
        return None
    return [
        sum(comb(passes, k) / comb(runs, k) for passes, runs in counts) / len(counts)
        for k in range(1, most + 1)
    ]
