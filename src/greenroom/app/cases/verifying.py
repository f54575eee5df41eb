"""Runs newly kept cases: once from their recordings, and three times against the live model.

No tool is attached to either, so this needs no more than keeping does.
"""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from msgspec.structs import replace

from greenroom.app.cases.drafts import Prepared
from greenroom.app.cases.kept_recordings import Recording
from greenroom.app.context import Context
from greenroom.app.testing.blocking import to_its_end
from greenroom.app.testing.secrets import secrets_in
from greenroom.app.testing.stages import Stages
from greenroom.app.testing.testing import Tester, Way, target_of
from greenroom.core.errors import GreenroomError
from greenroom.core.redaction import Redactor
from greenroom.evals.cassettes.format import cassette_text
from greenroom.evals.cassettes.pinning import Equipment, with_tools
from greenroom.evals.results import CaseResult, Outcome
from greenroom.runtime.ports import SetupError
from greenroom.spec.case import Case
from greenroom.spec.program import Program

RUNS = 3


class Label(StrEnum):
    """Several cases have the first of these that one of them has."""

    NOT_REPRODUCED = "not reproduced"
    FLAKY = "flaky"
    UNVERIFIED = "unverified"
    REGRESSION = "regression"


@dataclass
class Verification:
    labels: dict[str, Label] = field(default_factory=dict)  # by case
    findings: list[str] = field(default_factory=list)
    settled: dict[str, Recording] = field(default_factory=dict)  # to replace the draft's

    @property
    def label(self) -> Label:
        return min(self.labels.values(), key=list(Label).index, default=Label.UNVERIFIED)


def verify(context: Context, prepared: Prepared) -> Verification:
    """Whatever stops it is a finding: the cases are kept all the same."""
    if prepared.draft.already_kept:
        return Verification()
    found = Verification(dict.fromkeys(prepared.draft.cases, Label.UNVERIFIED))
    try:
        program = context.tenant.programs.draft()
        target = target_of(program, prepared.cases[0], None)
        to_its_end(_Verifier(context, prepared, program, target, found).run())
    except (GreenroomError, SetupError) as error:
        found.findings.append(f"The cases were not run: {error}.")
    redactor = Redactor(secrets_in(os.environ))  # a finding may quote a live answer
    found.findings = [
        redactor.redact(one) if redactor.holds_extra(one) else one
        for one in dict.fromkeys(found.findings)
    ]
    return found


class _Verifier:
    def __init__(
        self,
        context: Context,
        prepared: Prepared,
        program: Program,
        target: str,
        found: Verification,
    ) -> None:
        self._context, self._prepared, self._target, self._found = context, prepared, target, found
        self._stages = Stages(context, program, os.environ)
        self._tester = Tester(context, self._stages, Way(), RUNS, ())
        self._is_agent = target in program.agents
        self._may_go_live = self._is_agent

    async def run(self) -> None:
        cases = self._prepared.cases
        try:
            with self._context.progress.stage("Verifying", len(cases)) as advance:
                for case in cases:
                    await self._verify(case)
                    advance(1)
        finally:
            await self._stages.close()

    async def _verify(self, case: Case) -> None:
        if case.input is None:
            self._found.findings.append(f"{case.id} was not run: it has no input.")
            return
        replayed = await self._replay(case)
        if not case.checks:
            self._found.findings.append(f"{case.id} was not run live: it has no checks.")
        elif self._may_go_live:
            # Someone may expect of a job what it did anyway.
            did_pass = self._prepared.is_as_recorded or bool(replayed and replayed.passes)
            self._label(case, await self._trials(case), did_pass=did_pass)

    async def _replay(self, case: Case) -> CaseResult | None:
        cassette, target = self._prepared.cassettes.get(case.id), self._target
        if cassette is None:
            return None
        if self._prepared.is_imported and self._is_agent:
            stage = await self._stages.stage(target, cassette, live_model=False, tools="none")
            equipment = Equipment(stage.program, stage.catalog, stage.decider, stage.plugin)
            cassette = with_tools(cassette, equipment, target, stage.now())
        self._audit("run.replay")
        cassette, result = await self._tester.settled(case, target, cassette)
        for recording in (one for one in self._prepared.draft.recordings if one.case == case.id):
            self._found.settled[case.id] = replace(recording, text=cassette_text(cassette))
            if case.checks and result.outcome is not Outcome.PASSED:
                self._found.findings.append(self._of_replay(result))
        return result

    def _of_replay(self, result: CaseResult) -> str:
        if result.outcome is Outcome.FAILED and not self._prepared.is_as_recorded:
            return (
                f"{result.id} fails offline, as a kept bug should: {_why(result)}. "
                "Record it again once the agent is mended."
            )
        outcome = result.outcome.replace("_", " ")
        return f"{result.id} does not pass offline ({outcome}): {_why(result)}."

    async def _trials(self, case: Case) -> list[CaseResult]:
        """The first runs alone: a model that cannot be reached is tried once."""
        cassette = self._prepared.cassettes.get(case.id)

        async def trial() -> CaseResult:
            ran = self._tester.run(case, self._target, cassette, live_model=True, tools="none")
            return (await ran).result

        self._audit("run.trial")
        first = await trial()
        if first.outcome is Outcome.ERRORED:
            self._may_go_live = False
            return [first]
        return [first, *await asyncio.gather(*(trial() for _ in range(RUNS - 1)))]

    def _label(self, case: Case, runs: Sequence[CaseResult], *, did_pass: bool) -> None:
        measured = [run for run in runs if run.runs]
        alike = sum(bool(run.passes) == did_pass for run in measured)
        if 0 < alike < len(measured):
            self._found.labels[case.id] = Label.FLAKY
        elif len(measured) == RUNS:
            self._found.labels[case.id] = Label.REGRESSION if alike else Label.NOT_REPRODUCED
        if not self._may_go_live:
            self._found.findings.append(f"No live run was made: {_why(runs[0])}.")
            return
        said = f"{case.id}: {alike} of {RUNS} live runs did as the job did."
        if unmeasured := [run for run in runs if not run.runs]:
            said += f" {len(unmeasured)} could not be measured: {_why(unmeasured[0])}."
        if did_pass and (failed := [run for run in measured if not run.passes]):
            said += f" In another, {_why(failed[0])}." if alike else f" Instead, {_why(failed[0])}."
        self._found.findings.append(said)

    def _audit(self, action: str) -> None:
        revision = self._stages.program.revision
        job = self._prepared.draft.job
        self._context.record(action, job, cases=1, revision=revision, live_tools="none")


def _why(result: CaseResult) -> str:
    said = (check.message for check in result.checks)
    return (result.message or next(filter(None, said), "no check was measured")).rstrip(".")
