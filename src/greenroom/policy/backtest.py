"""Decides finished jobs again under another policy. No model and no tool is called."""

from collections import Counter
from collections.abc import Callable, Iterable
from enum import StrEnum

from msgspec import Struct

from greenroom.core.decision import Action, Decision
from greenroom.core.job import Status, Step
from greenroom.policy.call import NoArgumentsError, ToolCall
from greenroom.policy.decide import Decider
from greenroom.policy.past import Conversation, PastJob
from greenroom.policy.state import JobState
from greenroom.spec.catalog import Catalog

_ALLOWED = Decision(Action.ALLOW, None)


class Why(StrEnum):
    """Why a job is left out."""

    NO_ARGUMENTS = "no_arguments"
    NOT_REPRODUCED = "not_reproduced"
    UNFINISHED = "unfinished"


class Changed(Struct, gc=False):
    """A job's first changed decision. What came after it might not have happened."""

    job: str
    call: int  # among the job's tool calls, from 0
    function: str
    was: Action
    now: Action
    rule: str | None  # that decides it now; None for the default of the function's class
    was_rule: str | None
    step: int  # among all the job's steps, from 0
    agent: str | None
    error: str | None  # of the condition, when that caused the decision
    money: float | None = None  # None where map.yaml names no field of this function


class Backtest:
    def __init__(
        self,
        candidate: Decider,
        baseline: Decider | None,
        recorded_under: Callable[[int], Decider | None],
        money_of: Callable[[Step, ToolCall], float | None],
        may_differ: Callable[[str], bool],
        now: int,
    ) -> None:
        """`baseline` decides the calls that have no recorded decision; None allows them all."""
        self._candidate, self._baseline, self._recorded_under = candidate, baseline, recorded_under
        self._money_of, self._now = money_of, now
        self._may_differ = may_differ
        self.untimed_left_out = 0
        self.self_checked = 0
        self.left_out: Counter[Why] = Counter()
        self.examples: dict[Why, str] = {}
        self.changed: list[Changed] = []

    def add(
        self, conversations: Iterable[list[PastJob]], catalog: Catalog, plugin: str, since: int
    ) -> None:
        for turns in conversations:
            conversation = Conversation(catalog, plugin)
            for past in turns:
                at = past.job.started_at or past.job.ended_at or since
                self._add(past, conversation, at >= since)

    def _add(self, past: PastJob, conversation: Conversation, is_counted: bool) -> None:
        job, state = past.job, conversation.state
        why = Why.UNFINISHED if job.status in (Status.RUNNING, Status.WAITING) else None
        first: Changed | None = None
        is_recorded = False
        for number, (index, step, call) in enumerate(conversation.calls(past)):
            if why or not is_counted or (job.starter and not (step.gated or step.ungated)):
                continue
            at = step.started_at or job.started_at or self._now
            try:
                if step.gated:
                    is_recorded = True
                    why = self._self_check(step, call, state, at)
                if first is None and (step.gated or self._may_differ(step.name)):
                    was = self._before(step, call, state, at)
                    now = self._candidate.decide(call, state, at)
                    if was.decision is not now.decision:
                        first = self._change(past, number, index, call, was, now)
            except NoArgumentsError:
                why = Why.NO_ARGUMENTS
        if not is_counted:
            return
        self.self_checked += is_recorded and why is not Why.NO_ARGUMENTS
        if why:
            self.left_out[why] += 1
            self.examples.setdefault(why, job.id)
            self.untimed_left_out += job.started_at is None and job.ended_at is None
        elif first:
            self.changed.append(first)

    def _before(self, step: Step, call: ToolCall, state: JobState, at: int) -> Decision:
        if step.gated:
            return Decision(step.gated.decision, step.gated.rule)
        return self._baseline.decide(call, state, at) if self._baseline else _ALLOWED

    def _self_check(self, step: Step, call: ToolCall, state: JobState, at: int) -> Why | None:
        """The policy that a call was decided under must decide it so again."""
        assert step.gated is not None
        decider = self._recorded_under(step.gated.policy)
        again = decider and decider.decide(call, state, at).decision
        return None if again is step.gated.decision else Why.NOT_REPRODUCED

    def _change(
        self, past: PastJob, number: int, index: int, call: ToolCall, was: Decision, now: Decision
    ) -> Changed:
        job, step = past.job, past.job.steps[index]
        cause = now.errors[-1] if now.by_error else None
        return Changed(
            job.id,
            number,
            call.function.name,
            was.decision,
            now.decision,
            now.rule,
            was.rule,
            index,
            job.agent,
            f"{cause.rule}: {cause.message}" if cause else None,
            self._money_of(step, call),
        )

    @property
    def self_check(self) -> float | None:
        """The share of the jobs with recorded decisions that were decided alike again."""
        if not self.self_checked:
            return None
        return 1 - self.left_out[Why.NOT_REPRODUCED] / self.self_checked
