"""What a build found: the quality report, which a package holds as quality.json."""

from typing import Literal, TypeAlias

from msgspec import Struct, field

from greenroom.core.diagnostic import Diagnostic
from greenroom.core.function import FunctionClass

SCHEMA = "greenroom.quality.v1"
BUILD_ERROR = "build:error"  # the files do not load, so no check could run
NOT_MEASURED = "not-measured"  # the code of what a check could not judge
Outcome: TypeAlias = Literal["passed", "failed", "not_measured"]


class CheckResult(Struct):
    name: str
    title: str
    outcome: Outcome  # passed only if nothing was left unmeasured
    checked: int  # how many things it could judge
    findings: list[Diagnostic] = []  # errors, each with a failure code; and warnings
    not_measured: list[Diagnostic] = []


class Operation(Struct):
    function: str
    function_class: FunctionClass
    guessed: bool
    callers: list[str]  # flows and agents
    request: str | None = None  # as in `GET /pets/{id}`


class Host(Struct, frozen=True):
    host: str | None  # None when a variable holds it, or nothing names it
    variable: str | None
    through: str  # a source, or an agent with a harness


class Credential(Struct, frozen=True):
    variable: str  # its name, never its value
    used_as: str
    through: str


class Uses(Struct):
    """Of the flow, and of every flow and agent that it can start."""

    flows: list[str] = []
    agents: list[str] = []
    operations: list[Operation] = []
    hosts: list[Host] = []
    credentials: list[Credential] = []


class QualityReport(Struct, kw_only=True):
    schema: str = SCHEMA
    flow: str
    file: str | None = None  # None when the plugin's files do not load
    outcome: Literal["passed", "failed"]
    failure_codes: list[str] = []  # in the order of the checks
    checks: list[CheckResult] = []
    limits_not_set: list[str] = []  # the checks that plugin.yaml does not ask for
    errors: list[Diagnostic] = []  # with `build:error`: why the files do not load
    uses: Uses = field(default_factory=Uses)

    @property
    def passed(self) -> bool:
        return self.outcome == "passed"

    @property
    def failures(self) -> list[Diagnostic]:
        found = (one for check in self.checks for one in check.findings)
        return [*self.errors, *(one for one in found if one.severity == "error")]

    @property
    def warnings(self) -> list[Diagnostic]:
        found = (one for check in self.checks for one in check.findings)
        return [one for one in found if one.severity == "warning"]

    @property
    def not_measured(self) -> list[Diagnostic]:
        return [one for check in self.checks for one in check.not_measured]


def unbuilt(flow: str, errors: list[Diagnostic]) -> QualityReport:
    return QualityReport(flow=flow, outcome="failed", failure_codes=[BUILD_ERROR], errors=errors)
