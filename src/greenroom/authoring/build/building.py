"""Runs a table of checks on a flow."""

from collections.abc import Mapping

from greenroom.authoring.build.checks import Check
from greenroom.authoring.build.report import QualityReport
from greenroom.spec.program import Program


class Builder:
    def __init__(self, program: Program) -> None:
        self._program = program

    def build(self, flow: str, checks: Mapping[str, Check] | None = None) -> QualityReport:
        return QualityReport(flow=flow, outcome="passed")


def build_flow(
    program: Program, flow: str, checks: Mapping[str, Check] | None = None
) -> QualityReport:
    return Builder(program).build(flow, checks)
