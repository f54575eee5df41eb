"""Quality coverage, from each capability and failure mode."""

from collections.abc import Sequence
from math import fsum
from typing import Literal

from msgspec import Struct

from greenroom.core.figures import count, percent
from greenroom.coverage.agent_map import RISK_WEIGHTS
from greenroom.coverage.score import WEIGHTS
from greenroom.reports.coverage.wording import failure_label
from greenroom.reports.release.checks.base import (
    Check,
    Figures,
    Judgement,
    Line,
    each_once,
    minimum,
)
from greenroom.reports.release.thresholds import Count, Share, Thresholds


class Covered(Struct):
    share: Share  # of its money where that is known, else of its jobs
    jobs: Count


class CapabilityRow(Struct, kw_only=True):
    name: str
    risk: Literal["high", "medium", "low"]
    jobs: Count
    covered: Covered
    verified: Covered  # by the cases that passed in this check


class ModeRow(Struct, kw_only=True):
    capability: str
    type: str
    jobs: Count
    covered: bool
    verified: bool


class Quality(Check, kw_only=True, tag="quality_coverage"):
    title = "Quality coverage"
    hint = "`greenroom coverage` shows which jobs to keep"

    unit: Literal["conversation", "trace"] = "trace"
    unread_records: Count = 0  # of the trace files
    rows: list[CapabilityRow] = []
    failure_modes: list[ModeRow] = []

    def is_required(self, asked: Thresholds) -> bool:
        return (asked.quality_coverage, asked.verified_coverage) != (None, None)

    def judge(self, asked: Thresholds) -> Judgement:
        each_once(row.name for row in self.rows)
        each_once(((row.capability, row.type) for row in self.failure_modes), "failure_modes")
        jobs = sum(row.jobs for row in self.rows)
        if not jobs:
            return Judgement("not_measured", "there are no jobs to cover", {})
        modes = self.failure_modes
        parts = self._parts([row.covered for row in self.rows], [one.covered for one in modes])
        passing = self._parts([row.verified for row in self.rows], [one.verified for one in modes])
        holds, said = minimum(_score(parts), asked.quality_coverage)
        is_verified, verified = minimum(_score(passing), asked.verified_coverage)
        if asked.verified_coverage is None:
            verified = verified.partition(",")[0]
        figures: Figures = {"jobs": jobs, "score": round(_score(parts), 9)}
        figures["verified"] = round(_score(passing), 9)
        figures |= {name: round(parts[name], 9) if name in parts else None for name in WEIGHTS}
        unread = count(self.unread_records, "record")
        return Judgement(
            "passed" if holds and is_verified else "failed",
            f"{said}, over {count(jobs, self.unit)}; by the cases that passed, {verified}",
            figures,
            [(unread, "they could not be read from the traces")] if self.unread_records else [],
        )

    def _parts(self, covered: Sequence[Covered], modes: Sequence[bool]) -> dict[str, float]:
        stakes = [row.jobs * RISK_WEIGHTS[row.risk] for row in self.rows]
        at_risk = fsum(stake * one.share for stake, one in zip(stakes, covered, strict=True))
        parts = {
            "risk": at_risk / sum(stakes),
            "traffic": sum(one.jobs for one in covered) / sum(row.jobs for row in self.rows),
            "behavioral": sum(one.jobs > 0 for one in covered) / len(covered),
        }
        return parts | ({"failure": sum(modes) / len(modes)} if modes else {})

    def lines(self) -> list[Line]:
        capabilities = [
            Line(
                "listed",
                row.name,
                f"{percent(row.covered.share)} covered; {row.covered.jobs:,} of "
                f"{count(row.jobs, self.unit)} on a tested path; {row.risk} risk",
            )
            for row in self.rows
        ]
        return capabilities + [
            Line("listed", row.capability, f"{failure_label(row.type)} in {jobs}: untested")
            for row in self.failure_modes
            if not row.covered and (jobs := count(row.jobs, self.unit))
        ]


def _score(parts: dict[str, float]) -> float:
    weighted = fsum(WEIGHTS[name] * value for name, value in parts.items())
    return weighted / fsum(WEIGHTS[name] for name in parts)
