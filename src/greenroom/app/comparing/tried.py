"""A trial as it went, and as a report may show it."""

import os

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from greenroom.app.comparing.cases import Pairing
from greenroom.app.testing.secrets import secrets_in
from greenroom.core.message import Json
from greenroom.core.phrasing import shortened
from greenroom.core.redaction import Redactor
from greenroom.evals.cassettes.format import as_text
from greenroom.evals.cassettes.recording import step_key
from greenroom.evals.checks.observed import answer_of
from greenroom.evals.comparing.report import Called, Run
from greenroom.evals.results import Outcome
from greenroom.evals.running import Ran
from greenroom.spec.case import Case
from greenroom.spec.catalog import Catalog

_LONGEST_ANSWER = 8000


class Tried(Struct):
    """Not yet redacted."""

    run: Run
    answer: Json = None
    results: list[list[Json]] = []  # of each turn's tools, which show what is a personal detail


class Pair(Struct):
    baseline: Tried
    draft: Tried


def errored(error: Exception) -> Tried:
    return Tried(Run(None, Outcome.ERRORED, str(error)))


def tried(ran: Ran, catalog: Catalog) -> Tried:
    result, last = ran.result, ran.records[-1] if ran.records else None
    calls = [
        Called(
            catalog.name_of(step.name),
            inner.input,
            catalog.changes(step.name),
            step_key(turn, step.key or "") in ran.attempted,
        )
        for turn, record in enumerate(ran.records, 1)
        for step, inner in record.calls()
    ]
    unjudged = (one.message for one in result.checks if one.outcome is Outcome.ERRORED)
    run = Run(
        score=float(result.passes) if result.runs else None,
        outcome=result.outcome,
        message=result.message or next(unjudged, None),
        status=last.job.status if last else None,
        calls=calls,
        checks=result.checks,
        seconds=_seconds(ran),
        cost=result.cost,
    )
    results = [[one.content.output_of(inner) for _, inner in one.calls()] for one in ran.records]
    return Tried(run, answer_of(last) if last else None, results)


def _seconds(ran: Ran) -> float | None:
    """Of its jobs, without the time that judging took."""
    jobs = [record.job for record in ran.records]
    times = [job.ended_at - job.started_at for job in jobs if job.ended_at and job.started_at]
    return sum(times) / 1e9 if times and len(times) == len(jobs) else ran.result.seconds


class Redacting:
    """A live read brings real people's data, and the report is stored and shared. A value has one
    placeholder in all the runs of a case, on both sides, wherever they were made."""

    def __init__(self, pairing: Pairing) -> None:
        self._sides, self._secrets = (pairing.baseline, pairing.draft), secrets_in(os.environ)
        self._redactors: dict[str, Redactor] = {}

    def run_of(self, case: Case, trial: Tried) -> Run:
        run = trial.run
        if run.calls is None:  # it never began
            return run
        redactor = self._redactor(case)
        clean = redactor.redact
        for results in trial.results:
            redactor.learn(results)
        calls = [replace(call, arguments=clean(call.arguments)) for call in run.calls]
        checks = [
            replace(one, message=clean(one.message), diff=tuple(map(clean, one.diff)))
            for one in run.checks
        ]
        answer = clean(trial.answer)
        answer = None if answer is None else shortened(as_text(answer), _LONGEST_ANSWER)
        return replace(run, message=clean(run.message), calls=calls, checks=checks, answer=answer)

    def _redactor(self, case: Case) -> Redactor:
        if case.id not in self._redactors:
            own = msgspec.json.encode(case.model_dump(mode="json")).decode()
            files = (text for side in self._sides for text in side.program.files.values())
            self._redactors[case.id] = Redactor(self._secrets, "\n".join([own, *files]))
        return self._redactors[case.id]
