"""The steps that reach outside the flow: calls, commands, child jobs and people."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeAlias

from greenroom.core.message import Json
from greenroom.runtime.doing import Asking, Doing, Outcome
from greenroom.runtime.flow.frame import Frame
from greenroom.runtime.flow.work import Work
from greenroom.runtime.ports import Command
from greenroom.spec.approval import ApprovalSpec, seconds_in
from greenroom.spec.flow.fields import Retry
from greenroom.spec.flow.steps import (
    AgentStep,
    ApprovalStep,
    CommandStep,
    FlowStep,
    QuestionStep,
    ToolStep,
)
from greenroom.spec.templates import Template

Deed: TypeAlias = ToolStep | CommandStep | AgentStep | FlowStep | ApprovalStep | QuestionStep


class Deeds:
    def __init__(self, doing: Doing, work: Work, settings: ApprovalSpec | None) -> None:
        self._doing = doing
        self._work = work
        self._settings = settings or ApprovalSpec()

    async def do(self, step: Deed, frame: Frame) -> Outcome:
        doing, key = self._doing, frame.key(step.id)

        def filled(template: Template) -> Json:
            return self._work.evaluate(template.fill, key, frame)

        def text(template: Template) -> str:
            return self._work.evaluate(template.text, key, frame)

        attempt: Callable[[str], Awaitable[Outcome]]
        match step:
            case ApprovalStep():
                details = step.details and filled(step.details)
                return await doing.approval(key, self._asking(step, text(step.approval), details))
            case QuestionStep():
                details = step.details and filled(step.details)
                return await doing.question(key, self._asking(step, text(step.question), details))
            case ToolStep():
                args = filled(step.arguments) if step.arguments else {}
                attempt = partial(doing.call, function=step.tool, args=args, seconds=_limit(step))
            case CommandStep():
                stdin = text(step.stdin) if step.stdin else None
                command = Command([text(part) for part in step.command], stdin, tuple(step.env))
                attempt = partial(doing.command, command=command, seconds=_limit(step))
            case AgentStep():
                attempt = partial(
                    doing.child, kind="agent", name=step.agent, given=filled(step.given)
                )
            case FlowStep():
                attempt = partial(
                    doing.child, kind="flow", name=step.flow, given=filled(step.given)
                )
        return await self._with_retries(attempt, key, step.retry)

    async def _with_retries(
        self, attempt: Callable[[str], Awaitable[Outcome]], key: str, retry: Retry | None
    ) -> Outcome:
        outcome, number = await attempt(key), 1
        while retry and number < retry.attempts and has_failed(outcome) and outcome.may_retry:
            number += 1
            await self._doing.pause(f"{key}#{number}.backoff", retry.pause_before(number))
            outcome = await attempt(f"{key}#{number}")
        return outcome

    def _asking(self, step: ApprovalStep | QuestionStep, prompt: str, details: Json) -> Asking:
        settings = ApprovalSpec(
            deadline=step.deadline or self._settings.deadline,
            escalation=step.escalation or self._settings.escalation,
            confirm=step.confirm if isinstance(step, ApprovalStep) else None,
        )
        return Asking(
            prompt=prompt,
            details=details,
            settings=settings,
            deciders=tuple(step.deciders),
            not_starter=step.not_starter,
            schema=step.answer_schema if isinstance(step, QuestionStep) else None,
        )


def has_failed(outcome: Outcome) -> bool:
    return outcome.failure is not None or outcome.error is not None


def _limit(step: ToolStep | CommandStep) -> float | None:
    return seconds_in(step.timeout) if step.timeout else None
