"""The backtest of a draft policy. Its rows count jobs, and name none."""

from typing import Literal

from msgspec import Struct

from greenroom.core.decision import Action
from greenroom.core.figures import count, percent
from greenroom.reports.release.checks.base import Check, Figures, Judgement, Line, each_once
from greenroom.reports.release.thresholds import Count, Thresholds

_WHY = {
    "no_arguments": "a rule needs arguments that the trace lacks",
    "not_reproduced": "the recorded decisions did not come out the same again",
    "unfinished": "not finished",
}


class ChangeRow(Struct, kw_only=True):
    """The jobs with the same first changed decision."""

    function: str
    was: Action
    now: Action
    rule: str | None  # None for the default of the function's class
    jobs: Count


class Backtested(Check, kw_only=True, tag="backtest"):
    title = "Backtest"
    hint = "`greenroom policy backtest --policy FILE` lists the jobs"

    stored_as: str | None = None
    against: Literal["policy", "ungated"] = "policy"
    since: str | None = None
    unchanged: Count = 0  # jobs
    left_out: dict[Literal["no_arguments", "not_reproduced", "unfinished"], Count] = {}
    rows: list[ChangeRow] = []

    def is_required(self, asked: Thresholds) -> bool:
        return (asked.max_changed, asked.max_loosened, asked.max_left_out) != (None, None, None)

    def judge(self, asked: Thresholds) -> Judgement:
        each_once((row.function, row.was, row.now, row.rule) for row in self.rows)
        changed, left = sum(row.jobs for row in self.rows), sum(self.left_out.values())
        loosened = sum(row.jobs for row in self.rows if row.now.rank < row.was.rank)
        jobs = changed + self.unchanged
        left_out = [(count(number, "job"), _WHY[why]) for why, number in self.left_out.items()]
        if not jobs:
            return Judgement("not_measured", "no job could be decided again", {}, left_out)
        said = f"{changed:,} of {count(jobs, 'job')} changed ({percent(changed / jobs)})"
        said += f", {loosened:,} of them loosened" + (f"; {left:,} left out" if left else "")
        limits = [
            (changed / jobs, asked.max_changed, 100, "% changed"),
            (loosened, asked.max_loosened, 1, " loosened"),
            (left / (jobs + left), asked.max_left_out, 100, "% left out"),
        ]
        held = {
            f"{most * scale:g}{unit}": value <= most + 1e-11
            for value, most, scale, unit in limits
            if most is not None
        }
        if over := [limit for limit, holds in held.items() if not holds]:
            said += f"; over the maximum of {' and '.join(over)}"
        else:
            said += f"; within {' and '.join(held)}" if held else "; no maximum is set"
        figures: Figures = {
            "jobs": jobs,
            "left_out": left,
            "changed": changed,
            "loosened": loosened,
        }
        return Judgement("failed" if over else "passed", said, figures, left_out)

    def lines(self) -> list[Line]:
        return [
            Line(
                "warning" if row.now.rank < row.was.rank else "listed",
                row.function,
                f"{row.was} → {row.now} in {count(row.jobs, 'job')}, "
                f"by {row.rule or 'the default of its class'}",
            )
            for row in self.rows
        ]
