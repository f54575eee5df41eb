"""Each flow builds."""

from msgspec import Struct

from greenroom.core.figures import count
from greenroom.reports.release.checks.base import (
    Check,
    Figures,
    Judgement,
    Line,
    Outcome,
    Remark,
    each_once,
)
from greenroom.reports.release.thresholds import Count, Thresholds


class FlowRow(Struct, kw_only=True):
    flow: str
    checked: Count  # how many things the build could judge
    errors: list[Remark]
    warnings: list[Remark]
    not_measured: list[Remark]


class Build(Check, kw_only=True, tag="build"):
    title = "Build"
    hint = "`greenroom flow build` shows each in full"

    rows: list[FlowRow] = []

    def is_required(self, asked: Thresholds) -> bool:
        return bool(self.rows)

    def judge(self, asked: Thresholds) -> Judgement:
        each_once(row.flow for row in self.rows)
        if not self.rows:
            return Judgement("not_measured", "the plugin has no flow", {})
        built = sum(not row.errors for row in self.rows)
        unknown = [
            (one.place or row.flow, one.message) for row in self.rows for one in row.not_measured
        ]
        said = f"{built:,} of {count(len(self.rows), 'flow')} built"
        said += f"; {count(len(unknown), 'thing')} could not be checked" if unknown else ""
        figures: Figures = {"flows": len(self.rows), "built": built}
        if built < len(self.rows):
            return Judgement("failed", said, figures, unknown)
        # As at the install gate: a schema that leaves something open is not the flow's fault.
        outcome: Outcome = "not_measured" if unknown else "passed"
        return Judgement(outcome, said, figures, unknown, is_excused=True)

    def lines(self) -> list[Line]:
        found = []
        for row in self.rows:
            found += [Line("failed", one.place or row.flow, one.message) for one in row.errors]
            found += [Line("warning", one.place or row.flow, one.message) for one in row.warnings]
            if not row.errors:
                found.append(Line("passed", row.flow, f"{count(row.checked, 'thing')} checked"))
        return found
