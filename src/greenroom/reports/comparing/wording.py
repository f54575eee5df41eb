"""A comparison in words, the same on a terminal, on a page and in a pull request."""

from collections import defaultdict
from collections.abc import Sequence

from greenroom.core.figures import NOT_MEASURED, count, percent
from greenroom.core.phrasing import few
from greenroom.evals.comparing.report import SPARED, Cell, Comparison, Row, Run, Side
from greenroom.evals.comparing.words import advice_of, evidence_of
from greenroom.evals.results import Outcome
from greenroom.reports.run_wording import dollars

_MOST_NAMED = 5
_LONGEST_PASS_K = 8
_PARTIAL = {"budget": "the budget ran out", "stopped": "it was stopped"}


def headline(report: Comparison) -> str:
    verdict = report.verdict.capitalize() if report.cases else "Not measured"
    regressed = f", and {count(report.regressed, 'case')} regressed" if report.regressed else ""
    return verdict + regressed + (" (partial)" if report.partial else "")


def caveats(report: Comparison) -> list[str]:
    """What must be read with the verdict."""
    said = []
    if report.partial:
        said.append(f"This is partial: {_PARTIAL[report.partial]} before every run was made.")
    if report.not_measured and report.cases:
        alone = f", {report.draft_left_out:,} on the draft's side alone"
        left_out = count(report.not_measured, "more case")
        said.append(f"{left_out} could not be measured{alone if report.draft_left_out else ''}.")
    if unsure := sum(row.regressed is None for row in report.rows):
        said.append(
            f"{count(unsure, 'case')} got worse, in too few runs to tell a regression from noise."
        )
    return said


def grounds(report: Comparison) -> list[str]:
    return list(filter(None, [evidence_of(report), advice_of(report)]))


def notes(report: Comparison) -> list[str]:
    spent = [f"All its runs together cost {dollars(report.spent)}."] if report.spent else []
    return report.notes + spent


def behaviour_doubt(report: Comparison) -> str | None:
    if report.behaviour and min(report.baseline.runs, report.draft.runs) <= report.cases:
        return "With one run of each case, what a model varies by itself shows here too."
    return None


def figures(report: Comparison) -> list[tuple[str, str, str]]:
    """A row for each figure that either side has: its name, the baseline's and the draft's."""
    sides = _figures(report.baseline), _figures(report.draft)
    names = dict.fromkeys([*sides[0], *sides[1]])
    return [(n, sides[0].get(n, NOT_MEASURED), sides[1].get(n, NOT_MEASURED)) for n in names]


def _figures(side: Side) -> dict[str, str]:
    found = {} if side.pass_k or side.score is None else {"Mean score": percent(side.score)}
    for k, share in enumerate((side.pass_k or ())[:_LONGEST_PASS_K], 1):
        found["Runs that pass" if k == 1 else f"pass^{k}"] = percent(share)
    if side.cost is not None:
        found["Cost of a run, mean"] = dollars(side.cost)
    if side.seconds is not None:
        found["Time of a run, median"] = seconds(side.seconds)
    return {**found, "Runs": f"{side.runs:,}"} if side.runs else {}


def seconds(time: float) -> str:
    return f"{time:,.1f} s" if time >= 1 else f"{time * 1000:.0f} ms" if time >= 0.001 else "<1 ms"


def tally(cell: Cell) -> str:
    if cell.score is None:
        return "errored" if cell.has_errored else NOT_MEASURED
    if cell.passes is None:
        return f"{cell.score:.3g}" + (f" over {cell.runs:,} runs" if cell.runs > 1 else "")
    is_graded = any(run.score not in (None, 0, 1) for run in cell.trials)
    return f"{cell.passes:,} of {cell.runs:,}" + (f", {cell.score:.3g}" if is_graded else "")


def reruns(cell: Cell) -> str:
    scores = [run.score for run in cell.reruns if run.score is not None]
    return f"then {sum(scores):.0f} of {len(scores)}" if scores else ""


def tallies(cell: Cell) -> str:
    return ", ".join(filter(None, [tally(cell), reruns(cell)]))


def change(row: Row) -> str:
    return "regressed" if row.regressed else row.change.replace("_", " ")


def why_it_fails(cell: Cell) -> str | None:
    """The first check that did not hold."""
    for check in (check for run in cell.trials for check in run.checks):
        if check.outcome is Outcome.FAILED:
            first_line = (check.message or "").partition("\n")[0]
            return f"{check.check}: {first_line}" if first_line else check.check
    return None


def telling_run(cell: Cell) -> Run | None:
    """The first that did not pass, or else the first."""
    return min(cell.trials, key=lambda run: 0.5 if run.score is None else run.score, default=None)


def left_out(report: Comparison) -> list[str]:
    """One missing key leaves out every case: that is said once."""
    alike: dict[str, list[str]] = defaultdict(list)
    for row in report.rows:
        before, after = row.baseline.why_unmeasured, row.draft.why_unmeasured
        sides = {"both sides": before} if before == after else {"baseline": before, "draft": after}
        for side, why in sides.items():
            if why and why != SPARED:
                alike[f"({side}): {why}"].append(row.id)
    return [f"{names(cases)} {why}" for why, cases in alike.items()]


def names(cases: Sequence[str]) -> str:
    return few(cases, _MOST_NAMED)


def worth_a_row(report: Comparison) -> list[Row]:
    """Those whose score or, in trials, whose behaviour differs. Those left out are told apart."""
    rows = (row for row in report.rows if row.change != "left_out")
    return [r for r in rows if r.change != "same" or (r.differs and report.source == "trials")]
