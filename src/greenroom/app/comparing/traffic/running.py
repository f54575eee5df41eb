"""Takes both sides through the drawn jobs, a few at a time."""

import asyncio
import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from greenroom.app.comparing.interruption import unless_interrupted
from greenroom.app.comparing.running import Watcher
from greenroom.app.comparing.traffic.plan import TrafficPlan
from greenroom.app.comparing.traffic.sample import Sample, draw, records_of
from greenroom.app.comparing.traffic.sides import Sides, Versions, check_plan, sides_of
from greenroom.app.context import Context
from greenroom.app.testing.budget import Budgeted
from greenroom.connectors.models import LiveModels
from greenroom.core.access import KEEP
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import count
from greenroom.coverage.tally import PathTally
from greenroom.evals.running import OutOfBudgetError
from greenroom.evals.traffic.findings import Findings
from greenroom.evals.traffic.moments import moments_of, under_prompt, why_not_retraced
from greenroom.evals.traffic.report import LeftOut, TrafficComparison
from greenroom.evals.traffic.retracing import Side, retrace
from greenroom.runtime.ports import ModelError, SetupError

if TYPE_CHECKING:
    from greenroom.app.lending.traffic import LentModels

_BEAT_SECONDS = 0.4


def drawn_for(context: Context, plan: TrafficPlan, versions: Versions) -> Sample:
    """Audits the look before any content goes to a provider."""
    context.require(KEEP, "sending production jobs to a model")
    check_plan(plan, versions)
    if plan.pool:
        from greenroom.app.lending.lending import require_lendable

        require_lendable(context, plan.pool, "none")
    sample = draw(context, plan.agent, plan.since, plan.jobs, plan.seed)
    context.look("compare.traffic", sample.read, agent=sample.agent, model=plan.model)
    return sample


def compare_traffic(
    context: Context,
    plan: TrafficPlan,
    versions: Versions,
    sample: Sample,
    watcher: Watcher = lambda *_: False,
) -> TrafficComparison:
    """The watcher ends it with what was measured so far. Ctrl-C raises that as `Interrupted`."""

    async def run() -> TrafficComparison:
        nodes = None
        if plan.pool:
            from greenroom.app.lending.traffic import LentModels

            nodes = LentModels(context, plan.pool, [one for one in versions if one])
        models = Budgeted(nodes or LiveModels(os.environ), plan.budget)
        try:
            sides = await sides_of(context, plan, versions, sample, nodes)
            return await _Retracing(context, plan, sample, sides, models, nodes).run(watcher)
        finally:
            await models.live.close()

    try:
        return unless_interrupted(run)
    except SetupError as error:
        raise GreenroomError.of("setup", str(error)) from None


class _Retracing:
    def __init__(
        self,
        context: Context,
        plan: TrafficPlan,
        sample: Sample,
        sides: Sides,
        models: Budgeted,
        nodes: "LentModels | None",
    ) -> None:
        self._context, self._plan, self._sample, self._sides = context, plan, sample, sides
        self._spending, self._nodes = models.spending, nodes
        baseline, draft = sides.baseline, sides.draft
        self._draft = Side(draft.label, draft.request, models)
        self._baseline = Side(baseline.label, baseline.request, models) if baseline else None
        self._findings = Findings(sample.map, [draft.catalog, (baseline or draft).catalog])
        self._done = self._in_part = 0

    async def run(self, watcher: Watcher) -> TrafficComparison:
        waiting, total = iter(self._sample.drawn), len(self._sample.drawn)
        with self._context.progress.stage("Comparing", total) as advance:
            workers = [
                asyncio.ensure_future(self._work(waiting, advance))
                for _ in range(self._plan.at_once)
            ]
            work = asyncio.gather(*workers)
            try:
                while not (work.done() or await asyncio.to_thread(watcher, self._done, total)):
                    await asyncio.wait([work], timeout=_BEAT_SECONDS)
            except asyncio.CancelledError:
                pass
            finally:
                for worker in workers:
                    worker.cancel()
                ends = await asyncio.gather(*workers, work, return_exceptions=True)
        for end in ends:
            if isinstance(end, Exception):
                raise end
        return self._report()

    async def _work(
        self, waiting: Iterator[tuple[PathTally, str]], advance: Callable[[int], None]
    ) -> None:
        for path, job in waiting:
            if self._spending.keeps_failing:
                return
            try:
                await self._retrace(path, job)
            except OutOfBudgetError:
                return
            except ModelError as error:
                self._findings.left_out.append(LeftOut(job, str(error)))
            self._done += 1
            advance(1)

    async def _retrace(self, path: PathTally, job: str) -> None:
        records = await asyncio.to_thread(lambda: list(records_of(self._context, [job])))
        moments = moments_of(records)
        if reason := why_not_retraced(records, moments):
            self._findings.left_out.append(LeftOut(job, reason))
            return
        if (told := self._sides.draft.instructions) is not None:
            moments = under_prompt(moments, told)
        if self._nodes:
            await self._nodes.will_hear([record.job.id for record in records])
        retraced = await retrace(moments, self._draft, self._baseline, self._findings.catalog)
        asked = {call.name for moment in moments for call in moment.reply.calls}
        made = (name for record in records for name in record.job.path)
        name_of = self._findings.catalog.name_of
        self._in_part += not {*map(name_of, made)} <= {*map(name_of, asked)}
        self._findings.add(path, job, records, len(moments), retraced)

    def _report(self) -> TrafficComparison:
        sample, notes = self._sample, list(self._sides.notes)
        if unrun := len(sample.drawn) - self._done:
            why = "the budget ran out" if self._spending.has_refused else "it was stopped"
            why = "the model kept failing" if self._spending.keeps_failing else why
            notes.append(f"{count(unrun, 'job')} of the sample did not run, as {why}.")
        if self._in_part:
            whose = "by a sub-agent, by code or under another prompt"
            notes.append(f"In {count(self._in_part, 'job')}, calls made {whose} are not compared.")
        if sample.without_content:
            notes.append(f"{count(sample.without_content, 'job')} without content cannot be taken.")
        order = [job for _, job in sample.drawn]
        report = self._findings.report(order, self._baseline, self._draft)
        report.agent, report.traffic, report.partial = sample.agent, sample.traffic, unrun > 0
        report.notes = notes + report.notes
        return report
