"""The jobs that a policy is tried on."""

from collections.abc import Callable, Iterator

from sqlalchemy import Connection

from greenroom.app.context import Context
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.errors import NotFoundError
from greenroom.coverage.traffic import UNFINISHED
from greenroom.policy.past import Depth, PastJob
from greenroom.store import past_jobs

_JOBS_BETWEEN_REPORTS = 2000


class Window:
    def __init__(self, context: Context, connection: Connection, since: int, agent: str | None):
        self._context, self._connection, self._since = context, connection, since
        every = context.tenant.signatures.all(connection)
        self._signatures = {n: one for n, one in every.items() if agent in (None, one.agent)}
        if agent is not None and not self._signatures:
            agents = sorted({one.agent for one in every.values() if one.agent})
            fix = did_you_mean(agent, agents) or f"the agents are {', '.join(agents) or 'unnamed'}"
            raise NotFoundError.of("no-agent", f"no job is of the agent {agent!r}", fix)
        counts = past_jobs.count_jobs(connection, since)
        counted = [one for number, one in counts.items() if number in self._signatures]
        self._sizes = {number: one.jobs for number, one in counts.items()}
        self.jobs = sum(one.jobs for one in counted)
        self.untimed = self.jobs - sum(one.timed for one in counted)
        self.earliest = min(filter(None, (one.earliest for one in counted)), default=None)
        self.has_read_content = False

    def conversations(
        self,
        depth_of: Callable[[str], Depth],
        *,
        calling: Callable[[str], bool],
        own_in_full: bool = False,
    ) -> Iterator[list[PastJob]]:
        """`calling` passes over the conversations that call no such function; with
        `own_in_full`, not those that Greenroom ran or that are unfinished."""
        own = past_jobs.signatures_run_here(self._connection) if own_in_full else set()
        depths = {
            number: max(map(depth_of, one.functions), default=Depth.SHAPE)
            for number, one in self._signatures.items()
            if any(map(calling, one.functions))
            or (own_in_full and (number in own or UNFINISHED in one.marks))
        }
        self.has_read_content = any(depths.values())
        found = past_jobs.past_conversations(
            self._connection, depths, self._since, own_in_full=own_in_full
        )
        with self._context.progress.stage(
            "Deciding", sum(self._sizes.get(n, 0) for n in depths)
        ) as advance:
            unreported = 0
            for turns in found:
                yield turns
                unreported += len(turns)
                if unreported >= _JOBS_BETWEEN_REPORTS:
                    advance(unreported)
                    unreported = 0
