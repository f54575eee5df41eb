"""Policy-path coverage, from each decision branch."""

from msgspec import Struct

from greenroom.core.figures import count
from greenroom.reports.release.checks.base import Check, Judgement, Line, each_once, minimum
from greenroom.reports.release.thresholds import Count, Thresholds


class BranchRow(Struct, kw_only=True):
    id: str
    words: str
    place: str
    reached: bool


class Paths(Check, kw_only=True, tag="path_coverage"):
    title = "Policy-path coverage"
    hint = "write a case that takes each missed branch; a stale case reaches none"

    cases: Count = 0  # that it rests on
    rows: list[BranchRow] = []

    def is_required(self, asked: Thresholds) -> bool:
        return asked.path_coverage is not None

    def judge(self, asked: Thresholds) -> Judgement:
        each_once(row.id for row in self.rows)
        if not self.rows:
            return Judgement("not_measured", "the plugin has no decision branches", {})
        if not self.cases:
            return Judgement("not_measured", "no case could be replayed", {})
        reached, total = sum(row.reached for row in self.rows), len(self.rows)
        holds, said = minimum(reached / total, asked.path_coverage)
        basis = f"{reached:,} of {count(total, 'branch', 'branches')}"
        return Judgement(
            "passed" if holds else "failed",
            f"{said}: {basis}, by {count(self.cases, 'case')}",
            {"share": reached / total, "reached": reached, "total": total},
        )

    def lines(self) -> list[Line]:
        return [
            Line("passed", row.place, f"reached: {row.words}")
            if row.reached
            else Line("listed", row.place, f"not reached: {row.words}")
            for row in self.rows
        ]
