"""Runs a table of checks on a flow."""

from collections.abc import Mapping

from greenroom.authoring.build import checks as table
from greenroom.authoring.build.functions import Functions
from greenroom.authoring.build.inference import Inference
from greenroom.authoring.build.literals import masked
from greenroom.authoring.build.naming import offer
from greenroom.authoring.build.reach import uses_of
from greenroom.authoring.build.report import NOT_MEASURED, CheckResult, Outcome, QualityReport
from greenroom.authoring.build.subject import Check, Subject
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import NotFoundError
from greenroom.spec.flow_limits import FlowLimits
from greenroom.spec.program import Program


class Builder:
    """What it works out for one flow serves the next."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.functions = Functions(program)
        self._inference = Inference(program, self.functions)
        self._subjects: dict[str, Subject] = {}

    def subject(self, flow: str) -> Subject:
        if flow not in self.program.flows:
            fix = offer(flow, self.program.flows, "there are") or f"write it as flows/{flow}.yaml"
            raise NotFoundError.of("no-flow", f"there is no flow {flow!r}", fix)
        made = Subject(flow, self.program, self.functions, self._inference)
        return self._subjects.setdefault(flow, made)

    def build(self, flow: str, checks: Mapping[str, Check] | None = None) -> QualityReport:
        subject, unset = self.subject(flow), FlowLimits()
        results, not_set = [], []
        for name, check in (table.CHECKS if checks is None else checks).items():
            if check.limit and getattr(subject.limits, check.limit) == getattr(unset, check.limit):
                not_set.append(check.limit)
            else:
                results.append(_result(name, check, subject))
        errors = (one for result in results for one in result.findings if one.severity == "error")
        codes = list(dict.fromkeys(one.code for one in errors))
        return QualityReport(
            flow=flow,
            file=self.program.lines[flow].file,
            outcome="failed" if codes else "passed",
            failure_codes=codes,
            checks=results,
            limits_not_set=not_set,
            uses=uses_of(subject.reached, subject.calls, self.program, self.functions),
        )


def build_flow(
    program: Program, flow: str, checks: Mapping[str, Check] | None = None
) -> QualityReport:
    return Builder(program).build(flow, checks)


def _result(name: str, check: Check, subject: Subject) -> CheckResult:
    verdicts = list(check.run(subject))
    secrets = {one.value for some in subject.secrets.values() for one in some}
    said = dict.fromkeys(one for verdict in verdicts for one in verdict)
    found = [masked(one, secrets) for one in sorted(said, key=_position)]
    findings = [one for one in found if one.code != NOT_MEASURED]
    unmeasured = [one for one in found if one.code == NOT_MEASURED]
    outcome: Outcome = "not_measured" if unmeasured else "passed"
    outcome = "failed" if any(one.severity == "error" for one in findings) else outcome
    checked = sum(all(one.code != NOT_MEASURED for one in verdict) for verdict in verdicts)
    return CheckResult(name, check.title, outcome, checked, findings, unmeasured)


def _position(found: Diagnostic) -> tuple[str, int]:
    return (found.place.file, found.place.line or 0) if found.place else ("", 0)
