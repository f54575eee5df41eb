"""Runs both sides on the cases, pair by pair, then runs again the cases that got worse."""

import asyncio
import os
from collections.abc import Callable, Sequence
from typing import Literal, Protocol

from greenroom.app.comparing.cases import Pairing, Shared
from greenroom.app.comparing.interruption import unless_interrupted
from greenroom.app.comparing.plan import Plan
from greenroom.app.comparing.trials import Trials
from greenroom.app.comparing.tried import Pair, Redacting
from greenroom.app.context import Context
from greenroom.app.policy.drafts import saved_version
from greenroom.app.testing.budget import Budgeted, Spending
from greenroom.app.testing.stages import LiveToolsUse
from greenroom.connectors.models import LiveModels
from greenroom.core.access import ADMINISTER
from greenroom.core.codec import digest
from greenroom.evals.comparing.pairing import RERUNS, Runs, compare
from greenroom.evals.comparing.report import Comparison, Run
from greenroom.evals.results import Outcome

_BEAT_SECONDS = 0.4
_UNRUN = {"budget": "the budget ran out first", "stopped": "the comparison was stopped first"}


class Watcher(Protocol):
    def __call__(self, done: int, total: int) -> bool:
        """Hears how many pairs of runs are made, and says whether to stop."""
        ...


class PairRunner(Protocol):
    """Runs trials here, or on nodes."""

    @property
    def spending(self) -> Spending: ...

    async def pair(self, shared: Shared) -> Pair: ...

    async def close(self) -> None: ...


def tools_of(context: Context, plan: Plan) -> LiveToolsUse:
    """Unless the plan says, reads go live wherever they may."""
    if plan.live_reads:
        context.require(ADMINISTER, "letting reads go live")
    elif plan.live_reads is False or (plan.pool and saved_version(context).policy.four_eyes):
        return "none"
    return "reads" if context.may(ADMINISTER) else "none"


def run_comparison(
    context: Context, pairing: Pairing, plan: Plan, watcher: Watcher = lambda *_: False
) -> Comparison:
    """The watcher ends it with what was measured so far. Ctrl-C raises that as `Interrupted`."""

    async def run() -> Comparison:
        return await _Comparing(context, pairing, plan, watcher).run()

    return unless_interrupted(run)


def _runner(context: Context, pairing: Pairing, plan: Plan) -> PairRunner:
    tools = tools_of(context, plan)
    if plan.pool:
        from greenroom.app.lending.comparing import LentTrials

        return LentTrials(context, plan.pool, pairing, plan, tools)
    models = Budgeted(LiveModels(os.environ), plan.budget)
    trials = Trials(pairing, models, tools, plan.at_once, os.environ)
    if tools != "none":
        trials.obey(saved_version(context).policy)
    return trials


class _Comparing:
    def __init__(self, context: Context, pairing: Pairing, plan: Plan, watcher: Watcher) -> None:
        self._context, self._pairing, self._plan, self._watcher = context, pairing, plan, watcher
        self._trials, self._redacting = _runner(context, pairing, plan), Redacting(pairing)
        self._sides = [
            Runs(side.label, {one.case.id: [] for one in pairing.cases}, revision=side.revision)
            for side in (pairing.baseline, pairing.draft)
        ]
        self._done = self._total = 0
        self._is_down = False
        self._partial: Literal["budget", "stopped"] | None = None

    async def run(self) -> Comparison:
        work = asyncio.ensure_future(self._all())
        try:
            while not work.done():
                await asyncio.wait([work], timeout=_BEAT_SECONDS)
                if await asyncio.to_thread(self._watcher, self._done, self._total):
                    break
        except asyncio.CancelledError:
            pass
        finally:
            if work.cancel():
                self._partial = "stopped"
            await asyncio.wait([work])
            await self._trials.close()
        if not work.cancelled():
            work.result()
        return self._report()

    async def _all(self) -> None:
        # Each case has its first run before any has a second, in an order that favours none: what
        # a budget leaves is then a fair sample.
        cases = sorted(self._pairing.cases, key=lambda one: digest(one.case.id))
        await self._pairs("Comparing", cases * self._plan.repeat, lambda side: side.cases)
        doubtful = {
            row.id for row in compare(self._sides[0], self._sides[1]).rows if row.regressed is None
        }
        again = [one for one in cases if one.case.id in doubtful for _ in range(RERUNS)]
        if again and not self._partial:
            await self._pairs("Confirming", again, lambda side: side.reruns)

    async def _pairs(
        self,
        title: str,
        cases: Sequence[Shared],
        kept_in: Callable[[Runs], dict[str, list[Run]]],
    ) -> None:
        waiting = iter(cases)
        self._total += len(cases)

        async def work(advance: Callable[[int], None]) -> None:
            for shared in waiting:
                if self._is_down:
                    self._partial = "stopped"
                    return
                pair, spending = await self._pair(shared), self._trials.spending
                if spending.has_refused and any(run.score is None for run in pair):
                    self._partial = "budget"  # half a pair would count against one side
                    return
                for side, run in zip(self._sides, pair, strict=True):
                    kept_in(side).setdefault(shared.case.id, []).append(run)
                # With only the baseline's model gone, the draft may be what mends it.
                self._is_down |= spending.keeps_failing and pair[1].outcome is Outcome.ERRORED
                self._done += 1
                advance(1)

        with self._context.progress.stage(title, len(cases)) as advance:
            async with asyncio.TaskGroup() as workers:
                for _ in range(max(1, self._plan.at_once // 2)):
                    workers.create_task(work(advance))

    async def _pair(self, shared: Shared) -> list[Run]:
        pair = await self._trials.pair(shared)
        return [self._redacting.run_of(shared.case, one) for one in (pair.baseline, pair.draft)]

    def _report(self) -> Comparison:
        baseline, draft = self._sides
        for runs in (*baseline.cases.values(), *draft.cases.values()):
            if not runs and self._partial:
                runs.append(Run(None, Outcome.NOT_MEASURED, _UNRUN[self._partial]))
        report = compare(baseline, draft, self._plan.margin)
        report.source, report.agent, report.partial = "trials", self._pairing.target, self._partial
        report.spent, report.drafts_cases = self._trials.spending.spent, self._plan.drafts_cases
        report.notes = [*self._pairing.notes, *self._notes(report)]
        return report

    def _notes(self, report: Comparison) -> list[str]:
        notes = ["It stopped, as a model kept failing."] if self._partial and self._is_down else []
        sides = self._pairing.baseline, self._pairing.draft
        if sides[0].program.files == sides[1].program.files:
            notes.append("The two sides have the same agents, flows and tools.")
            agent = sides[1].program.agents.get(self._pairing.target)
            if agent and agent.harness:
                notes.append(
                    "A revision holds a file that the harness opens, such as a prompt, only if "
                    "the harness's `files` lists it. Both sides may have read the same one."
                )
        cells = [cell for row in report.rows for cell in (row.baseline, row.draft) if cell.runs]
        if lost := sum(len(cell.trials) - cell.runs for cell in cells):
            notes.append(f"Runs that were not measured, of cases that were: {lost:,}.")
        return notes
