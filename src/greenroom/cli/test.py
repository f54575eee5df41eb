"""`greenroom test`."""

from typing import Annotated

import typer

from greenroom.app.testing.stages import LiveToolsUse
from greenroom.app.testing.suite import Suite, run_suite
from greenroom.app.testing.testing import Way
from greenroom.cli import output, test_text
from greenroom.cli.options import HERE, TENANT, JsonOption, PluginOption, TenantOption, new_app
from greenroom.cli.session import COULD_NOT_RUN, DOES_NOT_HOLD, Session, session
from greenroom.core.access import ADMINISTER
from greenroom.core.errors import GreenroomError
from greenroom.evals.results import Mode, SuiteResult
from greenroom.policy.rules import Policy

app = new_app()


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
    allow_stale: Annotated[
        bool, typer.Option("--allow-stale", help="Exit with 0 for a stale case whose checks hold.")
    ] = False,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Run the cases. By default they replay their recordings, with no key, cost or side effect.

    It exits with 1 when a case fails, errors or is stale, and with 2 when none could be run.
    """
    mode: Mode = "record" if record else "live" if live else "replay"
    by_mode: dict[Mode, LiveToolsUse] = {"replay": "none", "record": "all", "live": "reads"}
    tools = by_mode[mode] if live_tools is None else "all" if live_tools else "none"
    way = Way(mode, tools, repeat, min_pass_rate / 100, allow_stale, only_stale, agent)
    with session(plugin, tenant) as run:
        if record and live:
            raise GreenroomError.of("usage", "--record runs live already", "leave out --live")
        if only_stale and not record:
            raise GreenroomError.of("usage", "--stale says what to record", "add --record")
        if repeat > 1 and not live:
            raise GreenroomError.of("usage", "only a live run can go otherwise", "add --live")
        suite = Suite(way, only or (), concurrency, budget, _tenants_policy(run, tools))
        progress = test_text.print_progress if mode != "replay" else test_text.no_progress
        result = run_suite(run.context, suite, progress)
    if as_json:
        output.print_json(result)
    else:
        test_text.print_result(result)
    raise typer.Exit(_exit_code(result, allow_stale))


def _tenants_policy(run: Session, tools: LiveToolsUse) -> Policy | None:
    if tools == "none":
        return None
    from greenroom.app.policy.showing import VersionQuery, show_policy  # a replay never reads it

    run.context.require(ADMINISTER, "testing")
    return run.call(show_policy, VersionQuery())


def _exit_code(result: SuiteResult, allow_stale: bool) -> int:
    """A case that cannot be run as it is written is reported, and holds nothing up."""
    if result.errored == len(result.cases):
        return COULD_NOT_RUN
    held = result.passed + result.stale * allow_stale
    unwritten = sum(one.message in ("it has no checks", "it has no input") for one in result.cases)
    return 0 if held and held + unwritten == len(result.cases) else DOES_NOT_HOLD
