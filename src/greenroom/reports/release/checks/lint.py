"""The policy's lint."""

from msgspec import Struct

from greenroom.core.figures import count
from greenroom.reports.release.checks.base import Check, Judgement, Line
from greenroom.reports.release.thresholds import Count, Thresholds


class WarningRow(Struct, kw_only=True):
    rule: str
    code: str
    message: str


class Lint(Check, kw_only=True, tag="lint"):
    title = "Policy lint"
    hint = "`greenroom policy lint` gives a fix for each"

    policy: str = ""  # which one, in words
    rules: Count = 0
    functions: Count = 0
    rows: list[WarningRow] = []

    def is_required(self, asked: Thresholds) -> bool:
        return asked.max_lint_warnings is not None

    def judge(self, asked: Thresholds) -> Judgement:
        most, warnings = asked.max_lint_warnings, len(self.rows)
        if self.rules and not self.functions and not warnings:
            return Judgement("not_measured", "no function is known to check the rules against", {})
        holds = most is None or warnings <= most
        said = f"{count(warnings, 'warning')} on {count(self.rules, 'rule')} of {self.policy}"
        said += ", with no maximum set" if most is None else f"; the maximum is {most:,}"
        return Judgement("passed" if holds else "failed", said, {"warnings": warnings})

    def lines(self) -> list[Line]:
        return [Line("warning", row.rule, f"{row.code}: {row.message}") for row in self.rows]
