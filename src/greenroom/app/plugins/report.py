"""What the gate found of a revision, and the record of an install."""

from typing import Literal, TypeAlias

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from greenroom.core.diagnostic import Place
from greenroom.store.installs import install_bodies

CheckName: TypeAlias = Literal[
    "files", "sources", "build", "cases", "quality_coverage", "path_coverage", "comparison"
]
CheckOutcome: TypeAlias = Literal["passed", "failed", "errored", "not_measured"]
TITLES: dict[CheckName, str] = {
    "files": "Files",
    "sources": "Sources",
    "build": "Build",
    "cases": "Cases",
    "quality_coverage": "Quality coverage",
    "path_coverage": "Policy-path coverage",
    "comparison": "Comparison",
}


class Finding(Struct):
    message: str
    place: Place | None = None
    detail: str | None = None  # content: it may quote a case, and is never stored


class GateCheck(Struct):
    name: CheckName
    outcome: CheckOutcome
    summary: str
    stops: bool = False
    fix: str | None = None
    findings: list[Finding] = []
    figures: dict[str, float | None] = {}
    comparison: str | None = None  # the id of a stored one

    @property
    def title(self) -> str:
        return TITLES[self.name]


class GateReport(Struct):
    stops: bool
    checks: list[GateCheck]
    notes: list[str] = []

    def without_content(self) -> "GateReport":
        checks = [
            replace(check, findings=[replace(one, detail=None) for one in check.findings])
            for check in self.checks
        ]
        return replace(self, checks=checks)


class Install(Struct, kw_only=True):
    number: int
    kind: Literal["install", "rollback"]
    revision: str
    at: str
    by: str
    back_to: int | None  # the install that a rollback from this one restores
    restores: int | None = None  # of a rollback: the install whose gate it passed
    reason: str | None = None
    overridden: list[CheckName] = []  # the checks that would have stopped it
    change: str | None = None  # the change request that approved it
    gate: GateReport | None = None  # a rollback has none


def installs_of(connection: Connection) -> list[Install]:
    """Newest first."""
    return [msgspec.json.decode(body, type=Install) for body in install_bodies(connection)]
