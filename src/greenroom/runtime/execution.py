"""One run of a job, from its journal until it ends or must wait. Its child jobs share it."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from msgspec.structs import replace

from greenroom.core.codec import digest
from greenroom.core.job import Status, Step
from greenroom.core.limits import Limits, setting
from greenroom.policy.decide import Decider
from greenroom.policy.past import Conversation, PastJob
from greenroom.policy.state import JobState
from greenroom.runtime.doing import JobFailedError, Outcome, Stopped
from greenroom.runtime.flow.interpreter import Turn
from greenroom.runtime.journal import Commit, Entry, Journal, Resumed, State
from greenroom.runtime.ports import Answers, Harnesses, Models, People, Tools
from greenroom.runtime.record import Standing, records_of
from greenroom.runtime.shadow import with_fate
from greenroom.spec.catalog import Catalog
from greenroom.spec.program import Program

T = TypeVar("T")


@dataclass(frozen=True)
class World:
    """A revision whose sources are listed, and all that its jobs can reach."""

    program: Program
    catalog: Catalog
    models: Models
    tools: Tools
    limits: Limits
    now: Callable[[], int]
    people: People | None = None  # in a test, where nobody is asked and no pause takes time
    harnesses: Harnesses | None = None


class Execution:
    def __init__(
        self,
        world: World,
        journal: Journal,
        resumed: Resumed,
        policy: tuple[int, Decider],
        answers: Answers | None = None,
    ):
        self.world, self.journal, self.answers = world, journal, answers
        self.waits_in_place = 0  # how many of its callers cannot be unwound and run again
        self.start, self.approvals = resumed.start, resumed.approvals
        self.entries: dict[str, Entry] = {}
        self.in_doubt: set[str] = set()  # digests of the calls whose outcome stayed unknown
        self.loop_rules: set[tuple[str, str]] = set()  # each agent's, that acted
        self._within: dict[str, list[str]] = {}
        self._remember(resumed.entries)
        self.version, self.decider = policy
        self.admitting = asyncio.Lock()  # calls are decided one at a time, in the order they come
        self.wake_at: int | None = None
        self.turns: set[tuple[str, Turn]] = set()  # each way that a flow's decision went
        self._earlier, self._carried = resumed.earlier, resumed.carried
        self._places = max((entry.place for entry in resumed.entries), default=-1) + 1
        self._abortable: set[asyncio.Future[Any]] = set()
        self._is_stopped = False
        is_new = not (resumed.entries or resumed.earlier or self.start.history or self._carried)
        self.state = JobState() if is_new else self.state_without(None)
        self.state.origins.note("user", self.start.given)

    def state_without(self, key: str | None) -> JobState:
        """From the records, as a backtest has it; for a step that is decided again, without it."""
        catalog = self.world.catalog
        conversation = Conversation(catalog, self.start.plugin)
        if self._carried:
            conversation.state = self._carried.carried_on()
        entries = (entry for entry in self.entries.values() if entry.key != key)
        own = next(records_of(self.start, entries, Standing(Status.RUNNING)))
        for record in (*self._earlier, own):
            for _ in conversation.calls(PastJob(record.job, record.content)):
                pass
        for message in self.start.history:  # the earlier jobs may have been erased
            conversation.state.hear(message, is_nested=False)
            if message.role == "tool" and message.name:
                conversation.state.recall(catalog.function(message.name), message.text)
        return conversation.state

    def new_entry(self, key: str, step: Step, state: State, inside: str | None) -> Entry:
        if self._places >= self.world.limits.steps:
            most = self.world.limits.steps
            raise JobFailedError(f"it has {most:,} steps; {setting('steps')} raises that limit")
        self._places += 1
        step = replace(step, started_at=step.started_at or self.world.now())
        return Entry(key=key, place=self._places - 1, step=step, state=state, inside=inside)

    def ended(self, entry: Entry, outcome: Outcome) -> Entry:
        return replace(
            entry,
            state="done",
            step=replace(entry.step, ended_at=self.world.now(), failed=outcome.failure is not None),
            output=outcome.value,
            error=outcome.error,
            failure=outcome.failure,
            may_retry=outcome.may_retry,
        )

    async def write(self, commit: Commit) -> Entry:
        """Returns the first of its entries."""
        if commit.begins and self._is_stopped:
            raise Stopped
        if people := self.world.people:
            if asked := commit.opens:
                self.approvals[asked.id] = people.answer(commit.entries[-1].key, asked)
            commit = replace(commit, opens=None, uses=None)
        commit = with_fate(commit)
        await self.journal.commit(commit)
        self._remember(commit.entries)
        if commit.opens:
            self.approvals[commit.opens.id] = commit.opens
        return commit.entries[0]

    def _remember(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            child = "" if entry.key in self.entries else entry.key.rpartition("/")[0]
            while child:
                self._within.setdefault(child, []).append(entry.key)
                child = child.rpartition("/")[0]
            self.entries[entry.key] = entry
            if entry.failure == "unknown":
                self.in_doubt.add(digest([entry.step.name, entry.input]))

    def entries_within(self, child: str) -> list[Entry]:
        return [self.entries[key] for key in self._within.get(child, ())]

    def make_way(self) -> None:
        """An answer has come while another branch runs. Nothing more begins, so that the job is
        soon taken up anew, with that answer."""
        self._is_stopped = self._is_stopped or not self.waits_in_place

    def stop(self) -> None:
        """Nothing more begins. A tool that is under way finishes, so that its result is kept."""
        self._is_stopped = True
        for future in self._abortable:
            future.cancel()

    async def unless_stopped(self, work: Callable[[], Awaitable[T]]) -> T:
        """For what can be dropped half-way."""
        if self._is_stopped:
            raise Stopped
        future = asyncio.ensure_future(work())
        self._abortable.add(future)
        try:
            return await future
        except asyncio.CancelledError:
            if self._is_stopped:
                raise Stopped from None
            raise
        finally:
            self._abortable.discard(future)
