"""Tests one case: replays it, records it, or runs it live several times."""

import asyncio
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from greenroom.app.context import Context
from greenroom.app.testing.stages import LiveToolsUse, Stages, UnlistedError
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import count
from greenroom.core.redaction import Redactor
from greenroom.evals.cassettes.format import Cassette, cassette_text, file_of, read_cassette
from greenroom.evals.cassettes.listings import listings_for
from greenroom.evals.cassettes.pinning import with_what_was_sent
from greenroom.evals.cassettes.recording import cassette_of
from greenroom.evals.cassettes.redacting import redacted
from greenroom.evals.cassettes.staleness import settle_on
from greenroom.evals.repeats import over_runs
from greenroom.evals.results import CaseResult, Mode, Outcome
from greenroom.evals.running import Ran, run_case
from greenroom.runtime.ports import SetupError
from greenroom.spec.agent import agent_name_for
from greenroom.spec.case import Case
from greenroom.spec.program import Program


@dataclass(frozen=True)
class Way:
    mode: Mode = "replay"
    tools: LiveToolsUse = "none"
    repeat: int = 1
    least_rate: float = 1.0
    allow_stale: bool = False
    only_stale: bool = False  # record only the cases that need it, and replay the others
    agent: str | None = None  # for the cases that name none
    strict: bool = False  # a replay that goes otherwise than the recorded job is stale


class Once(msgspec.Struct):
    """One run of a case, redacted where it was live."""

    result: CaseResult
    recording: str | None = None  # the text of its new cassette


class Tester:
    def __init__(
        self, context: Context, stages: Stages, way: Way, at_once: int, secrets: Sequence[str]
    ) -> None:
        self._folder, self._stages, self._way, self._secrets = context.folder, stages, way, secrets
        self._program = stages.program
        self._slots = asyncio.Semaphore(at_once)

    async def close(self) -> None:
        await self._stages.close()

    async def test(self, case: Case) -> CaseResult:
        unrun = CaseResult(id=case.id, outcome=Outcome.NOT_MEASURED, target=case.target)
        if not case.checks:
            return replace(unrun, message="it has no checks")
        try:
            cassette = self.cassette(case)
            unrun.target = target = target_of(self._program, case, cassette, self._way.agent)
            if case.input is None and not case.turns and target in self._program.agents:
                return replace(unrun, message="it has no input")
            runs = [self.once(case, target, cassette) for _ in range(self._way.repeat)]
            done = await asyncio.gather(*runs) if len(runs) > 1 else [await runs[0]]
            if self._way.mode == "record":
                return self._written(done[0], case, target)
        except (SetupError, GreenroomError) as error:
            is_recordings = isinstance(error, GreenroomError | UnlistedError)
            unrun.needs_recording = is_recordings and self._way.mode == "replay"
            return replace(unrun, outcome=Outcome.ERRORED, message=str(error))
        result = over_runs([one.result for one in done], self._way.least_rate)
        if result.outcome is Outcome.STALE and self._way.allow_stale and not result.passes:
            result.outcome = Outcome.FAILED if result.runs else Outcome.ERRORED
        return result

    async def once(self, case: Case, target: str, cassette: Cassette | None) -> Once:
        """All that needs a model, a tool or the plugin's Python. It writes nothing, so that a node
        can do it."""
        if self._way.only_stale and (sound := await self._if_sound(case, target, cassette)):
            return Once(sound)
        if self._way.mode == "record":
            made = await self._record(case, target, cassette)
        else:
            is_live = self._way.mode == "live"
            made = Once((await self.run(case, target, cassette, live_model=is_live)).result)
        if self._way.mode != "replay" or self._way.tools != "none":
            made.result = self._redacted(made.result, case)
        return made

    def _written(self, made: Once, case: Case, target: str) -> CaseResult:
        if made.recording is not None:
            made.result.recording = file_of(case.id, is_flow=target in self._program.flows)
            self._folder.write_text(made.result.recording, made.recording)
        return made.result

    def _redactor(self, case: Case) -> Redactor:
        """What the plugin's own files say is no one's secret, and its checks may name it."""
        own = msgspec.json.encode(case.model_dump(mode="json")).decode()
        return Redactor(self._secrets, public="\n".join([own, *self._program.files.values()]))

    def _redacted(self, result: CaseResult, case: Case) -> CaseResult:
        """A failure quotes what was said live, and reports are shared."""
        if result.outcome is Outcome.PASSED:
            return result
        clean = self._redactor(case).redact
        checks = [
            replace(one, message=clean(one.message), diff=tuple(map(clean, one.diff)))
            for one in result.checks
        ]
        return replace(result, checks=checks)

    async def run(
        self,
        case: Case,
        target: str,
        cassette: Cassette | None,
        *,
        live_model: bool,
        tools: LiveToolsUse | None = None,
        is_fresh: bool = False,
    ) -> Ran:
        """Once. Raises `SetupError` when the target's sources cannot be listed."""
        async with self._slots:
            use = tools or self._way.tools
            stage = await self._stages.stage(target, cassette, live_model=live_model, tools=use)
            ran = await run_case(stage, case, target, cassette, is_fresh=is_fresh)
        if self._way.strict and ran.result.differs and ran.result.outcome is Outcome.PASSED:
            ran.result.outcome, ran.result.needs_recording = Outcome.STALE, True
            ran.result.message = "the job goes otherwise"
        return ran

    async def _if_sound(
        self, case: Case, target: str, cassette: Cassette | None
    ) -> CaseResult | None:
        """Its replay, unless it needs recording."""
        with suppress(UnlistedError):
            result = (await self.run(case, target, cassette, live_model=False, tools="none")).result
            return None if result.needs_recording else over_runs([result], 1)
        return None

    async def settled(
        self, case: Case, target: str, cassette: Cassette
    ) -> tuple[Cassette, CaseResult]:
        """A new, redacted cassette with the digests of its own replay, and how that went."""
        ran = await self.run(case, target, cassette, live_model=False, tools="none", is_fresh=True)
        replies = [replace(reply, heard=ran.heard.get(reply.step)) for reply in cassette.replies]
        verdicts = ran.verdicts or cassette.verdicts
        # A call that was stopped keeps no result: should it ever get through, the case must fail.
        stopped = {id(one) for one in ran.unused if not one.ran and one.error is not None}
        results = [one for one in cassette.results if id(one) not in stopped]
        setups = [with_what_was_sent(one, ran.sent.get(n)) for n, one in enumerate(cassette.setups)]
        parts = {"replies": replies, "verdicts": verdicts, "results": results, "setups": setups}
        return replace(cassette, **parts), ran.result

    def cassette(self, case: Case) -> Cassette | None:
        for is_flow in [bool(case.flow)] if case.target else [False, True]:
            file = file_of(case.id, is_flow=is_flow)
            try:
                if (text := self._folder.read_text(file)) is not None:
                    return read_cassette(text, file)
            except GreenroomError:
                if self._way.mode != "record":  # it is about to be replaced
                    raise
        return None

    async def _record(self, case: Case, target: str, old: Cassette | None) -> Once:
        """Approvals come from the case alone; a question keeps its recorded answer."""
        old = old and replace(old, answers=[one for one in old.answers if one.said == "answer"])
        ran = await self.run(case, target, old, live_model=True)
        result = ran.result
        if result.outcome is Outcome.ERRORED or not result.checks:
            return Once(result)
        cassette = replace(cassette_of(ran.records), verdicts=ran.verdicts)
        for setup in cassette.setups:
            settle_on(setup, self._program.agents[setup.agent or target])
        for one in cassette.results:
            one.ran = one.ran and one.step not in ran.attempted
        failed = dict.fromkeys(one.function for one in cassette.results if one.ran and one.error)
        result.notes += [f"{name} failed, and is recorded so." for name in failed]
        faults = dict.fromkeys(reply.fault.said for reply in cassette.replies if reply.fault)
        result.notes += [f"A model call is recorded as it failed: {said}" for said in faults]
        catalog = ran.executions[0].world.catalog
        cassette.listings = listings_for(cassette, catalog, self._program, target)
        redactor = self._redactor(case)
        cassette, replayed = await self.settled(case, target, redacted(cassette, redactor))
        text = cassette_text(cassette)
        if replaced := redactor.report():
            result.notes.append(
                f"The recording has placeholders for {count(len(replaced), 'value')}."
            )
        if result.outcome is Outcome.PASSED and replayed.outcome not in (
            Outcome.PASSED,
            Outcome.NOT_MEASURED,
        ):
            note = "It passed live, but its recording does not: a check may need a redacted value."
            return Once(replace(replayed, notes=[*result.notes, note], cost=result.cost), text)
        return Once(over_runs([result], 1), text)


def target_of(
    program: Program, case: Case, cassette: Cassette | None, agent: str | None = None
) -> str:
    """`agent` is for a case that names none. Raises `SetupError`."""
    if case.target:
        known = program.flows if case.flow else program.agents
        for name in (case.target, agent_name_for(case.target)):
            if name in known:
                return name
        kind = "flow" if case.flow else "agent"
        other = case.target in program.flows or case.target in program.agents
        fix = f"write `{'agent' if case.flow else 'flow'}: {case.target}`" if other else None
        fix = fix or did_you_mean(case.target, known) or _writing(case, kind)
        raise SetupError(f"there is no {kind} {case.target!r}; {fix}")
    recorded = cassette.target if cassette and cassette.target in program.lines else None
    only = next(iter(program.agents or program.flows), None)
    is_only = len(program.agents or program.flows) == 1
    if target := agent or recorded or (only if is_only else None):
        return target
    if only is None:
        raise SetupError(f"the plugin has no agent to run it; {_writing(case, 'agent')}")
    raise SetupError("it names no agent, and there are several; add `agent:`, or give --agent")


def _writing(case: Case, kind: str) -> str:
    job = case.kept_from and case.kept_from.job
    if job and kind == "agent":
        file = f"agents/{agent_name_for(case.target or 'NAME')}.yaml"
        own = f"to run your own program, give {file} a `harness`"
        return f"`greenroom agent from-job {shlex.quote(job)}` writes one; {own}"
    return f"write it as {kind}s/{case.target or 'NAME'}.yaml"
