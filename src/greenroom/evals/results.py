"""What came of checks, of cases, and of a run of the suite."""

from enum import StrEnum
from typing import Literal, TypeAlias

from msgspec import Struct

Mode: TypeAlias = Literal["replay", "record", "live"]


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERRORED = "errored"  # it could not be run or judged, which says nothing of the agent
    STALE = "stale"  # its recording was made under other instructions, tools or model
    NOT_MEASURED = "not_measured"


class CheckResult(Struct, omit_defaults=True):
    check: str  # in a few words, as `calls stripe.refund`
    outcome: Outcome
    message: str | None = None  # unless it passed
    diff: tuple[str, ...] = ()  # expected against actual; each line starts with "  ", "- " or "+ "


class CaseResult(Struct, kw_only=True):
    """With several runs, the details are those of the first that did not pass."""

    id: str
    outcome: Outcome
    target: str | None = None  # the agent or flow
    file: str | None = None
    line: int | None = None
    message: str | None = None  # why it errored, is stale or is not measured; or how its job failed
    diff: tuple[str, ...] = ()  # of what made it stale
    needs_recording: bool = False  # it is stale, or its recording is missing or falls short
    fix: str | None = None  # a command
    checks: list[CheckResult] = []
    path: list[str] = []
    notes: list[str] = []  # such as the calls that differ from the recording
    differs: bool = False  # its replay went otherwise than the recorded job, as `notes` say
    runs: int = 0  # that passed or failed
    passes: int = 0
    pass_rate: float | None = None
    seconds: float = 0.0
    cost: float | None = 0.0  # what it cost to run now; None when a price is unknown
    recording: str | None = None  # the file that was written
    reached: list[str] = []  # the ids of the decision branches


class SuiteResult(Struct, kw_only=True):
    passed: int
    failed: int
    errored: int
    stale: int
    not_measured: int
    mode: Mode
    repeat: int
    pass_k: list[float] | None  # for k from 1, over the cases that were measured in every run
    seconds: float
    cost: float | None
    notes: list[str]
    cases: list[CaseResult]
