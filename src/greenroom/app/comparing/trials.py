"""Runs one case once on each side, as a trial, and judges both alike."""

import asyncio
from collections.abc import Mapping
from copy import copy
from dataclasses import replace

from greenroom.app.comparing.cases import Pairing, Shared, Version
from greenroom.app.comparing.tried import Pair, Tried, errored, tried
from greenroom.app.testing.budget import Budgeted, Spending
from greenroom.app.testing.stages import LiveToolsUse, Stages
from greenroom.core.errors import GreenroomError
from greenroom.core.function import Function
from greenroom.core.message import Json
from greenroom.evals.cassettes.format import Cassette
from greenroom.evals.checks import python_files
from greenroom.evals.comparing.report import SPARED, Run
from greenroom.evals.results import Outcome
from greenroom.evals.running import Stage, run_case
from greenroom.policy.rules import Policy
from greenroom.runtime.ports import SetupError, ToolResult


class Trials:
    """Use it on one event loop, and close it."""

    def __init__(
        self,
        pairing: Pairing,
        models: Budgeted,
        tools: LiveToolsUse,
        at_once: int,
        environment: Mapping[str, str],
    ) -> None:
        self._target, self._sides = pairing.target, (pairing.baseline, pairing.draft)
        self._models, self._tools, self._slots = models, tools, asyncio.Semaphore(at_once)
        self._stages: Mapping[Version, Stages] = {
            side: Stages(
                side.context,
                side.program,
                environment,
                python_files=python_files([one.case for one in pairing.cases if one.owner is side]),
                models=models,
            )
            for side in self._sides
        }

    @property
    def spending(self) -> Spending:
        return self._models.spending

    def obey(self, tenants_policy: Policy) -> None:
        """No read goes live where it refuses."""
        for stages in self._stages.values():
            stages.obey(tenants_policy)

    async def close(self) -> None:
        await asyncio.gather(*(stages.close() for stages in self._stages.values()))

    async def pair(self, shared: Shared) -> Pair:
        """The baseline's run and the draft's, made at the same time."""
        try:
            cassettes = shared.recordings(self._target, *self._sides)
        except GreenroomError as error:
            return Pair(errored(error), errored(error))
        before, after = await asyncio.gather(*map(self._stage, self._sides, cassettes))
        if isinstance(before, Tried) or isinstance(after, Tried):
            spared = Tried(Run(None, Outcome.NOT_MEASURED, SPARED))
            return Pair(*(one if isinstance(one, Tried) else spared for one in (before, after)))
        owner = before if shared.owner is self._sides[0] else after
        both = await asyncio.gather(
            self._run(shared, _on_equal_terms(before, after, owner), cassettes[0]),
            self._run(shared, _on_equal_terms(after, before, owner), cassettes[1]),
        )
        return Pair(*both)

    async def _stage(self, side: Version, cassette: Cassette | None) -> Stage | Tried:
        stages = self._stages[side]
        try:
            return await stages.stage(self._target, cassette, live_model=True, tools=self._tools)
        except (SetupError, GreenroomError) as error:
            return errored(error)

    async def _run(self, shared: Shared, stage: Stage, cassette: Cassette | None) -> Tried:
        async with self._slots:
            ran = await run_case(stage, shared.case, self._target, cassette)
        return tried(ran, stage.judging or stage.catalog)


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
