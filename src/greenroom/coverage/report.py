"""The result of measuring coverage: what `coverage --json` prints and every page shows.

Shares run from 0 to 1, and what was not measured is None. A gain is the rise of the score.
Counts of `jobs` are in the report's unit.
"""

from typing import Literal, TypeAlias

from msgspec import Struct, field

from greenroom.core.diagnostic import Diagnostic
from greenroom.coverage.traffic import Unit
from greenroom.spec.map import Risk

ModeStatus: TypeAlias = Literal["covered", "no_checks", "untested"]


class Part(Struct):
    """`value` is `covered` ÷ `total`; `weight` is after rescaling, and 0 with no value."""

    value: float | None
    weight: float
    covered: float
    total: float


class Parts(Struct):
    risk: Part  # of jobs × risk weight
    traffic: Part  # of jobs
    failure: Part  # of failure modes
    behavioral: Part  # of capabilities


class Example(Struct):
    """A real job that stands for a gap."""

    request: str | None  # shortened; None without content
    path: list[str]  # in order, with repeats
    agent: str | None = None


class UntestedPath(Struct):
    tools: list[str]  # sorted
    jobs: int
    example: str  # a job's id
    capability: str
    gain: float
    money: float | None
    example_is_good: bool  # False: keeping it asks what should have happened
    sample: Example | None = None  # None from a profile, and past the busiest 1,000
    command: str = ""  # closes the gap


class TestedPath(Struct):
    __test__ = False

    tools: list[str]
    jobs: int
    capability: str
    cases: list[str]


class FailureMode(Struct):
    capability: str
    type: str
    jobs: int
    status: ModeStatus
    heuristic: bool
    example: str
    cases: list[str]  # kept from one of its jobs
    gain: float
    example_is_good: bool = True
    evidence: str | None = None  # of the example
    sample: Example | None = None
    command: str = ""  # empty once covered


class Priority(Struct):
    """One of the gaps that are most worth closing in a capability."""

    kind: Literal["path", "failure"]
    tools: list[str]  # of a path
    type: str | None  # of a failure mode
    jobs: int
    gain: float
    example: str
    command: str = ""
    example_is_good: bool = True


class MoneySource(Struct):
    tool: str
    field: str


class Capability(Struct):
    name: str
    jobs: int
    risk: Risk
    coverage: float
    untested_money: float | None
    untested_risk: float  # jobs × weight × (1 − coverage)
    basis: Literal["money", "jobs"]  # what `coverage` is a share of
    money: float | None  # all that flowed
    money_field: MoneySource | None
    inferred: bool  # not in map.yaml
    tested_jobs: int
    paths: int
    tested_paths: int
    priorities: list[Priority]


class WeakCase(Struct):
    id: str
    reason: str
    fix: str
    place: str | None = None


class FunctionRow(Struct):
    name: str
    function_class: str = field(name="class")
    changes: bool
    guessed: bool
    jobs: int


class MoneySuggestion(Struct):
    """A field that looks like money. It counts only once map.yaml names it."""

    capability: str
    tool: str
    field: str
    command: str = ""


class Snapshot(Struct):
    """The headline as it stood at one time."""

    at: str  # RFC 3339
    score: float | None
    jobs: int
    cases: int
    risk: float | None
    traffic: float | None
    failure: float | None
    behavioral: float | None


class Report(Struct):
    jobs: int
    unit: Unit
    score: float | None
    verified: float | None
    parts: Parts
    untested_paths: list[UntestedPath]  # busiest first
    capabilities: list[Capability]  # most untested risk first
    failure_modes: list[FailureMode]  # open ones first, then busiest
    tested_paths: list[TestedPath]  # busiest first
    weak_cases: list[WeakCase]
    functions: list[FunctionRow]  # every one on a path, busiest first
    money_suggestions: list[MoneySuggestion]
    traces: int  # before the turns of a conversation were joined
    untimed: int  # jobs with no time, which are in every window
    without_content: int
    cases: int
    cases_without_checks: list[str]
    warnings: list[Diagnostic]
    agent: str | None = None  # the filters
    since: str | None = None
    from_profile: bool = False
    lags: bool = False  # the newest jobs are still being counted
    verified_cases: int | None = None  # how many cases `verified` rests on
