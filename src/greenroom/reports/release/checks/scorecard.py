"""A corpus's scorecard verifies, and holds."""

from msgspec import Struct

from greenroom.core.figures import count
from greenroom.reports.release.checks.base import Check, Figures, Judgement, Line, each_once
from greenroom.reports.release.thresholds import Thresholds


class FixtureRow(Struct, kw_only=True):
    name: str  # the fixture, and its variant
    advisory: bool
    mismatches: list[str]


class Scored(Check, kw_only=True, tag="scorecard"):
    title = "Corpus scorecard"
    hint = "`greenroom corpus scorecard` makes it anew"

    sha256: str | None = None
    run_id: str | None = None
    commit: str | None = None
    flaws: list[str] = []  # why it does not verify
    lacks_variants: bool = False  # some provider family has none of some class
    rows: list[FixtureRow] = []

    def is_required(self, asked: Thresholds) -> bool:
        return asked.scorecard

    def judge(self, asked: Thresholds) -> Judgement:
        each_once(row.name for row in self.rows)
        if self.flaws:
            return Judgement("failed", "it does not verify", {})
        if not self.rows:
            return Judgement("not_measured", "it has no rows", {})
        held = sum(not row.mismatches for row in self.rows)
        blocking = sum(bool(row.mismatches) and not row.advisory for row in self.rows)
        said = f"it verifies; {held:,} of {count(len(self.rows), 'row')} came out as declared"
        said += "; a provider family lacks a class of variant" if self.lacks_variants else ""
        figures: Figures = {"rows": len(self.rows), "passed": held, "blocking": blocking}
        return Judgement("failed" if blocking or self.lacks_variants else "passed", said, figures)

    def lines(self) -> list[Line]:
        return [Line("failed", "scorecard", flaw) for flaw in self.flaws] + [
            Line("warning" if row.advisory else "failed", row.name, ", ".join(row.mismatches))
            if row.mismatches
            else Line("passed", row.name, "as declared")
            for row in self.rows
        ]
