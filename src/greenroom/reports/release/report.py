"""`greenroom.release.v1`. It holds names, counts and outcomes, and nothing that a job said."""

from typing import Literal, TypeAlias

from msgspec import Struct

from greenroom.core.sealed import Sealed
from greenroom.reports.release.checks.backtest import Backtested
from greenroom.reports.release.checks.base import Outcome
from greenroom.reports.release.checks.build import Build
from greenroom.reports.release.checks.cases import Tests
from greenroom.reports.release.checks.comparison import Compared
from greenroom.reports.release.checks.files import Files
from greenroom.reports.release.checks.lint import Lint
from greenroom.reports.release.checks.paths import Paths
from greenroom.reports.release.checks.quality import Quality
from greenroom.reports.release.checks.scorecard import Scored
from greenroom.reports.release.thresholds import Thresholds

SCHEMA = "greenroom.release.v1"
AnyCheck: TypeAlias = (
    Files | Build | Tests | Quality | Paths | Lint | Compared | Backtested | Scored
)


class PolicyNamed(Struct, kw_only=True):
    version: int | None  # None without a store
    digest: str  # of the present policy
    draft_file: str | None = None
    draft_digest: str | None = None


class Subject(Struct, kw_only=True):
    """What the report is tied to."""

    plugin: str
    revision: str
    policy: PolicyNamed
    audit_head: str | None  # NUMBER:HASH; None without a store
    jobs_from: Literal["store", "files", "profile"] | None


class Unmeasured(Struct, frozen=True):
    check: str
    what: str | None  # None: the whole check
    why: str


class ReleaseReport(Sealed, kw_only=True):
    # From the checks' rows, and the thresholds:
    verdict: Literal["passed", "blocked"] = "blocked"
    summary: str = ""
    totals: dict[Outcome, int] = {}
    blocked_by: list[str] = []
    not_measured: list[Unmeasured] = []
    # What was found:
    subject: Subject
    thresholds: Thresholds
    notes: list[str] = []
    checks: list[AnyCheck]
