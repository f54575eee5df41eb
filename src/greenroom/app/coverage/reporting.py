"""The operations that report coverage."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from msgspec import Struct, structs

from greenroom.app.commands import Commands
from greenroom.app.context import Context
from greenroom.app.coverage.history import note_in_history
from greenroom.app.jobs.finding import turns
from greenroom.app.operation import Count, operation
from greenroom.app.selection import Selection
from greenroom.core.access import VIEW
from greenroom.core.diagnostic import Diagnostic, Place, did_you_mean, warning
from greenroom.core.errors import GreenroomError
from greenroom.coverage.agent_map import AgentMap
from greenroom.coverage.flags import excerpt
from greenroom.coverage.measure import measure
from greenroom.coverage.profile import Profile, read_profile, traffic_of, write_profile
from greenroom.coverage.report import Example, FailureMode, Report, UntestedPath
from greenroom.coverage.traffic import Unit
from greenroom.store.files.plugin_folder import PluginFolder
from greenroom.store.job_reader import outlines
from greenroom.store.traffic_reader import agents_in

_REQUEST_LENGTH = 240
Gap = TypeVar("Gap", UntestedPath, FailureMode)


class CoverageRequest(Selection):
    samples: Count = 1000  # how many of the busiest gaps get an example request; each is a look
    may_lag: bool = False  # answer at once from a large store, perhaps without the newest jobs


class Exported(Struct):
    text: str
    jobs: int
    score: float | None


@operation("coverage.report", VIEW)
def report_coverage(context: Context, request: CoverageRequest) -> Report:
    """The score, its four parts and every gap. Requests and evidence need `content`."""
    measured, lags = context.tenant.measurements.of(
        request, may_lag=request.may_lag, progress=context.progress
    )
    report = measured.report_with(context.tenant.measurements.verifier.passed(measured.plugin))
    report.since, report.lags = request.since, lags
    report.warnings = [*context.warnings, *report.warnings, *_unknown_agent(context, report)]
    _add_commands(report, Commands(context, request))
    if request.samples:
        _add_examples(context, report, measured.tally.map, request.samples)
    if report.jobs and context.tenant.has_store and not lags:
        note_in_history(context, request, report)
    return report


@operation("coverage.export", VIEW)
def export_profile(context: Context, selection: Selection) -> Exported:
    """A profile with no content, from which CI computes the same score."""
    measured, _ = context.tenant.measurements.of(selection)
    measured.require_jobs()
    filters = {"agent": selection.agent, "since": selection.since}
    data = write_profile(measured.traffic, measured.tally.map, **filters)
    return Exported(data.decode(), measured.report.jobs, measured.report.score)


def report_profile(context: Context, file: str, selection: Selection) -> Report:
    """Reads a file of the caller's, so it always runs on their machine."""
    plugin = context.folder.load()
    text = PluginFolder(Path(), context.limits).read_text(file)
    if text is None:
        fix = "`greenroom coverage export` writes one"
        raise GreenroomError.of("no-file", "no such file", fix, Place(file))
    profile = read_profile(text, file)
    _refuse_other_filters(selection, profile, file)
    traffic = traffic_of(profile, AgentMap(plugin), file)
    passed = context.tenant.measurements.verifier.passed(plugin)
    report = measure(traffic, plugin, agent=profile.agent, passed=passed)
    report.since, report.from_profile = profile.since, True
    _add_commands(report, Commands(context, Selection(by=profile.unit)))
    return report


def _refuse_other_filters(selection: Selection, profile: Profile, file: str) -> None:
    differs = {
        "--since": selection.since not in (None, profile.since),
        "--by": selection.by not in ("conversation", profile.unit),
        "--agent": selection.agent not in (None, profile.agent),
    }
    for option in filter(differs.__getitem__, differs):
        message = f"{option} cannot be applied to a profile, whose jobs are already counted"
        fix = "give it to `greenroom coverage export`"
        raise GreenroomError.of("profile-filter", message, fix, Place(file))


def samples(
    context: Context, route: str, ids: Iterable[str], by: Unit, agent_map: AgentMap
) -> dict[str, Example]:
    """Each job's path in order and, for someone with `content`, its request."""
    with context.store().reading() as connection:
        found = outlines(connection, set(ids), by)
    if context.person.content:
        context.look(route, found.keys())
    name_of = agent_map.catalog.name_of
    examples = {}
    for job_id, jobs in found.items():
        request = next((request for _, request in jobs if request), None)
        path = [name_of(name) for job, _ in jobs for name in job.path]
        shown = excerpt(request, _REQUEST_LENGTH) if request and context.person.content else None
        examples[job_id] = Example(shown, path, jobs[0][0].agent)
    return examples


def _add_examples(context: Context, report: Report, agent_map: AgentMap, most: int) -> None:
    """On copies of the rows: the measured report is shared with people who lack `content`."""
    wanted = {gap.example for gap in report.untested_paths[:most]}
    wanted.update(mode.example for mode in report.failure_modes)
    wanted.update(gap.example for one in report.capabilities for gap in one.priorities)
    found = samples(context, "coverage.report", wanted, report.unit, agent_map)
    report.untested_paths = _with_samples(report.untested_paths, found)
    report.failure_modes = _with_samples(report.failure_modes, found)
    if context.person.content:
        for mode in (mode for mode in report.failure_modes if mode.example in found):
            flags = agent_map.flags(turns(context, mode.example, report.unit))
            mode.evidence = next((flag.evidence for flag in flags if flag.type == mode.type), None)


def _with_samples(gaps: list[Gap], found: dict[str, Example]) -> list[Gap]:
    return [structs.replace(g, sample=found[g.example]) if g.example in found else g for g in gaps]


def _add_commands(report: Report, commands: Commands) -> None:
    """The same for all who share the report, so they are written into it once."""
    for path in report.untested_paths:
        path.command = path.command or commands.keep(path.example)
    for mode in report.failure_modes:
        if mode.status != "covered":
            mode.command = commands.keep(mode.example)
    for capability in report.capabilities:
        for priority in capability.priorities:
            priority.command = commands.keep(priority.example)
    for money in report.money_suggestions:
        money.command = commands.confirm_money(money.capability, money.tool, money.field)


def _unknown_agent(context: Context, report: Report) -> list[Diagnostic]:
    if report.jobs or report.agent is None:
        return []
    with context.store().reading() as connection:
        agents = agents_in(connection)
    if report.agent in agents:
        return []
    listed = f"the agents are {', '.join(agents[:10])}" if agents else "no job names its agent"
    fix = did_you_mean(report.agent, agents) or listed
    return [warning("unknown-agent", f"no job is of {report.agent!r}", fix=fix)]
