"""Draws production jobs by path and risk, and reads the moments at which their model chose."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from greenroom.app.context import Context
from greenroom.app.jobs.finding import turns
from greenroom.app.selection import Selection
from greenroom.core.codec import digest
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.errors import GreenroomError
from greenroom.core.job import Record
from greenroom.coverage.agent_map import RISK_WEIGHTS, AgentMap
from greenroom.coverage.tally import PathTally
from greenroom.coverage.traffic import NO_CONTENT
from greenroom.evals.traffic.sampling import Stake, shares
from greenroom.spec.agent import agent_name_for
from greenroom.store.traffic_sample import latest_conversations

_CANDIDATES = 1000  # the latest of each kind on a path
_MOST_SURVEYED = 300


@dataclass
class Sample:
    agent: str | None  # as the traces name it
    map: AgentMap
    traffic: int
    without_content: int
    drawn: list[tuple[PathTally, str]] = field(default_factory=list)  # each job's path and id
    examples: list[str] = field(default_factory=list)  # jobs that show every function between them

    @property
    def read(self) -> list[str]:
        return list(dict.fromkeys([*(job for _, job in self.drawn), *self.examples]))


def draw(context: Context, agent: str | None, since: str | None, wanted: int, seed: int) -> Sample:
    """The same store and seed give the same jobs, so that two drafts meet the same traffic."""
    measured, _ = context.tenant.measurements.of(Selection(since=since), progress=context.progress)
    if not measured.traffic.groups:
        fix = "run `greenroom import FILE` first" if since is None else "widen --since"
        raise GreenroomError.of("no-jobs", "there are no production jobs to take", fix)
    name = _traced_name(agent, {tally.agent for tally, _ in measured.tally.groups})
    groups = [(tally, group) for tally, group in measured.tally.groups if tally.agent == name]
    usable = [(t, group) for t, group in groups if NO_CONTENT not in group.signature.marks]
    traffic = sum(group.jobs for _, group in groups)
    sample = Sample(name, measured.tally.map, traffic, traffic - sum(g.jobs for _, g in usable))
    if not usable:
        fix = "turn on content capture where the traces are made"
        raise GreenroomError.of("no-content", "no job holds what its model was told", fix)
    by_path = defaultdict(list)
    for tally, group in sorted(usable, key=lambda pair: sorted(pair[0].path)):
        by_path[tally].append(group)
    stakes = {
        tally: Stake(sum(one.jobs for one in own), RISK_WEIGHTS[tally.capability.spec.risk])
        for tally, own in by_path.items()
    }
    with context.store().reading() as connection:
        numbers = {one: n for n, one in context.tenant.signatures.all(connection).items()}
        for tally, share in shares(stakes, wanted).items():
            ids = [
                job
                for group in by_path[tally]
                for job in latest_conversations(
                    connection, numbers[group.signature], measured.since, max(share, _CANDIDATES)
                )
            ]
            ids.sort(key=lambda job: digest([seed, job]))
            sample.drawn += [(tally, job) for job in ids[:share]]
    sample.drawn = _in_rounds(sample.drawn)
    shown: set[str] = set()
    for tally, own in by_path.items():
        if not tally.path <= shown and len(sample.examples) < _MOST_SURVEYED:
            shown |= tally.path
            sample.examples.append(own[0].example)
    return sample


def records_of(context: Context, jobs: list[str]) -> Iterator[Record]:
    return (record for job in jobs for record in turns(context, job, "conversation"))


def _in_rounds(drawn: list[tuple[PathTally, str]]) -> list[tuple[PathTally, str]]:
    """Each path's first job comes before any second, in case the budget runs out."""
    seen: dict[PathTally, int] = defaultdict(int)
    ranks = []
    for tally, _ in drawn:
        ranks.append(seen[tally])
        seen[tally] += 1
    return [drawn[place] for place in sorted(range(len(drawn)), key=ranks.__getitem__)]


def _traced_name(agent: str | None, traced: set[str | None]) -> str | None:
    named = sorted(filter(None, traced))
    if agent is None and len(traced) > 1:
        fix = f"name one, as in `greenroom compare AGENT --traffic N`: {', '.join(named[:10])}"
        raise GreenroomError.of("usage", "the jobs are of several agents", fix)
    if agent is None:
        return next(iter(traced))
    for name in (agent, *(name for name in named if agent_name_for(name) == agent)):
        if name in traced:
            return name
    if None in traced and not did_you_mean(agent, named):
        return None  # many traces do not say whose they are
    fix = did_you_mean(agent, named) or f"there are jobs of {', '.join(named[:10])}"
    raise GreenroomError.of("no-jobs", f"there is no job of the agent {agent!r}", fix)
