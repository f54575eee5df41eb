"""Where a node does a loan's tasks, with the code that does them for a caller without nodes."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Protocol

from msgspec import Struct

from greenroom.app.comparing.cases import Version, pairing_of
from greenroom.app.comparing.trials import Trials
from greenroom.app.lending.terms import (
    AskModel,
    ForComparison,
    ForTests,
    Listing,
    ListSource,
    RunCase,
    Task,
    Terms,
)
from greenroom.app.testing.branches import BranchTester
from greenroom.app.testing.budget import Budgeted
from greenroom.app.testing.secrets import secrets_in
from greenroom.app.testing.stages import LiveToolsUse, Stages
from greenroom.app.testing.testing import Tester, target_of
from greenroom.evals.checks import python_files
from greenroom.policy.rules import Policy
from greenroom.runtime.ports import ModelRequest, SetupError
from greenroom.spec.agent import Agent

_UNBOUNDED = 10**6  # the owner and the node's worker each limit how many run at once


class Bench(Protocol):
    async def do(self, task: Task, policy: Policy) -> Struct:
        """`policy` is the tenant's present one."""
        ...

    async def close(self) -> None: ...


def bench_for(
    terms: Terms, versions: Sequence[Version], models: Budgeted, environment: Mapping[str, str]
) -> Bench:
    if isinstance(terms.purpose, ForTests):
        return _Tests(terms.purpose, versions[0], models, environment)
    if isinstance(terms.purpose, ForComparison):
        return _Comparison(terms.purpose, terms.tools, versions, models, environment)
    return _Traffic(versions, models, environment)


def _not_lent() -> SetupError:
    return SetupError("it is not among what was lent; a file outside the plugin's folder never is")


class _Tests:
    def __init__(
        self, purpose: ForTests, version: Version, models: Budgeted, environment: Mapping[str, str]
    ) -> None:
        self._program, plugin = version.loaded
        self._agent, self._cases = purpose.way.agent, {case.id: case for case in plugin.cases}
        context, checks = version.context, python_files(plugin.cases)
        self._stages = Stages(
            context, self._program, environment, python_files=checks, models=models
        )
        kind = BranchTester if purpose.measures_paths else Tester
        self._tester = kind(context, self._stages, purpose.way, _UNBOUNDED, secrets_in(environment))

    async def do(self, task: Task, policy: Policy) -> Struct:
        if not (isinstance(task, RunCase) and (case := self._cases.get(task.case))):
            raise _not_lent()
        self._stages.obey(policy)
        cassette = self._tester.cassette(case)
        target = target_of(self._program, case, cassette, self._agent)
        return await self._tester.once(case, target, cassette)

    async def close(self) -> None:
        await self._tester.close()


class _Comparison:
    def __init__(
        self,
        purpose: ForComparison,
        tools: LiveToolsUse,
        versions: Sequence[Version],
        models: Budgeted,
        environment: Mapping[str, str],
    ) -> None:
        pairing = pairing_of(purpose.target, versions[0], versions[1], purpose.plan)
        self._cases = {shared.case.id: shared for shared in pairing.cases}
        self._trials = Trials(pairing, models, tools, _UNBOUNDED, environment)

    async def do(self, task: Task, policy: Policy) -> Struct:
        if not (isinstance(task, RunCase) and (shared := self._cases.get(task.case))):
            raise _not_lent()
        self._trials.obey(policy)
        return await self._trials.pair(shared)

    async def close(self) -> None:
        await self._trials.close()


class _Traffic:
    """Its owner sees each model call, and so holds the budget."""

    def __init__(
        self, versions: Sequence[Version], models: Budgeted, environment: Mapping[str, str]
    ) -> None:
        self._models = models.live
        self._stages = [Stages(one.context, one.program, environment) for one in versions]

    async def do(self, task: Task, policy: Policy) -> Struct:
        if isinstance(task, AskModel):
            agent = Agent.model_validate(task.agent)
            return await self._models.reply(
                ModelRequest(task.key, agent, task.messages, task.tools)
            )
        if isinstance(task, ListSource):
            listed = await self._stages[task.version].listing(task.source)
            return Listing([(one.file, one.whole) for one in listed])
        raise _not_lent()

    async def close(self) -> None:
        await asyncio.gather(*(stages.close() for stages in self._stages))
