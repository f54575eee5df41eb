"""The fewest jobs to keep that raise the score most."""

import heapq
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from msgspec import Struct

from greenroom.coverage.report import Example
from greenroom.coverage.score import Reach, Scoreboard
from greenroom.coverage.tally import ModeTally, PathTally
from greenroom.coverage.traffic import Group
from greenroom.spec.case import Case


class Suggestion(Struct):
    job: str
    gain: float  # given the suggestions before it
    score: float  # after it
    tools: list[str]
    changing: list[str]  # those of `tools` that do more than read
    capability: str
    jobs: int  # that become tested
    failure_types: list[str]  # whose modes become covered
    is_good: bool  # False: it gains nothing until someone says what should have happened
    sample: Example | None = None
    command: str = ""


class Suggestions(Struct):
    score: float | None  # now
    suggestions: list[Suggestion]
    gaps_without_good_job: int  # untested paths that only jobs which went wrong took


class _Candidate(NamedTuple):
    job: str
    path: PathTally
    is_good: bool
    reach: Reach


class Suggester:
    """Greedy: each pick is the job that adds most."""

    def __init__(self, board: Scoreboard, kept_jobs: Container[str]) -> None:
        self._board = board
        self._tally = board.tally
        self._kept = kept_jobs
        self._reaches: dict[str, set[PathTally]] = {}

    def pick(
        self,
        job_for: Callable[[str], str | None],
        cases_for: Callable[[str], Sequence[Case]],
        *,
        limit: int,
        candidates: int,
        only_good: bool,
    ) -> list[Suggestion]:
        """`job_for` may put another job in an example's place. `cases_for` says what keeping a
        job writes, so a good job's gain is what the score will really show."""
        board = self._board.copy()
        found = islice(self._candidates(job_for, cases_for, only_good), candidates)
        queue = [(-board.gain(*one.reach), rank, one) for rank, one in enumerate(found)]
        heapq.heapify(queue)
        picks: list[Suggestion] = []
        score = board.score() or 0.0
        while queue and len(picks) < limit:
            promised, rank, one = heapq.heappop(queue)
            gain = board.gain(*one.reach)
            if 0 < gain < -promised:  # gains only fall, so only the front needs a new look
                heapq.heappush(queue, (-gain, rank, one))
            elif gain > 0:
                score = min(score + gain, 1.0)
                picks.append(_suggestion(one, board, gain, score))
                board.cover(one.reach, one.job)
        if picks:
            picks[-1].score = board.score() or 0.0  # exact, so that all of it shows as 100%
        return picks

    def summary(self, picks: list[Suggestion]) -> Suggestions:
        reached = {path for pick in picks for path in self._reaches.get(pick.job, ())}
        untested = self._tally.paths.values() - self._board.path_cases.keys() - reached
        stuck = sum(not path.is_good(path.example) for path in untested)
        return Suggestions(self._board.score(), picks, stuck)

    def _candidates(
        self,
        job_for: Callable[[str], str | None],
        cases_for: Callable[[str], Sequence[Case]],
        only_good: bool,
    ) -> Iterator[_Candidate]:
        for path, group in self.promising:
            is_good = path.is_good(group)
            job = job_for(group.example) if is_good or not only_good else None
            if job is None:
                continue
            if job not in self._reaches:
                self._reaches[job] = self._board.paths_of(cases_for(job)) if is_good else {path}
            if paths := self._reaches[job]:
                yield _Candidate(job, path, is_good, Reach(paths, self._modes(path, group)))

    @cached_property
    def promising(self) -> list[tuple[PathTally, Group]]:
        """Best first, by what a job's own path, its like and its failure modes are worth."""
        board = self._board
        family = {changes: board.gain(paths) for changes, paths in board.by_changes.items()}
        own = {path: board.gain([path]) for path in self._tally.paths.values()}
        ranked = []
        for path, group in self._tally.groups:
            merit = path.merit(group)
            modes = self._modes(path, group)
            hope = own[path] + (board.gain(modes=modes) if modes else 0)
            spread = family[path.changes] if merit.is_good else 0
            if (hope or spread) and group.example not in self._kept:
                ranked.append(((hope + spread * bool(path.changes), merit), path, group))
        ranked.sort(key=lambda row: row[0], reverse=True)
        return [(path, group) for _, path, group in ranked]

    def _modes(self, path: PathTally, group: Group) -> set[ModeTally]:
        types = self._tally.map.failure_types(path.path, group.signature.marks)
        modes = (self._tally.modes.get((path.capability.spec.name, kind)) for kind in types)
        return set(filter(None, modes))


def _suggestion(one: _Candidate, board: Scoreboard, gain: float, score: float) -> Suggestion:
    return Suggestion(
        job=one.job,
        gain=gain,
        score=score,
        tools=sorted(one.path.path),
        changing=sorted(one.path.changes),
        capability=one.path.capability.spec.name,
        jobs=sum(path.jobs for path in one.reach.paths if path not in board.path_cases),
        failure_types=sorted(m.type for m in one.reach.modes if m not in board.mode_cases),
        is_good=one.is_good,
    )
