"""The comparison with the baseline, made again from each run's outcome."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct

from greenroom.core.figures import count
from greenroom.evals.comparing.pairing import Runs, compare
from greenroom.evals.comparing.report import Comparison, Run
from greenroom.evals.results import Outcome as RunOutcome
from greenroom.reports.comparing.gate import outcome_at_gate
from greenroom.reports.release.checks.base import (
    Check,
    Figures,
    Judgement,
    Line,
    Outcome,
    each_once,
)
from greenroom.reports.release.thresholds import Thresholds

_GRAVEST_FIRST: tuple[Outcome, ...] = ("failed", "errored", "not_measured", "passed")
_SCORES = {"passed": 1.0, "failed": 0.0}
_FIGURES = ("verdict", "direction", "cases", "better", "worse", "regressed")


class Side(Struct):
    trials: list[Outcome]
    reruns: list[Outcome]


class PairRow(Struct, kw_only=True):
    id: str
    baseline: Side
    draft: Side


class AgentRow(Struct, kw_only=True):
    agent: str
    stored_as: str | None
    margin: Annotated[float, Meta(gt=0, le=1)]
    partial: bool  # its budget ran out, or it was stopped
    cases: list[PairRow]

    def compared(self) -> Comparison:
        each_once(row.id for row in self.cases)
        baseline, draft = Runs("baseline"), Runs("draft")
        for row in self.cases:
            for runs, side in ((baseline, row.baseline), (draft, row.draft)):
                runs.cases[row.id], runs.reruns[row.id] = _runs(side.trials), _runs(side.reruns)
        return compare(baseline, draft, self.margin)


class Compared(Check, kw_only=True, tag="comparison"):
    title = "Comparison"
    hint = "`--compare` runs it with a live model, and `greenroom compare` shows each case"

    baseline: str | None = None  # its revision
    is_unchanged: bool = False  # from the subject: this revision is the baseline
    live: bool = False  # it was run for this report, and not taken from the store
    rows: list[AgentRow] = []

    def is_required(self, asked: Thresholds) -> bool:
        return asked.comparison and not self.is_unchanged

    def judge(self, asked: Thresholds) -> Judgement:
        each_once(row.agent for row in self.rows)
        if not self.rows:
            return Judgement("not_measured", "no agent or flow of both revisions has a case", {})
        outcomes: set[Outcome] = set()
        said, left_out = [], []
        figures: Figures = {}
        for row in self.rows:
            found = row.compared()
            outcomes |= {outcome_at_gate(found), "not_measured" if row.partial else "passed"}
            said.append(f"{row.agent}: {_in_words(found)}")
            figures |= {f"{row.agent}.{key}": getattr(found, key) for key in _FIGURES}
            figures[f"{row.agent}.p_value"] = found.p_value and round(found.p_value, 9)
            gone = sorted(one.id for one in found.rows if one.change == "left_out")
            left_out += [(case, "it was not measured on both sides") for case in gone]
            left_out += [(row.agent, "its comparison ended early")] * row.partial
        gravest = next(one for one in _GRAVEST_FIRST if one in outcomes)
        return Judgement(gravest, "; ".join(said), figures, left_out)

    def passed_live(self) -> set[str]:
        cases = (case for row in self.rows for case in row.cases)
        return {case.id for case in cases if set(case.draft.trials) == {"passed"}}

    def lines(self) -> list[Line]:
        found = []
        for case in (case for row in self.rows for case in row.compared().rows):
            before, now = (f"{one.passes} of {one.runs}" for one in (case.baseline, case.draft))
            if case.change == "left_out":
                found.append(Line("not_measured", case.id, "it was not measured on both sides"))
            else:
                said = f"{'regressed' if case.regressed else case.change}: passed {before} before"
                state: Outcome = "failed" if case.change == "worse" else "passed"
                found.append(Line(state, case.id, f"{said}, {now} now"))
        return found


def _runs(outcomes: Sequence[Outcome]) -> list[Run]:
    return [Run(_SCORES.get(one), RunOutcome(one)) for one in outcomes]


def _in_words(found: Comparison) -> str:
    if found.interval is None:
        return "no case was measured on both sides"
    said = f"{found.verdict}, better on {found.better:,} and worse on {found.worse:,} of "
    said += count(found.cases, "case")
    if found.regressed:
        return f"{said}, and {found.regressed:,} regressed"
    if found.verdict == "inconclusive" and found.interval[0] < -found.margin:
        return f"{said}, so a drop of up to {-found.interval[0] * 100:.0f} points could go unseen"
    return said
