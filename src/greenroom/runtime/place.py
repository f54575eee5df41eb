"""Where in a tree of jobs a step happens."""

from dataclasses import dataclass

from greenroom.core.job import Step, StepKind
from greenroom.policy.call import Caller
from greenroom.runtime.execution import Execution
from greenroom.runtime.journal import Entry, State
from greenroom.spec.agent import SCRIPTED, Hooks
from greenroom.spec.approval import ApprovalSpec


@dataclass
class Usage:
    tokens: int = 0
    cost: float = 0.0
    lacks_tokens: str | None = None  # a model that did not count them
    lacks_price: str | None = None


@dataclass
class Place:
    """One job of the tree."""

    execution: Execution
    job_id: str
    name: str  # of its agent or flow
    key: str | None  # of its step in its parent
    owner: str | None
    approval: ApprovalSpec | None
    hooks: Hooks
    usages: tuple[Usage, ...]  # its own, then those of the jobs above it

    def key_of(self, own: str) -> str:
        return own if self.key is None else f"{self.key}/{own}"

    def new_entry(
        self, key: str, kind: StepKind, name: str, state: State, inside: str | None = None
    ) -> Entry:
        step = Step(kind, name, agent=self.name)
        return self.execution.new_entry(key, step, state, inside or self.key)

    def count(self, step: Step) -> None:
        """A model's step that was answered."""
        for usage in self.usages:
            usage.tokens += (step.input_tokens or 0) + (step.output_tokens or 0)
            usage.cost += step.cost or 0
            if step.name != SCRIPTED:
                usage.lacks_tokens = step.name if step.input_tokens is None else usage.lacks_tokens
                usage.lacks_price = step.name if step.cost is None else usage.lacks_price

    @property
    def caller(self) -> Caller:
        start = self.execution.start
        who = start.starter
        return Caller(self.name, start.plugin, who.name, who.role or "", who.teams)
