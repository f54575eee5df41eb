"""`greenroom compare`."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from greenroom.cli import output
from greenroom.cli.compare.text import print_comparison
from greenroom.cli.files import STANDARD_OUTPUT, write_output
from greenroom.cli.options import (
    HERE,
    TENANT,
    ColumnOption,
    JsonOption,
    PluginOption,
    TenantOption,
    new_app,
)
from greenroom.cli.session import COULD_NOT_RUN, DOES_NOT_HOLD, explaining_errors
from greenroom.cli.thresholds import share_from
from greenroom.core.errors import GreenroomError
from greenroom.core.pools import pool_in
from greenroom.evals.comparing.report import Comparison
from greenroom.evals.comparing.verdict import MARGIN

app = new_app()


@app.command("compare")
def compare(
    agent: Annotated[
        str | None, typer.Argument(metavar="[AGENT]", help="The agent or flow to compare.")
    ] = None,
    draft: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="The draft's folder. By default, the plugin's."),
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(
            metavar="DIR|GIT-REF|REVISION", help="What to compare with. By default, the installed."
        ),
    ] = None,
    repeat: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=100, help="Runs of each case a side.")
    ] = None,
    budget: Annotated[
        float | None, typer.Option(metavar="DOLLARS", min=0, help="Call no model past this cost.")
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            "--case", metavar="ID", help="Only these cases; `*` is any run of characters."
        ),
    ] = None,
    drafts_cases: Annotated[
        bool,
        typer.Option("--draft-cases", help="Judge both sides by the cases as the draft has them."),
    ] = False,
    live_reads: Annotated[
        bool | None,
        typer.Option(
            "--live-reads/--no-live-reads",
            help="Run declared reads that have no recorded result. On for an admin.",
            show_default=False,
        ),
    ] = None,
    concurrency: Annotated[
        int, typer.Option(metavar="N", min=1, max=256, help="Runs at a time.")
    ] = 4,
    nodes: Annotated[
        str | None,
        typer.Option(metavar="pool=NAME", help="Run on these nodes, with their keys and tools."),
    ] = None,
    results: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="BASE DRAFT", help="Two files or folders of runs scored elsewhere."),
    ] = None,
    trials: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="N N", help="With --results: only this trial of each side, or `all`."),
    ] = None,
    scale: Annotated[
        str | None,
        typer.Option(metavar="WORST:BEST", help="With --results: of the scores, if not 0:1."),
    ] = None,
    pass_at: Annotated[
        float | None,
        typer.Option(metavar="SCORE", help="With --results: the graded score that is a pass."),
    ] = None,
    columns: ColumnOption = None,
    margin: Annotated[
        str | None,
        typer.Option(metavar="POINTS", help="How close counts as the same; 10 by default."),
    ] = None,
    markdown: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write a summary for a pull request.")
    ] = None,
    traffic: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=10_000, help="Compare on N production jobs instead."),
    ] = None,
    instructions: Annotated[
        str | None, typer.Option(metavar="FILE", help="With --traffic: the draft's whole prompt.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option("--model", metavar="MODEL", help="With --traffic: the draft's model."),
    ] = None,
    baseline_model: Annotated[
        str | None, typer.Option(metavar="MODEL", help="With --traffic: if no trace names it.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="With --traffic: only jobs since then.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="With --traffic: take other jobs.")
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="With --traffic: exit 1 if a changing call differs.")
    ] = False,
    lists: Annotated[bool, typer.Option("--list", help="List the stored comparisons.")] = False,
    stored: Annotated[
        str | None, typer.Option("--show", metavar="ID", help="Show a stored comparison again.")
    ] = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Say whether a draft is better than its baseline, the same, or worse.

    With AGENT, both versions run on the cases with a live model and recorded tool results. No
    changing call is run. With --results, nothing runs: two sets of scores are paired by case.
    With --traffic, each side gets the recorded history at each model call of production jobs,
    until it first acts otherwise. No tool runs.

    It exits with 1 when the draft is worse or a case regressed, and with 2 when nothing was
    measured or the draft could not be run on some case.
    """
    with explaining_errors():
        if as_json and markdown == STANDARD_OUTPUT:
            raise GreenroomError.of("usage", "two reports go to one place", "give each its file")
        within, pool = _margin(margin), None if nodes is None else pool_in(nodes)
        if budget is not None and not budget <= 1e9:
            raise GreenroomError.of("usage", f"--budget is {budget}", "give it in dollars")
        if traffic:
            of_cases = {"--case": only, "--repeat": repeat, "--margin": margin}
            others = {"--results": results, "--markdown": markdown, "--show": stored}
            _refuse({**of_cases, **others}, "--traffic runs no cases")
            from greenroom.app.comparing.traffic.plan import TrafficPlan
            from greenroom.cli.compare.traffic import (
                compare_on_traffic,
                exit_by,
                show_traffic_report,
            )

            wanted = TrafficPlan(
                jobs=traffic,
                agent=agent,
                model=model,
                baseline_model=baseline_model,
                since=since,
                seed=seed or 0,
                budget=budget,
                at_once=concurrency,
                pool=pool,
            )
            with _shown_if_interrupted(lambda partial: show_traffic_report(partial, as_json)):
                found = compare_on_traffic(plugin, tenant, wanted, baseline, draft, instructions)
            show_traffic_report(found, as_json)
            exit_by(found, strict=strict)
        variants = {"--instructions": instructions, "--model": model, "--strict": strict or None}
        of_jobs = {"--baseline-model": baseline_model, "--since": since, "--seed": seed}
        _refuse({**variants, **of_jobs}, "there is no --traffic")
        if lists:
            from greenroom.cli.compare.versions import print_list

            print_list(plugin, tenant, agent, as_json)
            return
        if stored:
            from greenroom.cli.compare.versions import stored_comparison

            report = stored_comparison(plugin, tenant, stored)
        elif results:
            of_trials = {"AGENT": agent, "--draft": draft, "--baseline": baseline, "--case": only}
            of_trials |= {"--draft-cases": "given" * drafts_cases or None, "--nodes": nodes}
            _refuse({**of_trials, "--repeat": repeat, "--budget": budget}, "--results runs nothing")
            from greenroom.cli.compare.results import compare_files

            report = compare_files(results, trials, scale, pass_at, columns or (), within)
        else:
            of_results = {"--trials": trials, "--scale": scale, "--pass-at": pass_at}
            _refuse({**of_results, "--column": columns}, "there is no --results")
            from greenroom.app.comparing.plan import Plan
            from greenroom.cli.compare.versions import compare_versions

            plan = Plan(
                repeat=repeat or 1,
                budget=budget,
                margin=within,
                only=only or [],
                drafts_cases=drafts_cases,
                live_reads=live_reads,
                at_once=concurrency,
                pool=pool,
            )
            with _shown_if_interrupted(lambda partial: _show(partial, markdown, as_json)):
                report = compare_versions(plugin, tenant, agent, baseline, draft, plan)
        _show(report, markdown, as_json)
    raise typer.Exit(_exit_code(report))


@contextmanager
def _shown_if_interrupted(show: Callable[[Any], None]) -> Iterator[None]:
    from greenroom.app.comparing.interruption import Interrupted

    try:
        yield
    except Interrupted as stop:
        show(stop.report)
        raise


def _margin(text: str | None) -> float:
    share = share_from(text, "--margin")
    if share == 0:
        raise GreenroomError.of("usage", "no cases can show a margin of 0", "give one such as 5")
    return share or MARGIN


def _refuse(options: Mapping[str, object], why: str) -> None:
    for name, value in options.items():
        if value is not None:
            raise GreenroomError.of("usage", f"{name} has no use, as {why}", "leave it out")


def _show(report: Comparison, markdown: str | None, as_json: bool) -> None:
    """Printed first: a file that cannot be written must not cost the results of a paid run."""
    if as_json:
        output.print_json(report)
    elif markdown != STANDARD_OUTPUT:
        print_comparison(report)
    if markdown:
        from greenroom.reports.comparing import summary

        write_output(markdown, summary.render(report), marks=summary.MARKS)


def _exit_code(report: Comparison) -> int:
    if report.got_worse:
        return DOES_NOT_HOLD
    return COULD_NOT_RUN if report.could_not_run or report.partial == "stopped" else 0
