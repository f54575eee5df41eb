"""Runs one case once on each side, as a trial, and judges both alike."""

import asyncio
import os
from collections.abc import Mapping
from copy import copy
from dataclasses import replace

import msgspec

from greenroom.app.comparing.cases import Pairing, Shared, Version
from greenroom.app.testing.secrets import secrets_in
from greenroom.app.testing.stages import Budgeted, LiveToolsUse, Stages
from greenroom.core.errors import GreenroomError
from greenroom.core.function import Function
from greenroom.core.message import Json
from greenroom.core.redaction import Redactor
from greenroom.evals.cassettes.format import Cassette, as_text
from greenroom.evals.cassettes.recording import step_key
from greenroom.evals.checks import python_files
from greenroom.evals.checks.observed import answer_of
from greenroom.evals.comparing.report import SPARED, Called, Run
from greenroom.evals.results import Outcome
from greenroom.evals.running import Ran, Stage, run_case
from greenroom.policy.rules import Policy
from greenroom.reports.wording import shortened
from greenroom.runtime.ports import SetupError, ToolResult
from greenroom.spec.catalog import Catalog

_LONGEST_ANSWER = 8000


class Trials:
    """Use it on one event loop, and close it. `live_reads_under` is the tenant's policy, where
    reads may go live."""

    def __init__(
        self, pairing: Pairing, models: Budgeted, live_reads_under: Policy | None, at_once: int
    ) -> None:
        self._target, self._sides = pairing.target, (pairing.baseline, pairing.draft)
        self._tools: LiveToolsUse = "none" if live_reads_under is None else "reads"
        self._slots = asyncio.Semaphore(at_once)
        self._redactors: dict[str, Redactor] = {}
        self._secrets = secrets_in(os.environ)
        self._stages: Mapping[Version, Stages] = {
            side: Stages(
                side.context,
                side.program,
                os.environ,
                python_files=python_files([one.case for one in pairing.cases if one.owner is side]),
                tenants_policy=live_reads_under,
                models=models,
            )
            for side in self._sides
        }

    async def close(self) -> None:
        await asyncio.gather(*(stages.close() for stages in self._stages.values()))

    async def pair(self, shared: Shared) -> tuple[Run, Run]:
        """The baseline's run and the draft's, made at the same time."""
        try:
            cassettes = shared.recordings(self._target, *self._sides)
        except GreenroomError as error:
            return _errored(error), _errored(error)
        staged = await asyncio.gather(*map(self._stage, self._sides, cassettes))
        before, after = staged
        if isinstance(before, Run) or isinstance(after, Run):
            spared = Run(None, Outcome.NOT_MEASURED, SPARED)
            return (before if isinstance(before, Run) else spared), (
                after if isinstance(after, Run) else spared
            )
        owner = before if shared.owner is self._sides[0] else after
        return await asyncio.gather(
            self._run(shared, _on_equal_terms(before, after, owner), cassettes[0]),
            self._run(shared, _on_equal_terms(after, before, owner), cassettes[1]),
        )

    async def _stage(self, side: Version, cassette: Cassette | None) -> Stage | Run:
        stages = self._stages[side]
        try:
            return await stages.stage(self._target, cassette, live_model=True, tools=self._tools)
        except (SetupError, GreenroomError) as error:
            return _errored(error)

    async def _run(self, shared: Shared, stage: Stage, cassette: Cassette | None) -> Run:
        async with self._slots:
            ran = await run_case(stage, shared.case, self._target, cassette)
        return _as_run(ran, stage.judging or stage.catalog, self._redactor(shared))

    def _redactor(self, shared: Shared) -> Redactor:
        """A live read brings real people's data, and the report is stored and shared. One for
        both sides, so that a value has one placeholder."""
        if shared.case.id not in self._redactors:
            own = msgspec.json.encode(shared.case.model_dump(mode="json")).decode()
            files = (text for side in self._sides for text in side.program.files.values())
            self._redactors[shared.case.id] = Redactor(self._secrets, "\n".join([own, *files]))
        return self._redactors[shared.case.id]


def _on_equal_terms(own: Stage, other: Stage, owner: Stage) -> Stage:
    """Calling a change a read neither lets it run nor hides it from `no_other_changes`. Hooks are
    each side's own, and Python checks come with their case."""

    def changes_there(name: str) -> bool:
        return name in other.catalog.declared and other.catalog.changes(name)

    async def code(key: str, function: str, call: Json, seconds: float) -> ToolResult:
        return await (owner if key == "check" else own).code(key, function, call, seconds)

    judging = copy(own.catalog)
    judging.changes = lambda name: own.catalog.changes(name) or changes_there(name)
    stage = replace(own, code=code, judging=judging)
    if (live := own.live) is None:
        return stage

    def refuses(function: Function, args: dict[str, Json]) -> str | None:
        if changes_there(function.name):
            return f"{function.name} is a read on this side only"
        return live.refuses(function, args)

    return replace(stage, live=replace(live, refuses=refuses))


def _errored(error: Exception) -> Run:
    return Run(None, Outcome.ERRORED, str(error))


def _as_run(ran: Ran, catalog: Catalog, redactor: Redactor) -> Run:
    result, clean = ran.result, redactor.redact
    for record in ran.records:
        redactor.learn([record.content.output_of(inner) for _, inner in record.calls()])
    calls = [
        Called(
            catalog.name_of(step.name),
            clean(inner.input),
            catalog.changes(step.name),
            step_key(turn, step.key or "") in ran.attempted,
        )
        for turn, record in enumerate(ran.records, 1)
        for step, inner in record.calls()
    ]
    checks = [
        msgspec.structs.replace(one, message=clean(one.message), diff=tuple(map(clean, one.diff)))
        for one in result.checks
    ]
    unjudged = (one.message for one in checks if one.outcome is Outcome.ERRORED)
    answer = clean(answer_of(ran.records[-1])) if ran.records else None
    return Run(
        score=float(result.passes) if result.runs else None,
        outcome=result.outcome,
        message=clean(result.message) or next(unjudged, None),
        status=ran.records[-1].job.status if ran.records else None,
        calls=calls,
        checks=checks,
        answer=None if answer is None else shortened(as_text(answer), _LONGEST_ANSWER),
        seconds=_seconds(ran),
        cost=result.cost,
    )


def _seconds(ran: Ran) -> float | None:
    """Of its jobs, without the time that judging took."""
    jobs = [record.job for record in ran.records]
    times = [job.ended_at - job.started_at for job in jobs if job.ended_at and job.started_at]
    return sum(times) / 1e9 if times and len(times) == len(jobs) else ran.result.seconds
