"""The operations that measure coverage, from the store, from files or from a profile."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from greenroom.app.commands import Commands
from greenroom.app.context import Context
from greenroom.app.history import note_in_history
from greenroom.app.selection import Selection
from greenroom.app.source import Source, open_source, require_jobs
from greenroom.core.diagnostic import Diagnostic, Place, did_you_mean, warning
from greenroom.core.errors import GreenroomError
from greenroom.coverage.agent_map import AgentMap
from greenroom.coverage.flags import excerpt
from greenroom.coverage.measure import measure
from greenroom.coverage.profile import is_profile, read_profile, traffic_of, write_profile
from greenroom.coverage.report import Example, FailureMode, Report, UntestedPath
from greenroom.store.job_reader import outlines
from greenroom.store.plugin_folder import PluginFolder
from greenroom.store.trace_files import head_of
from greenroom.store.traffic_reader import agents_in

_REQUEST_LENGTH = 240
_PATHS_WITH_SAMPLES = 1000  # the rest name their example, for `job show`


class Exported(Struct):
    text: str
    jobs: int
    score: float | None
    warnings: list[Diagnostic]


def measure_coverage(context: Context, selection: Selection) -> Report:
    """A measurement of the store is added to its history."""
    if len(selection.files) == 1 and is_profile(head_of(selection.files[0])):
        return measure_profile(context, selection.files[0], selection)
    plugin = context.folder.load()
    source = open_source(context, selection)
    report = measure(source.traffic(plugin), plugin, agent=selection.agent)
    report.since = selection.since
    report.warnings[:0] = source.warnings
    _explain_unknown_agent(report, source)
    _add_examples(report, source, AgentMap(plugin))
    _add_commands(report, Commands(context, selection))
    if report.jobs and not selection.files:
        note_in_history(context, selection, report)
    return report


def measure_profile(context: Context, file: str, selection: Selection) -> Report:
    plugin = context.folder.load()
    text = PluginFolder(Path(), context.limits).read_text(file)
    if text is None:
        fix = "`greenroom coverage export` writes one"
        raise GreenroomError.of("no-file", "no such file", fix, Place(file))
    profile = read_profile(text, file)
    _refuse_other_filters(selection, profile.since, profile.unit, profile.agent, file)
    traffic = traffic_of(profile, AgentMap(plugin), file)
    report = measure(traffic, plugin, agent=profile.agent)
    report.since, report.from_profile = profile.since, True
    _add_commands(report, Commands(context, Selection(by=profile.unit)))
    return report


def _refuse_other_filters(
    selection: Selection, since: str | None, unit: str, agent: str | None, file: str
) -> None:
    differs = {
        "--since": selection.since not in (None, since),
        "--by": selection.by not in ("conversation", unit),
        "--agent": selection.agent not in (None, agent),
    }
    for option in filter(differs.__getitem__, differs):
        message = f"{option} cannot be applied to a profile, whose jobs are already counted"
        fix = "give it to `greenroom coverage export`"
        raise GreenroomError.of("profile-filter", message, fix, Place(file))


def export_profile(context: Context, selection: Selection) -> Exported:
    plugin = context.folder.load()
    source = open_source(context, selection)
    traffic = source.traffic(plugin)
    require_jobs(traffic)
    report = measure(traffic, plugin, agent=selection.agent)
    data = write_profile(traffic, AgentMap(plugin), agent=selection.agent, since=selection.since)
    return Exported(data.decode(), report.jobs, report.score, source.warnings)


def samples(source: Source, agent_map: AgentMap, ids: Iterable[str]) -> dict[str, Example]:
    with source.store.reading() as connection:
        found = outlines(connection, set(ids), source.selection.by)
    name_of = agent_map.catalog.name_of
    examples = {}
    for job_id, turns in found.items():
        request = next((request for _, request in turns if request), None)
        path = [name_of(name) for job, _ in turns for name in job.path]
        shown = excerpt(request, _REQUEST_LENGTH) if request else None
        examples[job_id] = Example(shown, path, turns[0][0].agent)
    return examples


def _add_examples(report: Report, source: Source, agent_map: AgentMap) -> None:
    urgent = {gap.example for one in report.capabilities for gap in one.priorities}
    paths = enumerate(report.untested_paths)
    gaps: list[UntestedPath | FailureMode] = [*report.failure_modes]
    gaps += [path for rank, path in paths if rank < _PATHS_WITH_SAMPLES or path.example in urgent]
    found = samples(source, agent_map, (gap.example for gap in gaps))
    for gap in gaps:
        gap.sample = found.get(gap.example)
    for mode in report.failure_modes:
        flags = agent_map.flags(source.turns(mode.example))
        mode.evidence = next((flag.evidence for flag in flags if flag.type == mode.type), None)


def _add_commands(report: Report, commands: Commands) -> None:
    for path in report.untested_paths:
        path.command = commands.keep(path.example)
    for mode in report.failure_modes:
        if mode.status != "covered":
            mode.command = commands.keep(mode.example)
    for capability in report.capabilities:
        for priority in capability.priorities:
            priority.command = commands.keep(priority.example)
    for money in report.money_suggestions:
        money.command = commands.confirm_money(money.capability, money.tool, money.field)


def _explain_unknown_agent(report: Report, source: Source) -> None:
    if report.jobs or report.agent is None:
        return
    with source.store.reading() as connection:
        agents = agents_in(connection)
    if report.agent not in agents:
        fix = did_you_mean(report.agent, agents) or (
            f"the agents are {', '.join(agents[:10])}" if agents else "no job names its agent"
        )
        report.warnings.append(warning("unknown-agent", f"no job is of {report.agent!r}", fix=fix))
