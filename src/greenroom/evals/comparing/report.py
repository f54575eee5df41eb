"""A comparison as it is reported. Scores and differences are shares; None was not measured."""

from typing import Literal, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from greenroom.core.message import Json
from greenroom.evals.comparing.verdict import Direction, Verdict
from greenroom.evals.results import CheckResult, Outcome

Change: TypeAlias = Literal["better", "same", "worse", "left_out"]
Shift: TypeAlias = Literal["dropped", "added", "attempted", "arguments", "more", "fewer", "status"]
SPARED = "the other side could not be set up"
_WITHHELD = "the reason needs the `content` permission"


class Called(Struct, omit_defaults=True):
    function: str
    arguments: Json = None
    changes: bool = False
    attempted: bool = False  # a changing call with no recorded result, which was taken as done


class Run(Struct, omit_defaults=True):
    """One run of one case, on one side."""

    score: float | None  # a trial's is 1 or 0
    outcome: Outcome | None = None  # of a trial
    message: str | None = None  # why it has no score
    status: str | None = None  # of its job
    calls: list[Called] | None = None  # None where its source does not say
    checks: list[CheckResult] = []
    answer: str | None = None
    seconds: float | None = None
    cost: float | None = None

    @property
    def path(self) -> list[str]:
        return [call.function for call in self.calls or ()]


class Cell(Struct, kw_only=True):
    """One case on one side."""

    score: float | None  # the mean over the runs that were measured
    runs: int
    passes: int | None  # None for graded scores with no pass mark
    trials: list[Run]  # also those that were not measured
    reruns: list[Run] = []  # outside the test, of a case that got worse

    @property
    def why_unmeasured(self) -> str | None:
        said = (run.message or "it has no score" for run in self.trials)
        return None if self.runs else next(said, "it has no run")

    @property
    def has_errored(self) -> bool:
        return not self.runs and any(run.outcome is Outcome.ERRORED for run in self.trials)


class Row(Struct, kw_only=True):
    id: str
    change: Change
    regressed: bool | None  # None when it got worse, and too few runs were made to tell
    differs: bool  # in score, or in what was called
    behaviour: list[str]
    baseline: Cell
    draft: Cell


class Behaviour(Struct):
    kind: Shift
    name: str  # the function, or the status
    cases: list[str]
    text: str


class Side(Struct, kw_only=True):
    """Over the cases that both sides measured, without reruns."""

    label: str
    revision: str | None = None
    score: float | None
    pass_k: list[float] | None
    runs: int
    cost: float | None  # of a run: the mean
    seconds: float | None  # of a run: the median


class Comparison(Struct, kw_only=True):
    verdict: Verdict
    direction: Direction | None
    summary: str = ""
    cases: int  # measured on both sides
    better: int
    worse: int
    regressed: int | None  # None when none is known to be, and a case that got worse may be
    regressed_cases: list[str]
    not_measured: int  # cases left out, on either side
    draft_left_out: int  # those of them that the baseline measured
    difference: float | None
    interval: tuple[float, float] | None
    p_value: float | None
    p_is_exact: bool = True
    margin: float
    baseline: Side
    draft: Side
    behaviour: list[Behaviour]
    notes: list[str] = []
    partial: Literal["budget", "stopped"] | None = None
    source: Literal["trials", "results"] = "results"
    id: str | None = None  # where it was stored
    agent: str | None = None
    drafts_cases: bool = False  # the cases were taken as the draft has them
    spent: float | None = None  # on all its runs, reruns included
    withheld: bool = False
    rows: list[Row]

    @property
    def got_worse(self) -> bool:
        return self.verdict == "worse" or bool(self.regressed)

    @property
    def could_not_run(self) -> bool:
        """Nothing was measured, or the draft could not be set up for some case."""
        return not self.cases or any(row.draft.has_errored for row in self.rows)


def without_content(whole: Comparison) -> Comparison:
    """Scores, paths and the kinds of checks stay. Answers, arguments and messages go."""

    def of_run(run: Run) -> Run:
        is_own = run.outcome is Outcome.NOT_MEASURED  # any other message may quote a case
        return replace(
            run,
            message=run.message and (run.message if is_own else _WITHHELD),
            calls=run.calls and [replace(call, arguments=None) for call in run.calls],
            checks=[CheckResult(one.check.partition(" ")[0], one.outcome) for one in run.checks],
            answer=None,
        )

    def of_cell(cell: Cell) -> Cell:
        trials, reruns = map(of_run, cell.trials), map(of_run, cell.reruns)
        return replace(cell, trials=list(trials), reruns=list(reruns))

    rows = [replace(r, baseline=of_cell(r.baseline), draft=of_cell(r.draft)) for r in whole.rows]
    return replace(whole, rows=rows, withheld=True)
