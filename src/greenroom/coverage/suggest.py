"""The fewest good jobs to keep that raise the score most."""

import heapq
from collections.abc import Callable, Sequence

from msgspec import Struct

from greenroom.coverage.agent_map import AgentMap
from greenroom.coverage.report import Example
from greenroom.coverage.score import Reach, Scoreboard
from greenroom.coverage.tally import PathTally, Tally
from greenroom.coverage.traffic import Group, Traffic
from greenroom.spec.case import Case
from greenroom.spec.plugin import Plugin

CANDIDATES = 300  # each costs a read of one job's content


class Suggestion(Struct):
    job: str
    gain: float  # given the suggestions before it
    score: float  # after it
    tools: list[str]
    changing: list[str]  # those of `tools` that do more than read
    capability: str
    jobs: int  # that become tested
    failure_types: list[str]  # whose modes become covered
    sample: Example | None = None
    command: str = ""


class Suggestions(Struct):
    score: float | None  # now
    suggestions: list[Suggestion]
    gaps_without_good_job: int  # untested paths that only failed or low-scoring jobs took


def suggest(
    traffic: Traffic,
    plugin: Plugin,
    cases_for: Callable[[str], Sequence[Case]],
    *,
    limit: int,
    agent: str | None = None,
) -> Suggestions:
    """Greedy: each pick is the job that adds most. `cases_for` says what keeping a job writes,
    so a gain is what the score will really show."""
    agent_map = AgentMap(plugin)
    tally = Tally(traffic, agent_map)
    kept = dict(traffic.kept)
    board = Scoreboard(tally, agent_map, kept, agent)
    board.add(plugin.cases)
    before = board.score()
    stuck = [
        p for p in tally.paths.values() if p not in board.path_cases and not p.is_good(p.example)
    ]

    queue: list[tuple[float, int, PathTally, Group, Sequence[Case], Reach]] = []
    candidates = _candidates(board, agent_map, traffic, max(CANDIDATES, 3 * limit))
    for rank, (path, group) in enumerate(candidates):
        kept[group.example] = group.signature
        cases = cases_for(group.example)
        reach = board.reach(cases)
        queue.append((-board.gain(*reach), rank, path, group, cases, reach))
    heapq.heapify(queue)

    picks: list[Suggestion] = []
    while queue and len(picks) < limit:
        promised, rank, path, group, cases, reach = heapq.heappop(queue)
        gain = board.gain(*reach)
        if gain <= 0:
            continue
        if gain < -promised:  # gains only fall, so only the front of the queue needs a new look
            heapq.heappush(queue, (-gain, rank, path, group, cases, reach))
            continue
        jobs = sum(one.jobs for one in reach.paths if one not in board.path_cases)
        types = sorted(mode.type.value for mode in reach.modes if mode not in board.mode_cases)
        board.add(cases)
        picks.append(
            Suggestion(
                job=group.example,
                gain=gain,
                score=board.score() or 0.0,
                tools=sorted(path.path),
                changing=sorted(path.changes),
                capability=path.capability.spec.name,
                jobs=jobs,
                failure_types=types,
            )
        )
    return Suggestions(before, picks, sum(path not in board.path_cases for path in stuck))


def _candidates(
    board: Scoreboard, agent_map: AgentMap, traffic: Traffic, most: int
) -> list[tuple[PathTally, Group]]:
    """Good jobs, best first by what their own path, its like and their failure modes are worth."""
    family_gain = {changes: board.gain(paths) for changes, paths in board.by_changes.items()}
    ranked = []
    for path, group in board.tally.groups:
        marks = group.signature.marks
        if not path.is_good(group) or group.example in traffic.kept:
            continue
        types = agent_map.failure_types(path.path, marks)
        modes = (board.tally.modes.get((path.capability.spec.name, kind)) for kind in types)
        hope = board.gain([path], filter(None, modes)) + (
            family_gain[path.changes] if path.changes else 0
        )
        if hope > 0 or family_gain[path.changes] > 0:
            ranked.append(((hope, path.merit(group)), path, group))
    return [
        (path, group) for _, path, group in heapq.nlargest(most, ranked, key=lambda row: row[0])
    ]
