"""The operation that finds the jobs most worth keeping."""

from greenroom.app.commands import Commands
from greenroom.app.context import Context
from greenroom.app.coverage import samples
from greenroom.app.source import MOST_TURNS, Source, require_jobs
from greenroom.coverage.agent_map import AgentMap
from greenroom.coverage.suggest import Suggestions, suggest
from greenroom.evals.keep import plan_checks
from greenroom.spec.case import Case


def suggest_jobs(context: Context, source: Source, limit: int) -> Suggestions:
    plugin = context.folder.load()
    agent_map = AgentMap(plugin)
    traffic = source.traffic(plugin)
    require_jobs(traffic)

    def cases_for(job_id: str) -> list[Case]:
        records = source.turns(job_id)
        if len(records) >= MOST_TURNS:
            return []
        flags = agent_map.flags(records)
        return plan_checks(records, job_id=job_id, changes=agent_map.catalog.changes, flags=flags)

    result = suggest(traffic, plugin, cases_for, limit=limit, agent=source.selection.agent)
    examples = samples(source, agent_map, (one.job for one in result.suggestions))
    commands = Commands(context, source.selection)
    for one in result.suggestions:
        one.sample, one.command = examples.get(one.job), commands.keep(one.job)
    return result
