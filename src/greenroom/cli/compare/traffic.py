"""`greenroom compare --traffic`."""

import time
from pathlib import Path
from typing import NoReturn

import typer
from msgspec.structs import replace

from greenroom.app.comparing.interruption import Interrupted
from greenroom.app.comparing.operations import Named
from greenroom.app.comparing.traffic.operations import (
    TrafficRun,
    TrafficStart,
    show_traffic,
    start_traffic,
    stop_traffic,
    versions_for,
)
from greenroom.app.comparing.traffic.plan import TrafficPlan
from greenroom.app.comparing.traffic.running import compare_traffic, drawn_for
from greenroom.app.plugins.versions import DRAFT, opened
from greenroom.cli import output
from greenroom.cli.compare.versions import as_sent, find_version
from greenroom.cli.output import Line
from greenroom.cli.session import COULD_NOT_RUN, DOES_NOT_HOLD, Session, session
from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import amount, count
from greenroom.core.phrasing import shortened
from greenroom.evals.traffic.report import PathFinding, TrafficComparison
from greenroom.reports.comparing import traffic_wording as words
from greenroom.store.files.plugin_folder import PluginFolder

_PAUSE_SECONDS = 0.4
_MOST_SHOWN = 5


def compare_on_traffic(
    plugin: Path,
    tenant: str,
    plan: TrafficPlan,
    baseline: str | None,
    draft: str | None,
    instructions: str | None,
) -> TrafficComparison:
    with session(plugin, tenant) as run:
        if instructions is not None:
            text = PluginFolder(Path(), run.context.limits).read_text(instructions)
            if text is None:
                fix = "give a text file that holds the whole prompt"
                raise GreenroomError.of("no-file", "no such file", fix, Place(instructions))
            plan = replace(plan, instructions=text.replace("\r\n", "\n"))
        elif draft is None and plan.model is None and (plugin / "agents").is_dir():
            draft = DRAFT
        named = [None if one is None else find_version(run, one) for one in (baseline, draft)]
        if run.edge:
            before, after = (None if one is None else as_sent(one) for one in named)
            start = TrafficStart(plan=plan, baseline=before, draft=after)
            return _followed(run, run.call(start_traffic, start))
        context = run.context
        old, new = (opened(context, one) if isinstance(one, str) else one for one in named)
        versions = versions_for(context, plan.agent, old, new)
        return compare_traffic(context, plan, versions, drawn_for(context, plan, versions))


def _followed(run: Session, state: TrafficRun) -> TrafficComparison:
    was_interrupted = False
    with run.context.progress.stage("Comparing", state.total) as advance:
        while state.is_under_way:
            try:
                time.sleep(_PAUSE_SECONDS)
                shown, state = state.done, run.call(show_traffic, Named(id=state.id))
                advance(state.done - shown)
            except KeyboardInterrupt:
                if was_interrupted:
                    raise
                was_interrupted = True
                run.call(stop_traffic, Named(id=state.id))
    if state.report is None:
        raise GreenroomError(*state.problems)
    if was_interrupted:
        raise Interrupted(state.report)
    return state.report


def show_traffic_report(report: TrafficComparison, as_json: bool) -> None:
    if as_json:
        output.print_json(report)
    else:
        _print(report)


def exit_by(report: TrafficComparison, *, strict: bool) -> NoReturn:
    """A difference may be the very aim of a draft, so it fails only a strict run."""
    if strict and report.changed:
        raise typer.Exit(DOES_NOT_HOLD)
    is_whole = not (report.partial or report.left_out)
    raise typer.Exit(0 if report.jobs and (is_whole or not strict) else COULD_NOT_RUN)


def _print(report: TrafficComparison) -> None:
    output.say((report.summary, "bold"), (words.basis(report), "dim"))
    if noise := words.noise(report):
        output.say(noise)
    for kind, title in (("change", "Changes that differ"), ("read", "Reads that differ")):
        if paths := [path for path in report.paths if any(w.kind == kind for w in path.ways)]:
            output.heading(title, "each job stops at its first difference")
            output.say(*(line for path in paths for line in _path_lines(report, path, kind)))
    if report.left_out:
        output.heading("Not measured", count(len(report.left_out), "job"))
        shown = report.left_out[:_MOST_SHOWN]
        output.table((), [(one.job, shortened(one.reason, 300)) for one in shown])
    output.heading("Sides")
    sides = (("Baseline", report.baseline), ("Draft", report.draft))
    output.table((), [((name, "dim"), one.label, words.cost(one)) for name, one in sides if one])
    if report.notes:
        output.say("", *report.notes)


def _path_lines(report: TrafficComparison, path: PathFinding, kind: str) -> list[Line]:
    names = [(f" {name}", "bold yellow" if name in report.changing else "") for name in path.tools]
    about = f"  {path.capability}, {path.risk} risk; {path.jobs:,} of its {path.traffic:,} taken"
    moved = f"; {amount(path.money)} at stake" if path.money and kind == "change" else ""
    lines: list[Line] = [[" ", *(names or [(" no calls", "italic")]), (about + moved, "dim")]]
    examples = {one.job: one for one in report.findings}
    for way in (way for way in path.ways if way.kind == kind):
        lines.append(f"    {way.jobs:,} of {path.jobs:,}: {way.summary}")
        example = examples.get(way.example)
        details = words.details(example) if example else []
        lines.append((f"      {'; '.join([f'job {way.example}', *details])}", "dim"))
    return lines
