"""Runs one case once, in memory, and judges it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from greenroom.core.access import Person
from greenroom.core.codec import digest
from greenroom.core.job import Origin, Record, Status
from greenroom.core.limits import Limits
from greenroom.core.message import Json, Message
from greenroom.evals.cassettes.format import Cassette, Judged, Result, Setup
from greenroom.evals.cassettes.recording import value_in
from greenroom.evals.checks import Observed, judge
from greenroom.evals.misspellings import misspellings
from greenroom.evals.playback import Playback
from greenroom.evals.results import CaseResult, Outcome
from greenroom.evals.rubrics import Rubrics
from greenroom.evals.staged_tools import Code, Live, StagedTools
from greenroom.policy.decide import Decider
from greenroom.runtime.execution import Execution, World
from greenroom.runtime.harness.notes import refusals_in
from greenroom.runtime.job import advance
from greenroom.runtime.journal import Commit, Resumed, Start
from greenroom.runtime.ports import (
    Harnesses,
    ModelError,
    ModelReply,
    ModelRequest,
    Models,
    SetupError,
)
from greenroom.runtime.record import history_after, records_of
from greenroom.spec.case import Case
from greenroom.spec.catalog import Catalog
from greenroom.spec.json_schema import misfits
from greenroom.spec.program import Program
from greenroom.traces.messages import messages_of

TESTER = Person("test", None)  # the same on every machine, as a policy may read it
_SECONDS_A_CHECK = 60
_KEY_REFUSED = (401, 403)


@dataclass(frozen=True)
class Stage:
    """All that a case's run can reach. A replay's has no `models` and no `live`."""

    program: Program
    plugin: str
    catalog: Catalog
    decider: Decider  # of the plugin's own test policy
    code: Code
    limits: Limits
    now: Callable[[], int]
    models: Models | None = None
    live: Live | None = None
    judging: Catalog | None = None  # for the checks, where it is not `catalog`
    harnesses: Harnesses | None = None


@dataclass
class Ran:
    result: CaseResult
    records: list[Record] = field(default_factory=list)  # one for each turn
    executions: list[Execution] = field(default_factory=list)
    heard: dict[str, str] = field(default_factory=dict)
    sent: dict[int, Setup] = field(default_factory=dict)  # by a harness, for each recorded setup
    attempted: set[str] = field(default_factory=set)
    unused: list[Result] = field(default_factory=list)
    verdicts: list[Judged] = field(default_factory=list)


class _Unwritten:
    """A test's steps need not outlive it."""

    def __init__(self, decider: Decider) -> None:
        self._decider = decider

    async def commit(self, commit: Commit) -> None:
        pass

    async def policy(self) -> tuple[int, Decider]:
        return 0, self._decider


class _Watched:
    """A provider's failure says nothing of the agent, even where a flow handles it."""

    def __init__(self, models: Models, playback: Playback) -> None:
        self._models, self._playback = models, playback
        self.cost: float | None = 0.0
        self.fault: str | None = None  # of a harness's last call, which it may yet get over

    async def reply(self, request: ModelRequest) -> ModelReply:
        if self._playback.unmeasured or self._playback.lacks:  # more would be paid for in vain
            raise ModelError("the run was given up")
        try:
            reply = await self._models.reply(request)
        except OutOfBudgetError as error:
            self._playback.unmeasured = str(error)
            raise
        except ModelError as error:
            self._playback.lacks = str(error)
            raise
        self.fault = reply.fault.said if reply.fault else None
        if reply.fault and reply.fault.status in _KEY_REFUSED:
            self._playback.lacks = self.fault
        if request.agent.script is None:
            self.cost = None if reply.cost is None or self.cost is None else self.cost + reply.cost
        return reply


class OutOfBudgetError(ModelError):
    pass


def inputs_of(case: Case, target: str, program: Program) -> list[Json]:
    """Raises `SetupError` for one that does not fit."""
    spec, is_flow = program.runnable(target), target in program.flows
    if is_flow and (case.history or len(case.turns) > 1):
        raise SetupError("a flow has no conversation; give it one `input`, and no `history`")
    inputs = []
    for given in case.turns or [{} if case.input is None else case.input]:
        value = value_in(given) if is_flow or misfits(given, spec.input, "") else given
        if unfit := misfits(value, spec.input, "input"):
            raise SetupError(f"the case's input does not fit: {'; '.join(unfit)}")
        inputs.append(value)
    return inputs


async def run_case(
    stage: Stage, case: Case, target: str, cassette: Cassette | None, *, is_fresh: bool = False
) -> Ran:
    """`is_fresh` is for a cassette that has no digests yet; `Ran` then has them."""
    playback = Playback(cassette, case, stage.catalog)
    watched = _Watched(stage.models, playback) if stage.models else None
    tools = StagedTools(playback, stage.code, stage.live, is_trial=watched is not None)
    ports = (watched or playback, tools, stage.limits, stage.now, playback, stage.harnesses)
    world = World(stage.program, stage.catalog, *ports)
    ran = Ran(CaseResult(id=case.id, outcome=Outcome.PASSED, target=target), heard=playback.heard)
    agent = stage.program.agents.get(target)
    model = agent.model if agent and not agent.harness else None
    rubrics = Rubrics(playback, watched, model, is_fresh=is_fresh)
    started = stage.now()
    try:
        for slip in misspellings(case, stage.catalog):
            if slip.is_sure:
                raise SetupError(slip.message)
            playback.notes.append(slip.message)
        await _converse(stage, world, playback, case, ran)
        playback.notes += refusals_in(ran.records)
        if watched and watched.fault and ran.records[-1].job.status is Status.FAILED:
            playback.lacks = playback.lacks or watched.fault
        if not (watched or stage.live or is_fresh or playback.overrun or playback.lacks):
            playback.name_the_unused()
        if not (playback.lacks or playback.unmeasured):
            observed = Observed(
                records=ran.records,
                catalog=stage.judging or stage.catalog,
                is_timed=watched is not None,
                python=lambda name, job: stage.code("check", name, job, _SECONDS_A_CHECK),
                rubric=rubrics.verdict,
            )
            ran.result.checks = await judge(case, observed)
    except SetupError as error:
        playback.lacks = str(error)
    ran.verdicts, ran.unused = rubrics.verdicts, playback.unused_results
    ran.attempted, ran.sent = playback.attempted, playback.sent
    result = ran.result
    result.path = [name for record in ran.records for name in record.job.path]
    result.notes = list(dict.fromkeys(playback.notes))
    result.seconds = (stage.now() - started) / 1e9
    result.cost = watched.cost if watched else 0.0
    _conclude(result, playback)
    return ran


async def _converse(stage: Stage, world: World, playback: Playback, case: Case, ran: Ran) -> None:
    target, program = ran.result.target or "", stage.program
    history: Sequence[Message] = history_from(case.history, stage.catalog)
    prefix, origin = ("trial", Origin.TRIAL) if stage.models else ("replay", Origin.REPLAY)
    for playback.turn, given in enumerate(inputs_of(case, target, program), 1):
        start = Start(
            job=f"{prefix}-{digest([case.id, playback.turn])[:16]}",
            kind="flow" if target in program.flows else "agent",
            name=target,
            given=given,
            plugin=stage.plugin,
            revision=program.revision,
            starter=TESTER,
            started_at=stage.now(),
            origin=origin,
            history=tuple(history),
        )
        resumed = Resumed(start, [], {}, ran.records[:])
        execution = Execution(world, _Unwritten(stage.decider), resumed, (0, stage.decider))
        standing = await advance(execution)
        ran.executions.append(execution)
        ran.records.append(next(records_of(start, execution.entries.values(), standing)))
        if standing.status is not Status.COMPLETED:
            return
        history = history_after(ran.records) if case.turns else ()


def history_from(written: list[Json], catalog: Catalog) -> list[Message]:
    """Each result names its function too, so that what the history has read counts."""
    asked: dict[str | None, str] = {}
    named = []
    for message in (one for one in messages_of(written) if one.role != "system"):
        calls = tuple(replace(call, name=catalog.name_of(call.name)) for call in message.calls)
        asked.update((call.id, call.name) for call in calls)
        name = asked.get(message.call_id, message.name) if message.role == "tool" else message.name
        named.append(replace(message, calls=calls, name=name))
    return named


def _conclude(result: CaseResult, playback: Playback) -> None:
    outcomes = {check.outcome for check in result.checks}
    if playback.lacks:
        result.outcome, result.message = Outcome.ERRORED, playback.lacks
    elif playback.unmeasured:
        result.outcome, result.message = Outcome.NOT_MEASURED, playback.unmeasured
    elif playback.overrun or Outcome.FAILED in outcomes:
        result.outcome, result.message = Outcome.FAILED, playback.overrun
    elif Outcome.ERRORED in outcomes:
        result.outcome = Outcome.ERRORED
    elif Outcome.PASSED not in outcomes:
        result.outcome, result.message = Outcome.NOT_MEASURED, "none of its checks was measured"
    if result.outcome is Outcome.PASSED and Outcome.NOT_MEASURED in outcomes:
        result.notes.append("It passed on its other checks.")
    result.runs = int(result.outcome in (Outcome.PASSED, Outcome.FAILED))
    result.needs_recording = bool(playback.falls_short or playback.stale)
    result.differs = playback.has_drifted
    result.passes = int(result.outcome is Outcome.PASSED)
    if playback.stale and not playback.lacks:
        result.outcome = Outcome.STALE
        result.message = "; ".join(playback.stale.what)
        result.diff = tuple(playback.stale.diff)
