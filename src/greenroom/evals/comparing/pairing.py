"""Pairs two sides' runs by case, and makes the report."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from statistics import fmean, median

from greenroom.evals.comparing.behaviour import over_cases, shifts
from greenroom.evals.comparing.report import Cell, Change, Comparison, Row, Run, Side
from greenroom.evals.comparing.verdict import MARGIN, weigh
from greenroom.evals.comparing.words import summary_of
from greenroom.evals.repeats import pass_k

RERUNS = 5
FULL_SCORE = 1 - 1e-6
_LONGEST_PASS_K = 100
_WORST_FIRST = ("worse", "left_out", "better", "same")


@dataclass
class Runs:
    """One side's, by case."""

    label: str
    cases: dict[str, list[Run]] = field(default_factory=dict)
    reruns: dict[str, list[Run]] = field(default_factory=dict)
    revision: str | None = None


def compare(
    baseline: Runs, draft: Runs, margin: float = MARGIN, pass_at: float | None = FULL_SCORE
) -> Comparison:
    """A run passes from the score `pass_at`. With None, none is said to pass or fail."""
    rows, differences, shifted = [], [], {}
    for case in dict.fromkeys([*baseline.cases, *draft.cases]):
        before, after = _cell(baseline, case, pass_at), _cell(draft, case, pass_at)
        difference = difference_of(before.trials, after.trials)
        found = []
        if difference is not None:
            differences.append(difference)
            found = shifted[case] = shifts(_measured(before.trials), _measured(after.trials))
        change = _change(difference)
        rows.append(
            Row(
                id=case,
                change=change,
                regressed=change == "worse" and _has_regressed(before, after, pass_at),
                differs=change != "same" or bool(found),
                behaviour=[one.text for one in found],
                baseline=before,
                draft=after,
            )
        )
    rows.sort(key=lambda row: (not row.regressed, _WORST_FIRST.index(row.change), not row.differs))
    paired = [row for row in rows if row.change != "left_out"]
    regressed = [row.id for row in rows if row.regressed]
    is_open = not paired or any(row.regressed is None for row in rows)
    left_out = sum(bool(row.baseline.runs and not row.draft.runs) for row in rows)
    finding = weigh(differences, margin, draft_left_out=left_out > 0) if paired else None
    report = Comparison(
        verdict=finding.verdict if finding else "inconclusive",
        direction=finding.direction if finding else None,
        cases=len(paired),
        better=sum(row.change == "better" for row in rows),
        worse=sum(row.change == "worse" for row in rows),
        regressed=len(regressed) or (None if is_open else 0),
        regressed_cases=regressed,
        not_measured=len(rows) - len(paired),
        draft_left_out=left_out,
        difference=finding.difference if finding else None,
        interval=finding.interval if finding else None,
        p_value=finding.p_value if finding else None,
        p_is_exact=finding is None or finding.is_exact,
        margin=margin,
        baseline=_side(baseline, [row.baseline for row in paired]),
        draft=_side(draft, [row.draft for row in paired]),
        behaviour=over_cases(shifted),
        rows=rows,
    )
    report.summary = summary_of(report)
    return report


def difference_of(before: Sequence[Run], after: Sequence[Run]) -> Fraction | None:
    """Exact, so that the mean of 0.1 and 0.2 ties with 0.15."""
    was, now = _mean(before), _mean(after)
    return None if was is None or now is None else now - was


def _mean(runs: Sequence[Run]) -> Fraction | None:
    scores = [round(run.score * 10**12) for run in runs if run.score is not None]
    return Fraction(sum(scores), len(scores) * 10**12) if scores else None


def _measured(runs: Sequence[Run]) -> list[Run]:
    return [run for run in runs if run.score is not None]


def _passes(runs: Sequence[Run], pass_at: float) -> list[bool]:
    return [run.score >= pass_at for run in runs if run.score is not None]


def _cell(side: Runs, case: str, pass_at: float | None) -> Cell:
    trials = side.cases.get(case, [])
    mean = _mean(trials)
    return Cell(
        score=None if mean is None else float(mean),
        runs=len(_measured(trials)),
        passes=None if pass_at is None else sum(_passes(trials, pass_at)),
        trials=trials,
        reruns=side.reruns.get(case, []),
    )


def _change(difference: Fraction | None) -> Change:
    if difference is None:
        return "left_out"
    return "better" if difference > 0 else "worse" if difference < 0 else "same"


def _has_regressed(before: Cell, after: Cell, pass_at: float | None) -> bool | None:
    """It always passes before and always fails after, in five more runs than it takes to tell."""
    if pass_at is None:
        return None
    was, now = (_passes(cell.trials + cell.reruns, pass_at) for cell in (before, after))
    if not all(was) or any(now):
        return False
    return True if min(len(was), len(now)) > RERUNS else None


def _side(runs: Runs, cells: Sequence[Cell]) -> Side:
    measured = [run for cell in cells for run in _measured(cell.trials)]
    counts = [(cell.passes, cell.runs) for cell in cells if cell.passes is not None]
    return Side(
        label=runs.label,
        revision=runs.revision,
        score=fmean(cell.score or 0 for cell in cells) if cells else None,
        pass_k=pass_k(counts, min([_LONGEST_PASS_K, *(cell.runs for cell in cells)])),
        runs=len(measured),
        cost=fmean(costs) if (costs := _all_known([run.cost for run in measured])) else None,
        seconds=median(times) if (times := _all_known([r.seconds for r in measured])) else None,
    )


def _all_known(figures: Sequence[float | None]) -> list[float]:
    known = [figure for figure in figures if figure is not None]
    return known if len(known) == len(figures) else []
