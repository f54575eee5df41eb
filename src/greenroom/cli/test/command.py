"""`greenroom test`."""

from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from greenroom.app.testing.stages import LiveToolsUse
from greenroom.app.testing.suite import Suite, run_suite
from greenroom.app.testing.testing import Way
from greenroom.cli import output
from greenroom.cli.files import STANDARD_OUTPUT, write_output
from greenroom.cli.options import HERE, TENANT, JsonOption, PluginOption, TenantOption, new_app
from greenroom.cli.session import COULD_NOT_RUN, DOES_NOT_HOLD, Session, session
from greenroom.cli.test import text as test_text
from greenroom.cli.thresholds import share_from
from greenroom.core.access import ADMINISTER
from greenroom.core.errors import GreenroomError
from greenroom.core.pools import pool_in
from greenroom.evals.branches.report import FILE
from greenroom.evals.results import Mode
from greenroom.evals.suite_report import SuiteReport, holds, is_unwritten
from greenroom.policy.rules import Policy
from greenroom.reports.testing.wording import paths_shortfall

if TYPE_CHECKING:
    from greenroom.app.lending.testing import Nodes

app = new_app()
TOOLS_BY_MODE: dict[Mode, LiveToolsUse] = {"replay": "none", "record": "all", "live": "reads"}


@app.command("test")
def run_tests(
    only: Annotated[
        list[str] | None,
        typer.Argument(metavar="[CASE]...", help="Ids, patterns with `*`, files or folders."),
    ] = None,
    record: Annotated[
        bool, typer.Option("--record", help="Run model and tools live, and write the recordings.")
    ] = False,
    only_stale: Annotated[
        bool, typer.Option("--stale", help="With --record: only where it is stale or missing.")
    ] = False,
    live: Annotated[
        bool, typer.Option("--live", help="Run the model live, with recorded tool results.")
    ] = False,
    live_tools: Annotated[
        bool | None,
        typer.Option(
            "--live-tools/--no-live-tools",
            help="Really run every tool, or none. By default --record runs all, and --live "
            "the declared reads that have no recorded result.",
            show_default=False,
        ),
    ] = None,
    repeat: Annotated[
        int, typer.Option(metavar="N", min=1, max=1000, help="With --live: runs of each case.")
    ] = 1,
    min_pass_rate: Annotated[
        float, typer.Option(metavar="PERCENT", min=1, max=100, help="Of a case's runs, to pass.")
    ] = 100,
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this agent's or flow's cases.")
    ] = None,
    concurrency: Annotated[
        int, typer.Option(metavar="N", min=1, max=256, help="Runs at a time.")
    ] = 4,
    budget: Annotated[
        float | None, typer.Option(metavar="DOLLARS", min=0, help="Call no model past this cost.")
    ] = None,
    nodes: Annotated[
        str | None,
        typer.Option(metavar="pool=NAME", help="With --live or --record: run on these nodes."),
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="A replay that differs from its recording is stale.")
    ] = False,
    allow_stale: Annotated[
        bool, typer.Option("--allow-stale", help="Exit with 0 for a stale case whose checks hold.")
    ] = False,
    coverage: Annotated[
        bool, typer.Option("--coverage", help=f"Count the branches reached, and write {FILE}.")
    ] = False,
    minimum: Annotated[
        str | None,
        typer.Option("--min", metavar="PERCENT", help="Exit with 1 below this share of branches."),
    ] = None,
    junit: Annotated[str | None, typer.Option(metavar="FILE", help="Also write JUnit XML.")] = None,
    markdown: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write a summary for a pull request.")
    ] = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Run the cases. By default they replay their recordings, with no key, cost or side effect.

    It exits with 1 when a case fails, errors or is stale, and with 2 when none could be run.
    """
    mode: Mode = "record" if record else "live" if live else "replay"
    tools = TOOLS_BY_MODE[mode] if live_tools is None else "all" if live_tools else "none"
    way = Way(mode, tools, repeat, min_pass_rate / 100, allow_stale, only_stale, agent, strict)
    printed = [junit, markdown].count(STANDARD_OUTPUT)
    with session(plugin, tenant) as run:
        if printed + as_json > 1 or (junit and junit == markdown):
            raise GreenroomError.of("usage", "two reports go to one place", "give each its file")
        if record and live:
            raise GreenroomError.of("usage", "--record runs live already", "leave out --live")
        if only_stale and not record:
            raise GreenroomError.of("usage", "--stale says what to record", "add --record")
        if repeat > 1 and not live:
            raise GreenroomError.of("usage", "only a live run can go otherwise", "add --live")
        if nodes is not None and mode == "replay":
            raise GreenroomError.of("usage", "a replay needs no node", "add --live or --record")
        least = share_from(minimum, "--min")
        suite = Suite(
            way,
            only or (),
            concurrency,
            budget,
            None if nodes else tenants_policy(run, tools),  # a node reads it itself
            measures_paths=coverage or least is not None,
            least_paths=least,
            nodes=None if nodes is None else _nodes(run, nodes),
        )
        progress = test_text.print_progress if mode != "replay" else test_text.no_progress
        result = run_suite(run.context, suite, progress)
        # Printed first: a file that cannot be written must not cost the results of a paid run.
        if as_json:
            output.print_json(result)
        elif not printed:
            test_text.print_result(result)
            if result.coverage:
                test_text.print_coverage(result.coverage)
        _write_files(run, result, junit, markdown, allow_stale)
    if failure := paths_shortfall(result.coverage):
        output.complain("failed", failure)
    raise typer.Exit(_exit_code(result, allow_stale))


def _nodes(run: Session, selector: str) -> "Nodes":
    from greenroom.app.lending.testing import Nodes

    return Nodes(pool_in(selector), run.call)


def _write_files(
    run: Session, result: SuiteReport, junit: str | None, markdown: str | None, allow_stale: bool
) -> None:
    if junit:
        from greenroom.reports.testing import junit as junit_report

        text = junit_report.render(result, allow_stale=allow_stale)
        write_output(junit, text, marks=junit_report.MARKS)
    if markdown:
        from greenroom.reports.testing import summary

        write_output(markdown, summary.render(result), marks=summary.MARKS)
    if result.coverage and result.coverage.is_kept:
        data = msgspec.json.format(msgspec.json.encode(result.coverage), indent=2)
        run.context.folder.write_text(FILE, f"{data.decode()}\n")


def tenants_policy(run: Session, tools: LiveToolsUse) -> Policy | None:
    if tools == "none":
        return None
    from greenroom.app.policy.showing import VersionQuery, show_policy  # a replay never reads it

    run.context.require(ADMINISTER, "testing")
    return run.call(show_policy, VersionQuery())


def _exit_code(result: SuiteReport, allow_stale: bool) -> int:
    if result.errored == len(result.cases):
        return COULD_NOT_RUN
    judged = [case for case in result.cases if not is_unwritten(case)]
    is_green = judged and all(holds(case, allow_stale=allow_stale) for case in judged)
    return 0 if is_green and not paths_shortfall(result.coverage) else DOES_NOT_HOLD
