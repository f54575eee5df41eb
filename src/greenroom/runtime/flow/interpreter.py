"""The order in which a flow's steps run, and the value that each gives."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

from greenroom.cel.values import kind_of
from greenroom.core.message import Json
from greenroom.runtime.doing import Doing, JobFailedError, together
from greenroom.runtime.flow.deeds import Deed, Deeds, has_failed
from greenroom.runtime.flow.frame import RESULT, Frame, Returned, StepError
from greenroom.runtime.flow.work import MOST_ITEMS, Work
from greenroom.spec.approval import seconds_in
from greenroom.spec.flow.fields import Condition
from greenroom.spec.flow.scopes import lasting_ids
from greenroom.spec.flow.steps import (
    ApprovalStep,
    FailStep,
    Flow,
    ForEachStep,
    GroupStep,
    IfStep,
    LoopStep,
    ParallelStep,
    QuestionStep,
    ReturnStep,
    Step,
    SwitchStep,
    ValueStep,
    WaitStep,
)

Point: TypeAlias = Literal["if", "case", "while", "until", "approval", "question", "on_error"]


class Turn(NamedTuple):
    """One way that a decision went. Edits elsewhere in the flow do not change it."""

    step: str  # its id; for a case, that of the case's first step
    point: Point
    taken: bool  # the condition held, a person said yes or answered, or the handler ran


Noting: TypeAlias = Callable[[Turn], None]


class Interpreter:
    def __init__(self, flow: Flow, doing: Doing, noting: Noting | None) -> None:
        self._flow = flow
        self._doing = doing
        self._noting = noting
        self._work = Work()
        self._deeds = Deeds(doing, self._work, flow.approval)

    async def run(self, given: Json) -> Json:
        frame = Frame({"input": given, "steps": dict.fromkeys(lasting_ids(self._flow.steps))})
        try:
            return await self._body(self._flow, RESULT, frame)
        except Returned as returned:
            return returned.answer
        except StepError as error:
            raise JobFailedError(str(error)) from None

    def _decide(self, step_id: str, point: Point, taken: bool) -> bool:
        """Every decision passes through here."""
        if self._noting:
            self._noting(Turn(step_id, point, taken))
        return taken

    def _test(self, step: Step, point: Point, condition: Condition, frame: Frame, key: str) -> bool:
        return self._decide(step.id, point, self._work.holds(condition, key, frame))

    async def _body(self, owner: Flow | GroupStep | ForEachStep, key: str, frame: Frame) -> Json:
        last = await self._sequence(owner.steps, frame)
        if owner.result:
            return self._work.evaluate(owner.result.fill, key, frame)
        return None if "result" in owner.model_fields_set else last

    async def _sequence(self, steps: list[Step], frame: Frame) -> Json:
        value = None
        for step in steps:
            value = frame.values[step.id] = await self._step(step, frame)
        return value

    async def _step(self, step: Step, frame: Frame) -> Json:
        key = frame.key(step.id)
        await self._work.begin(key)
        # A condition that cannot be evaluated is not this step's to handle.
        holds = not step.condition or self._test(step, "if", step.condition, frame, key)
        if not holds and not isinstance(step, IfStep):
            return None
        try:
            value = await self._perform(step, holds, key, frame)
        except StepError as error:
            if step.on_error is None or (step.error_kinds and error.kind not in step.error_kinds):
                raise
            self._work.check(key)
            self._decide(step.id, "on_error", True)
            return await self._sequence(step.on_error, frame.having({"error": error.variable}))
        if step.on_error is not None:
            self._decide(step.id, "on_error", False)
        return value

    async def _perform(self, step: Step, holds: bool, key: str, frame: Frame) -> Json:
        match step:
            case ValueStep():
                return self._work.evaluate(step.value.fill, key, frame)
            case WaitStep():
                return await self._doing.pause(key, seconds_in(step.wait))
            case FailStep():
                raise StepError(key, "failed", self._work.evaluate(step.fail.text, key, frame))
            case ReturnStep():
                raise Returned(self._work.evaluate(step.answer.fill, key, frame))
            case GroupStep():
                return await self._body(step, key, frame)
            case IfStep():
                return await self._sequence(step.then if holds else step.otherwise or [], frame)
            case SwitchStep():
                return await self._switch(step, key, frame)
            case ParallelStep():
                return await self._parallel(step, frame)
            case ForEachStep():
                return await self._for_each(step, key, frame)
            case LoopStep():
                return await self._loop(step, key, frame)
            case _:
                return await self._deed(step, key, frame)

    async def _deed(self, step: Deed, key: str, frame: Frame) -> Json:
        outcome = await self._deeds.do(step, frame)
        if isinstance(step, ApprovalStep | QuestionStep):
            point: Point = "approval" if isinstance(step, ApprovalStep) else "question"
            self._decide(step.id, point, not has_failed(outcome))
        if has_failed(outcome):
            kind = outcome.failure or "failed"
            raise StepError(key, kind, outcome.error or kind, outcome.value)
        return outcome.value

    async def _switch(self, step: SwitchStep, key: str, frame: Frame) -> Json:
        for case in step.switch:
            if self._test(case.then[0], "case", case.condition, frame, key):
                return await self._sequence(case.then, frame)
        return await self._sequence(step.otherwise or [], frame)

    async def _parallel(self, step: ParallelStep, frame: Frame) -> Json:
        forks = [([branch], frame.forked()) for branch in step.parallel]
        try:
            await together([partial(self._sequence, *fork) for fork in forks])
        finally:  # a handler sees what the other branches gave
            for branch, fork in forks:
                frame.values.update({name: fork.values[name] for name in lasting_ids(branch)})
        return {branch.id: frame.values[branch.id] for branch in step.parallel}

    async def _for_each(self, step: ForEachStep, key: str, frame: Frame) -> Json:
        items = self._work.evaluate(step.for_each.fill, key, frame)
        if not isinstance(items, list):
            raise StepError(key, "expression", f"`for_each` needs a list, not {kind_of(items)}")
        if len(items) > MOST_ITEMS:
            message = f"`for_each` takes {MOST_ITEMS:,} items at most, not {len(items):,}"
            raise StepError(key, "expression", message)
        blank = dict.fromkeys(lasting_ids(step.steps))

        async def one(index: int) -> Json:
            own = {step.item: items[index], step.index: index, "steps": frame.values | blank}
            inside = frame.having(own, f"{step.id}[{index}].")
            return await self._body(step, f"{key}[{index}]", inside)

        if step.concurrency == 1:
            return [await one(index) for index in range(len(items))]
        return await together(
            [partial(one, index) for index in range(len(items))], step.concurrency
        )

    async def _loop(self, step: LoopStep, key: str, frame: Frame) -> Json:
        evaluate = self._work.evaluate
        carried = {name: evaluate(first.fill, key, frame) for name, first in step.loop.items()}
        blank = dict.fromkeys(lasting_ids(step.steps))
        for index in range(step.max_rounds + 1):
            at = f"{key}[{index}]"
            inside = frame.having({**carried, step.index: index}, f"{step.id}[{index}].")
            if step.while_ and not self._test(step, "while", step.while_, inside, at):
                return carried
            if index == step.max_rounds:
                break
            frame.values.update(blank)
            await self._sequence(step.steps, inside)
            carried |= {name: evaluate(new.fill, at, inside) for name, new in step.next.items()}
            if step.until and self._test(step, "until", step.until, inside.having(carried), at):
                return carried
        if step.at_max == "continue":
            return carried
        fix = "raise `max_rounds`, or add `at_max: continue`"
        message = f"the loop has not ended after {step.max_rounds:,} rounds; {fix}"
        raise StepError(key, "max_rounds", message, carried)
