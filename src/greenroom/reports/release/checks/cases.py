"""The cases pass in their replay."""

from collections import Counter
from typing import Literal, TypeAlias

from msgspec import Struct

from greenroom.reports.release.checks.base import Check, Judgement, Line, Outcome, each_once
from greenroom.reports.release.thresholds import Thresholds

Result: TypeAlias = Literal[
    "passed", "failed", "errored", "stale", "unrecorded", "not_measured", "unwritten", "elsewhere"
]
_WORDS: dict[Result, str] = {
    "passed": "passed",
    "failed": "failed",
    "errored": "errored",
    "stale": "stale",
    "unrecorded": "not recorded",
    "not_measured": "not judged",
    "unwritten": "unfinished",
    "elsewhere": "not run here",
}
_WHY: dict[Result, str] = {
    "stale": "its recording is stale",
    "unrecorded": "its recording is missing or falls short",
    "not_measured": "it ran, and could not be judged",
    "unwritten": "it has no checks, or no input",
    "elsewhere": "its agent does not run in this plugin",
}


class CaseRow(Struct, kw_only=True):
    id: str
    target: str | None
    place: str | None
    result: Result
    failed_checks: list[str] = []  # their kinds alone: the rest may quote a conversation
    passed_live: bool = False  # from the comparison's rows: in every run of this revision


class Tests(Check, kw_only=True, tag="tests"):
    __test__ = False
    title = "Tests"
    hint = "`greenroom test` shows each in full, and `greenroom test --record --stale` records"

    runs_here: bool = False  # the plugin has an agent or a flow
    rows: list[CaseRow] = []

    def is_required(self, asked: Thresholds) -> bool:
        return self.runs_here

    def judge(self, asked: Thresholds) -> Judgement:
        each_once(row.id for row in self.rows)
        kinds = Counter(row.result for row in self.rows)
        said = ", ".join(f"{kinds[kind]:,} {word}" for kind, word in _WORDS.items() if kinds[kind])
        due = [row for row in self.rows if row.result in ("stale", "unrecorded")]
        outcome: Outcome = "failed" if kinds["failed"] else "errored"
        if not kinds["failed"] and not kinds["errored"]:
            is_whole = kinds["passed"] and not due and not kinds["not_measured"]
            outcome = "passed" if is_whole else "not_measured"
        is_excused = asked.allow_stale or all(row.passed_live for row in due)
        if live := sum(row.passed_live for row in due):
            said += f"; {live:,} that could not be replayed passed in the live comparison"
        return Judgement(
            outcome,
            said or "there are no cases",
            {kind: kinds[kind] for kind in _WORDS},
            [(row.id, _WHY[row.result]) for row in self.rows if row.result in _WHY],
            is_excused=bool(due) and is_excused and not kinds["not_measured"],
        )

    def lines(self) -> list[Line]:
        return [_line(row) for row in self.rows]


def _line(row: CaseRow) -> Line:
    at = f" ({row.place})" if row.place else ""
    if row.result in ("passed", "failed", "errored"):
        checks = f": {', '.join(row.failed_checks)}" if row.failed_checks else ""
        return Line(row.result, row.id, f"{row.result}{checks}{at}")
    return Line("not_measured", row.id, _WHY[row.result] + at)
