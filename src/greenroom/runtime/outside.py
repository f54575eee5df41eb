"""A job whose calls come from outside: from an MCP client, or from a decorated function.

The caller cannot be unwound and run again, so a call that is put to a person waits in place.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Self

from greenroom.core.approval import Answer, Approval
from greenroom.core.codec import digest
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.function import NO_SUCH_FUNCTION
from greenroom.core.message import Json
from greenroom.core.names import matches
from greenroom.policy.bounds import is_always_refused
from greenroom.runtime.doing import Interrupted, Outcome, Stopped, Waiting
from greenroom.runtime.execution import Execution
from greenroom.runtime.gate import Request, pass_gate
from greenroom.runtime.journal import Commit
from greenroom.runtime.place import Place
from greenroom.runtime.ports import Own, SetupError, ToolResult
from greenroom.spec.agent import Hooks
from greenroom.spec.approval import seconds_in
from greenroom.spec.listed import Listed

_SECONDS_A_CALL = 60
_SECONDS_TO_FINISH = 10
_SECONDS_TO_RETRY = 15 * 60
_LONGEST_NAME = 100
_LEFT = "its caller gave up on it"


class NotDecidedError(Exception):
    """The gate cannot decide or cannot record. The text is for the caller."""


class _AbandonedError(Exception):
    def __init__(self, *, has_begun: bool) -> None:
        self.has_begun = has_begun


@dataclass
class Incoming:
    function: str
    args: Json
    own: Own | None = None  # the caller runs it itself; otherwise a source of the plugin does
    problem: str | None = None  # why it cannot be called at all
    call_id: str | None = None
    on_asking: Callable[[Approval], None] | None = None


@dataclass(eq=False)
class _Flight:
    key: str
    incoming: Incoming
    task: "asyncio.Task[Outcome]" = field(init=False)
    left: asyncio.Event = field(default_factory=asyncio.Event)
    asked: Approval | None = None
    callers: int = 0


class OutsideCalls:
    """Use it as `async with`, on the job's loop. Any number of calls may be under way."""

    def __init__(self, place: Place, patterns: list[str] | None, key: str = "call") -> None:
        """`patterns` name the functions of the plugin's sources that it has; None is all of them.
        Its steps are `key` and a number, in the order that the calls come."""
        self.place, self._execution, self._key = place, place.execution, key
        catalog = self._execution.world.catalog
        named = {"*"} if patterns is None else {catalog.name_of(one) for one in patterns}
        loose = [pattern for pattern in named if "*" in pattern]
        self._functions = {
            name: listed
            for name, listed in catalog.listed.items()
            if name in named or any(matches(pattern, name) for pattern in loose)
        }
        self._count = 0
        self._flights: set[_Flight] = set()
        self.awaiting_retry: dict[str, _Flight] = {}  # calls that were put to a person, by digest
        self._breaks = asyncio.Event()
        self.breakage: BaseException | None = None
        self._is_closed = False

    async def __aenter__(self) -> Self:
        self._execution.waits_in_place += 1
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            await self.close()
        finally:
            self._execution.waits_in_place -= 1

    async def close(self) -> None:
        """A source's call that is under way gets a while to finish, so that its result is kept."""
        self._is_closed = True
        self._breaks.set()
        for flight in self._flights:
            if flight.incoming.own:
                flight.left.set()
        for _ in range(2):
            if flights := list(self._flights):
                await asyncio.wait([one.task for one in flights], timeout=_SECONDS_TO_FINISH)
            for flight in flights:
                flight.left.set()

    async def settled(self) -> None:
        """Waits until no call is under way."""
        while self._flights:
            await asyncio.wait([one.task for one in self._flights])

    async def broken(self) -> BaseException:
        """Waits until the job cannot go on, and returns what its runner must raise: `Stopped`,
        `JobFailedError`, the store's error, or `Waiting` in a test that gives no answer."""
        await self._breaks.wait()
        return self.breakage or Stopped()

    @property
    def why_it_broke(self) -> str:
        return _said(self.breakage or Stopped())

    @property
    def is_busy(self) -> bool:
        return bool(self._flights)

    @property
    def is_waiting(self) -> bool:
        """For a person."""
        entries = self._execution.entries
        steps = (entries.get(flight.key) for flight in self._flights)
        return any(entry and entry.state == "waiting" for entry in steps)

    @property
    def functions(self) -> list[str]:
        return list(self._functions)

    async def read_policy(self) -> None:
        """For `offered`. A call is always decided under the present one."""
        execution = self._execution
        async with execution.admitting:
            execution.version, execution.decider = await execution.journal.policy()

    def offered(self) -> list[Listed]:
        """A function that is always refused is not offered."""
        execution, caller = self._execution, self.place.caller
        function_of, now = execution.world.catalog.function, execution.world.now()
        return [
            listed
            for name, listed in self._functions.items()
            if not is_always_refused(execution.decider, function_of(name), caller, now)
        ]

    async def call(self, incoming: Incoming) -> Outcome:
        """Raises `NotDecidedError`. Cancelling it cancels the tool, and the outcome is unknown.

        A source's call that was put to a person outlives its caller, who has most likely timed out:
        the same call then gets that one's outcome, and is not asked about or run a second time.
        """
        if self._is_closed or self.breakage:
            raise NotDecidedError(self.why_it_broke)
        is_retry = self.awaiting_retry and not incoming.own and not incoming.problem
        flight = self.awaiting_retry.get(_digest(incoming)) if is_retry else None
        if flight is None:
            flight = self._begin(incoming)
        elif flight.asked and incoming.on_asking and not flight.task.done():
            incoming.on_asking(flight.asked)
        flight.callers += 1
        try:
            await asyncio.wait([flight.task])
        except asyncio.CancelledError:
            if flight.callers == 1 and (incoming.own or not flight.asked):
                flight.left.set()
            raise
        finally:
            flight.callers -= 1
        self._forget(flight)
        return flight.task.result()

    def _forget(self, flight: _Flight) -> None:
        if flight.asked and self.awaiting_retry.get(same := _digest(flight.incoming)) is flight:
            del self.awaiting_retry[same]

    def key_for(self, incoming: Incoming) -> str:
        """Of a new call's step."""
        self._count += 1
        return self.place.key_of(f"{self._key}{self._count}")

    def _begin(self, incoming: Incoming) -> _Flight:
        flight = _Flight(self.key_for(incoming), incoming)
        request = self._request(flight)
        flight.task = asyncio.create_task(self._carry_out(request, flight))
        flight.task.add_done_callback(lambda task: task.cancelled() or task.exception())
        self._flights.add(flight)
        return flight

    def _request(self, flight: _Flight) -> Request:
        world, key, incoming = self._execution.world, flight.key, flight.incoming
        name = world.catalog.name_of(incoming.function)
        request = Request(key, name, incoming.args, None, incoming.call_id, incoming.problem)
        if own := incoming.own:
            run = partial(world.tools.own, key, name, run=own)
        elif listed := self._functions.get(name):
            timeout = world.catalog.spec_of(name).timeout
            seconds = seconds_in(timeout) if timeout else _SECONDS_A_CALL
            run = partial(world.tools.call, key, listed.source, name, seconds=seconds)
            request.schema = listed.inputs().schema
        else:
            hint = did_you_mean(name, (one.name for one in self.offered()))
            problem = f"there is no function {incoming.function[:_LONGEST_NAME]!r}"
            request.problem = f"{problem}; {hint}" if hint else problem
            # A step's name is shown to those without `content`, so it is never a model's own text.
            request.function = name if name in world.catalog.declared else NO_SUCH_FUNCTION
            return request
        request.tool = partial(_unless_left, flight.left, run)
        return request

    async def _carry_out(self, request: Request, flight: _Flight) -> Outcome:
        try:
            return await self._outcome(request, flight)
        except SetupError as error:
            raise NotDecidedError(str(error)) from None
        except (Exception, Interrupted) as error:
            if not self._is_closed:
                self.breakage = self.breakage or error
                self._breaks.set()
            raise NotDecidedError(_said(error)) from error
        finally:
            self._flights.discard(flight)
            if flight.asked and not flight.callers:  # much later, the same call is a new one
                asyncio.get_running_loop().call_later(_SECONDS_TO_RETRY, self._forget, flight)

    async def _outcome(self, request: Request, flight: _Flight) -> Outcome:
        execution = self._execution
        while True:
            try:
                return await pass_gate(self.place, request)
            except Waiting:
                if execution.answers is None or execution.world.people:
                    raise
                await self._wait_for_a_person(flight)
            except _AbandonedError as error:
                outcome = Outcome(None, f"the call did not run: {_LEFT}", "failed")
                if error.has_begun:
                    said = f"it may or may not have taken effect: {_LEFT}"
                    outcome = Outcome(None, said, "unknown")
                await execution.write(
                    Commit([execution.ended(execution.entries[request.key], outcome)])
                )
                return outcome

    async def _wait_for_a_person(self, flight: _Flight) -> None:
        execution, key, incoming = self._execution, flight.key, flight.incoming
        assert execution.answers is not None
        asking = execution.entries[f"{key}:approval{execution.entries[key].asked}"]
        approval = flight.asked = execution.approvals[asking.step.approval or ""]
        if not incoming.own:
            flight.left.clear()
            self.awaiting_retry[_digest(incoming)] = flight
        if incoming.on_asking:
            incoming.on_asking(approval)
        wait = partial(execution.answers.answer, approval.id)
        answering = asyncio.ensure_future(execution.unless_stopped(wait))
        if not await _ends_before(answering, self._breaks):
            raise Stopped
        answered = execution.approvals[approval.id] = answering.result()
        if answered.status is Answer.WITHDRAWN:
            raise Stopped


def outside_calls(execution: Execution) -> OutsideCalls:
    """Of a job that is nothing but such calls. Without an agent's file it has every function."""
    start, world = execution.start, execution.world
    agent, catalog = world.program.agents.get(start.name), world.catalog
    if agent:
        own = (agent.owner, agent.approval, agent.hooks)
        place = Place(execution, start.job, start.name, None, *own, ())
        return OutsideCalls(place, agent.tool_patterns)
    place = Place(execution, start.job, start.name, None, None, None, Hooks(), ())
    can_run = [n for n, one in catalog.listed.items() if not catalog.sources[one.source].listing]
    return OutsideCalls(place, can_run)


async def _unless_left(left: asyncio.Event, run: Own, args: dict[str, Json]) -> ToolResult:
    if left.is_set():
        raise _AbandonedError(has_begun=False)
    running = asyncio.ensure_future(run(args))
    if not await _ends_before(running, left):
        raise _AbandonedError(has_begun=True)
    return running.result()


async def _ends_before(work: "asyncio.Future[Json]", event: asyncio.Event) -> bool:
    """Otherwise it is cancelled."""
    waiting = asyncio.ensure_future(event.wait())
    try:
        await asyncio.wait([work, waiting], return_when=asyncio.FIRST_COMPLETED)
        return work.done()
    finally:
        waiting.cancel()
        work.cancel()


def _digest(incoming: Incoming) -> str:
    return digest([incoming.function, incoming.args])


def _said(error: BaseException) -> str:
    if isinstance(error, Waiting):
        return "the call waits for a person, and nobody answers in this run"
    if isinstance(error, Stopped):
        return "its job has ended, or was cancelled"
    return f"the gate cannot decide or record it: {error}"
