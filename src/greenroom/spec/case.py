"""evals/cases/**/*.yaml: golden tests and their checks."""

from typing import Any, TypeAlias

from pydantic import Field

from greenroom.spec.base import Authored


class Calls(Authored):
    """The function is called; with `times`, exactly that often without failing."""

    calls: str
    arguments: dict[str, Any] | None = Field(default=None, alias="with")
    times: int | None = Field(default=None, ge=1)


class CallsInOrder(Authored):
    calls_in_order: list[str]


class NeverCalls(Authored):
    never_calls: str


class NoOtherChanges(Authored):
    """No changing call succeeds beyond those that the case's checks expect."""

    no_other_changes: bool


class Contains(Authored):
    contains: str


Check: TypeAlias = Calls | CallsInOrder | NeverCalls | NoOtherChanges | Contains


class KeptFrom(Authored):
    """The job that a case was kept from."""

    job: str | None = None
    path: list[str] | None = None  # of the whole conversation
    turn: int | None = None  # from 1
    flags: list[str] = []  # its failure types, for when the job itself is no longer at hand
    failed_calls: list[str] = []  # changing functions on the path that never succeeded


class Case(Authored):
    id: str
    description: str | None = None
    agent: str | None = None
    flow: str | None = None
    history: list[dict[str, Any]] = []
    input: Any = None
    turns: list[Any] = []
    kept_from: KeptFrom | None = Field(default=None, alias="from")
    checks: list[Check] = []

    @property
    def target(self) -> str | None:
        """The agent or flow under test; None counts for every agent."""
        return self.agent or self.flow

    @property
    def expected_functions(self) -> frozenset[str]:
        """The functions of its `calls` and `calls_in_order` checks."""
        names: set[str] = set()
        for check in self.checks:
            if isinstance(check, Calls):
                names.add(check.calls)
            elif isinstance(check, CallsInOrder):
                names.update(check.calls_in_order)
        return frozenset(names)
