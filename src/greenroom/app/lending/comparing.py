"""Runs a comparison's trials on nodes. Both sides of a pair run on one, so on equal terms."""

from greenroom.app.comparing.cases import Pairing, Shared
from greenroom.app.comparing.plan import Plan
from greenroom.app.comparing.tried import Pair, errored
from greenroom.app.context import Context
from greenroom.app.lending.lending import as_lent, lend
from greenroom.app.lending.loan import Loan, calling_here
from greenroom.app.lending.terms import ForComparison, RunCase, Terms
from greenroom.app.testing.budget import Spending
from greenroom.app.testing.stages import LiveToolsUse
from greenroom.runtime.ports import SetupError


class LentTrials:
    """Make it on the event loop that uses it, and close it."""

    def __init__(
        self, context: Context, pool: str, pairing: Pairing, plan: Plan, tools: LiveToolsUse
    ) -> None:
        sides = pairing.baseline, pairing.draft
        versions = [as_lent(side.context, side.label, dict(side.files)) for side in sides]
        terms = Terms(ForComparison(pairing.target, plan), versions, tools)
        jobs = (job for side in sides for job in side.loaded[1].kept_jobs)
        self._loan = Loan(calling_here(context), lend(context, pool, terms, plan.budget, jobs))

    @property
    def spending(self) -> Spending:
        return self._loan.spending

    async def pair(self, shared: Shared) -> Pair:
        try:
            return await self._loan.ask(RunCase(shared.case.id), Pair)
        except SetupError as error:
            return Pair(errored(error), errored(error))

    async def close(self) -> None:
        await self._loan.close()
