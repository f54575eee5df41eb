"""A job of the tree as it runs, and `advance`, which runs the whole tree as far as it can."""

import asyncio
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from greenroom.core.codec import digest
from greenroom.core.durations import SECOND
from greenroom.core.function import COMMAND_PREFIX
from greenroom.core.job import Origin, Status, StepKind
from greenroom.core.message import Json, Message
from greenroom.runtime.agent import run_agent
from greenroom.runtime.asking import ask
from greenroom.runtime.doing import Asking, JobFailedError, LoopRuleError, Outcome, Waiting
from greenroom.runtime.execution import Execution
from greenroom.runtime.flow import run_flow
from greenroom.runtime.gate import Request, pass_gate
from greenroom.runtime.harness.running import require_safe_tools, run_harness
from greenroom.runtime.journal import Commit, Kind
from greenroom.runtime.place import Place, Usage
from greenroom.runtime.ports import Command
from greenroom.runtime.record import Standing
from greenroom.runtime.talking import AgentJob
from greenroom.spec.agent import Agent, Hooks
from greenroom.spec.approval import seconds_in
from greenroom.spec.json_schema import misfits
from greenroom.spec.nulls import leaves_nulls_out, without_unfit_nulls

_SECONDS_A_CALL = 60
_LONGEST_SLEEP = 5 * SECOND  # a longer pause gives up the worker
_DEEPEST = 10


async def advance(execution: Execution) -> Standing:
    """Runs until the job ends or must wait. Raises `Stopped`, and `SetupError`."""
    start = execution.start
    if start.origin is not Origin.LIVE:
        require_safe_tools(execution.world.program, start.name)
    try:
        job = RunningJob(execution, start.job, start.name, None, ())
        answer = await job.run(start.given, start.history)
    except Waiting:
        return Standing(Status.WAITING)
    except JobFailedError as error:
        return Standing(Status.FAILED, None, str(error), execution.world.now())
    return Standing(Status.COMPLETED, answer, None, execution.world.now())


class RunningJob:
    """It is the `Doing` of a flow."""

    def __init__(
        self, execution: Execution, job_id: str, name: str, key: str | None, above: Sequence[Usage]
    ) -> None:
        self.job_id, self._execution = job_id, execution
        self._spec = spec = execution.world.program.runnable(name)
        hooks = spec.hooks if isinstance(spec, Agent) else Hooks()
        usages = (Usage(), *above)
        self.place = Place(execution, job_id, name, key, spec.owner, spec.approval, hooks, usages)

    async def run(self, given: Json, history: Sequence[Message] = ()) -> Json:
        spec = self._spec
        if isinstance(spec, Agent):
            try:
                if spec.harness:
                    return await run_harness(self.place, spec, spec.harness, given, history)
                return await run_agent(spec, given, history, AgentJob(self, spec))
            except LoopRuleError as error:
                self._execution.loop_rules.add((self.place.name, error.rule))
                raise
        turns, name = self._execution.turns, self.place.name
        answer = await run_flow(spec, given, self, lambda turn: turns.add((name, turn)))
        if unfit := misfits(answer, spec.output, "result"):
            raise JobFailedError(f"the result does not fit the output schema: {'; '.join(unfit)}")
        return answer

    def request_for(self, key: str, function: str, args: Json, seconds: float | None) -> Request:
        world = self._execution.world
        listed = world.catalog.listed.get(world.catalog.name_of(function))
        if listed is None:
            return Request(key, function, args, problem=f"there is no function {function!r}")
        limit = self._seconds(listed.name, seconds)
        tool = partial(world.tools.call, key, listed.source, listed.name, seconds=limit)
        return Request(key, listed.name, args, listed.inputs().schema, tool=tool)

    def _seconds(self, function: str, given: float | None) -> float:
        spec = self._execution.world.catalog.specs.get(function)
        return given or (seconds_in(spec.timeout) if spec and spec.timeout else _SECONDS_A_CALL)

    async def call(
        self, key: str, function: str, args: Json, *, seconds: float | None = None
    ) -> Outcome:
        request = self.request_for(self.place.key_of(key), function, args, seconds)
        if leaves_nulls_out(self._execution.world.catalog.function(request.function)):
            request.args = without_unfit_nulls(args, request.schema)
        return await pass_gate(self.place, request)

    async def command(self, key: str, command: Command, *, seconds: float | None = None) -> Outcome:
        key, function, args = self.place.key_of(key), COMMAND_PREFIX + command.program, command.args
        tools, limit = self._execution.world.tools, self._seconds(function, seconds)

        def decided(args: dict[str, Json]) -> Command:
            return Command(args["argv"], args.get("stdin"), command.env)

        request = Request(key, function, args, tool=lambda a: tools.command(key, decided(a), limit))
        return await pass_gate(self.place, request)

    async def child(self, key: str, kind: Kind, name: str, given: Json) -> Outcome:
        return await self.run_child(self.place.key_of(key), kind, name, given)

    async def run_child(
        self, key: str, kind: Kind, name: str, given: Json, inside: str | None = None
    ) -> Outcome:
        execution, place = self._execution, self.place
        entry = execution.entries.get(key)
        if entry is None:
            entry = place.new_entry(key, StepKind.CHILD, name, "open", inside)
            own_id = execution.start.origin.id_prefix + digest([execution.start.job, key])[:16]
            entry.step = replace(entry.step, child=own_id)
            entry.input, entry.is_flow = given, kind == "flow"
            await execution.write(Commit([entry], begins=True))
        if entry.state == "done":
            if inside:  # only an agent has a budget
                self.count_ended_child(key)
            return entry.outcome
        child = RunningJob(execution, entry.step.child or "", name, key, place.usages)
        if len(place.usages) >= _DEEPEST:
            outcome = Outcome(None, f"child jobs go at most {_DEEPEST} deep", "failed")
        elif unfit := misfits(entry.input, child._spec.input, "input"):
            outcome = Outcome(None, f"the input does not fit: {'; '.join(unfit)}", "invalid")
        else:
            try:
                outcome = Outcome(await child.run(entry.input))
            except JobFailedError as error:
                said = f"the {kind} {name} failed: {error}"
                outcome = Outcome(None, said, "failed", self._may_run_again(key))
        return (await execution.write(Commit([execution.ended(entry, outcome)]))).outcome

    def count_ended_child(self, key: str) -> None:
        """A resumed job does not run it again, and its usage still counts."""
        for inner in self._execution.entries_within(key):
            if inner.reply is not None and not inner.step.failed:
                self.place.count(inner.step)

    def _may_run_again(self, child: str) -> bool:
        """Not if it changed anything, nor to ask again after a no."""
        function_of, entries = (
            self._execution.world.catalog.function,
            self._execution.entries_within(child),
        )
        called = (function_of(one.step.name) for one in entries if one.tries)
        has_changed = any(function.changes or function.guessed for function in called)
        has_changed |= any(one.step.kind is StepKind.HARNESS for one in entries)  # it may have
        return not has_changed and all(one.failure not in ("denied", "refused") for one in entries)

    async def approval(self, key: str, asking: Asking) -> Outcome:
        return await ask(self.place, self.place.key_of(key), "step", key, asking)

    async def question(self, key: str, asking: Asking) -> Outcome:
        return await ask(self.place, self.place.key_of(key), "question", key, asking)

    async def pause(self, key: str, seconds: float) -> None:
        execution, key = self._execution, self.place.key_of(key)
        entry = execution.entries.get(key)
        if entry is None:
            entry = self.place.new_entry(key, StepKind.WAIT, "pause", "waiting")
            entry.wake_at = execution.world.now() + round(seconds * SECOND)
            await execution.write(Commit([entry], begins=True))
        if entry.state == "done" or entry.wake_at is None:
            return
        left = 0 if execution.world.people else entry.wake_at - execution.world.now()
        if left > _LONGEST_SLEEP:
            execution.wake_at = min(entry.wake_at, execution.wake_at or entry.wake_at)
            raise Waiting
        await execution.unless_stopped(partial(asyncio.sleep, max(0, left) / SECOND))
        await execution.write(Commit([execution.ended(entry, Outcome())]))
