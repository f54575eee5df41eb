"""Tests cases on nodes. Each run is made there, and all else here."""

from typing import NamedTuple

from greenroom.app.context import Context
from greenroom.app.lending.lending import as_lent
from greenroom.app.lending.loan import Call, Loan
from greenroom.app.lending.operations import TestLoan, open_loan
from greenroom.app.lending.terms import ForTests, RunCase
from greenroom.app.testing.stages import Stages
from greenroom.app.testing.suite import Suite
from greenroom.app.testing.testing import Once, Tester
from greenroom.evals.cassettes.format import Cassette
from greenroom.spec.case import Case
from greenroom.store.files.snapshots import snapshot_of


class Nodes(NamedTuple):
    pool: str
    call: Call  # runs an operation where the store is


class LentTester(Tester):
    """Make it on the event loop that uses it, and close it."""

    def __init__(self, context: Context, stages: Stages, nodes: Nodes, suite: Suite) -> None:
        super().__init__(context, stages, suite.way, suite.at_once, ())
        request = TestLoan(
            pool=nodes.pool,
            version=as_lent(context, "the draft", dict(snapshot_of(context.folder))),
            purpose=ForTests(suite.way, suite.measures_paths),
            budget=suite.budget,
        )
        self._loan = Loan(nodes.call, nodes.call(open_loan, request))

    async def once(self, case: Case, target: str, cassette: Cassette | None) -> Once:
        async with self._slots:
            return await self._loan.ask(RunCase(case.id), Once)

    async def close(self) -> None:
        await self._loan.close()
        await super().close()
