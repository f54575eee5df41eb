"""Runs that were scored elsewhere, as the two sides of a comparison."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from greenroom.core.codec import digest
from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import count
from greenroom.core.job import Record
from greenroom.core.tables.columns import listed
from greenroom.evals.comparing.pairing import FULL_SCORE, Runs, compare
from greenroom.evals.comparing.report import Called, Comparison, Run
from greenroom.evals.comparing.verdict import MARGIN

_ROUNDING = 1e-6


@dataclass
class Scored:
    run: Run
    case: str | None
    trial: str | None
    file: str
    where: str
    job: str | None = None  # these three are known of a trace
    request: str | None = None
    agent: str | None = None


class Given(NamedTuple):
    label: str
    runs: Sequence[Scored]
    trial: str | None = None  # only this one of each case


class Reading(NamedTuple):
    margin: float = MARGIN
    scale: tuple[float, float] = (0.0, 1.0)  # the worst score, and the best
    pass_at: float | None = None  # on that scale


def scored_job(record: Record, file: str, where: str) -> Scored:
    job, request = record.job, record.content.request
    run = Run(job.score, status=job.status, calls=list(map(Called, job.path)), cost=job.cost)
    if job.started_at and job.ended_at:
        run.seconds = (job.ended_at - job.started_at) / 1e9
    asked = request and f"request {digest(' '.join(request.split()))[:12]}"
    return Scored(run, job.case, job.trial, file, where, job.id, asked, job.agent)


def compare_scored(baseline: Given, draft: Given, reading: Reading) -> Comparison:
    """Raises GreenroomError where the two cannot be paired."""
    notes: list[str] = []
    key = _pairing_key(baseline, draft, notes)
    sides = [_by_case(given, key, reading, notes) for given in (baseline, draft)]
    if sides[0].cases.keys().isdisjoint(sides[1].cases):
        named = (f"{side.label} has {listed(list(side.cases)[:3])}" for side in sides)
        fix = "give a case the same name on both sides, or choose with --column case=NAME"
        raise GreenroomError.of("no-pairs", f"no case is on both sides: {'; '.join(named)}", fix)
    scores = {run.score for side in sides for runs in side.cases.values() for run in runs}
    pass_at: float | None = FULL_SCORE
    if reading.pass_at is not None:
        pass_at = _share(reading.pass_at, reading.scale)
    elif any(score is not None and _ROUNDING < score < FULL_SCORE for score in scores):
        pass_at = None
        notes.append("The scores are graded, so pass^k needs a pass mark: --pass-at SCORE.")
    report = compare(sides[0], sides[1], reading.margin, pass_at)
    report.notes = list(dict.fromkeys(notes))
    return report


def _pairing_key(baseline: Given, draft: Given, notes: list[str]) -> Callable[[Scored], str | None]:
    if all(any(one.case for one in given.runs) for given in (baseline, draft)):
        return lambda one: one.case
    others: dict[str, Callable[[Scored], str | None]] = {
        "their ids": lambda one: one.case or one.job,
        "the text of their first request": lambda one: one.request,
    }

    def pairs(name: str) -> int:
        before, after = (set(map(others[name], given.runs)) for given in (baseline, draft))
        return len((before & after) - {None})

    best = max(others, key=pairs)
    if not pairs(best):
        bare = next(one for one in (baseline, draft) if not any(run.case for run in one.runs))
        message = "its runs name no `case`, and share no id or request with the other side's"
        fix = "give each run a `case`, by which it is paired"
        raise GreenroomError.of("no-pairs", message, fix, Place(bare.label))
    notes.append(f"The runs name no `case`, so they are paired by {best}.")
    return others[best]


def _by_case(
    given: Given, key: Callable[[Scored], str | None], reading: Reading, notes: list[str]
) -> Runs:
    label = given.label if given.trial is None else f"{given.label}, trial {given.trial}"
    side, runs = Runs(label), _of_trial(given, key)
    if all(one.run.score is None for one in runs):
        fix = "give each run a `score` from 0 to 1"
        raise GreenroomError.of("no-scores", "none of its runs has a score", fix, Place(label))
    for one in runs:
        if case := key(one):
            one.run.score = _on_the_scale(one, reading.scale)
            side.cases.setdefault(unicodedata.normalize("NFC", case), []).append(one.run)
    if nameless := sum(not key(one) for one in runs):
        notes.append(f"{label}: left out {count(nameless, 'run')} with no case.")
    if unscored := sum(one.run.score is None for one in runs):
        notes.append(f"{label}: left out {count(unscored, 'run')} with no score.")
    if len(agents := sorted({one.agent for one in runs if one.agent})) > 1:
        notes.append(f"{label} mixes the runs of several agents: {listed(agents)}.")
    trials = Counter((one.file, key(one), one.trial) for one in runs if one.trial is not None)
    if twice := [case for (_, case, _), times in trials.items() if times > 1]:
        notes.append(f"{label} has one trial of {twice[0]} more than once; each counts as a run.")
    return side


def _of_trial(given: Given, key: Callable[[Scored], str | None]) -> Sequence[Scored]:
    """By what the runs call their trials; where they do not, by order in each case, from 0."""
    if given.trial is None:
        return given.runs
    trials = [one.trial for one in given.runs]
    if not any(trials):
        seen: Counter[str | None] = Counter()
        for at, case in enumerate(map(key, given.runs)):
            trials[at] = str(seen[case])
            seen[case] += 1
    if given.trial not in trials:
        fix = f"it has {listed(sorted(set(filter(None, trials))))}"
        raise GreenroomError.of(
            "no-trial", f"it has no trial {given.trial!r}", fix, Place(given.label)
        )
    return [one for one, trial in zip(given.runs, trials, strict=True) if trial == given.trial]


def _on_the_scale(one: Scored, scale: tuple[float, float]) -> float | None:
    if one.run.score is None:
        return None
    share = _share(one.run.score, scale)
    if not -_ROUNDING <= share <= 1 + _ROUNDING:
        low, high = sorted(scale)
        message = f"{one.where}: the score {one.run.score:g} is not from {low:g} to {high:g}"
        fix = "give the worst and the best that a score can be, as in --scale 0:100 or --scale 1:5"
        raise GreenroomError.of("bad-score", message, fix, Place(one.file))
    return min(1.0, max(0.0, share))


def _share(score: float, scale: tuple[float, float]) -> float:
    worst, best = scale
    return (score - worst) / (best - worst)
