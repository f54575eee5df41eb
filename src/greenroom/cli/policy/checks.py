"""`greenroom policy check`, `load` and `diff`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from greenroom.app.policy.checking import (
    Check,
    Checked,
    Comparison,
    Side,
    check_call,
    diff_policies,
)
from greenroom.app.policy.counting import Load, LoadQuery, count_prompts
from greenroom.cli import output
from greenroom.cli.options import (
    HERE,
    TENANT,
    ColumnOption,
    FromOption,
    JsonOption,
    PluginOption,
    TenantOption,
    new_app,
)
from greenroom.cli.output import Line
from greenroom.cli.policy.files import DraftOption, draft_in, need_a_draft, read_policy_file
from greenroom.cli.policy.text import action_word, print_effect, print_notes
from greenroom.cli.policy.window import DaysOption, SinceDaysOption, days_from
from greenroom.cli.session import DOES_NOT_HOLD, session
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import count
from greenroom.core.limits import Limits
from greenroom.policy import spelling
from greenroom.policy.situation import Situation
from greenroom.reports.policy import wording

app = new_app()
Text = str | None
Texts = list[str] | None
_VERSION = re.compile(r"v?([0-9]{1,9})")


@app.command()
def check(
    function: Annotated[str, typer.Argument(metavar="FUNCTION", help="The function's name.")],
    args: Annotated[str, typer.Option(metavar="JSON", help="Its arguments.")] = "{}",
    agent: Annotated[Text, typer.Option(metavar="NAME", help="The agent or flow.")] = None,
    tainted: Annotated[
        bool, typer.Option("--tainted", help="The job has read an untrusted result.")
    ] = False,
    level: Annotated[Text, typer.Option(metavar="NAME", help="The job's level.")] = None,
    at: Annotated[Text, typer.Option(metavar="TIME", help="A time, or a length from now.")] = None,
    after: Annotated[
        Texts, typer.Option(metavar="FUNCTION", help="An earlier call of the job; in order.")
    ] = None,
    origins: Annotated[
        Texts, typer.Option("--origin", metavar="ARG=ORIGIN", help="Where a value came from.")
    ] = None,
    user: Annotated[Text, typer.Option(metavar="NAME", help="Who started the job.")] = None,
    role: Annotated[Text, typer.Option("--role", metavar="ROLE", help="Their role.")] = None,
    teams: Annotated[Texts, typer.Option("--team", metavar="NAME", help="Their team.")] = None,
    for_plugin: Annotated[Text, typer.Option(metavar="NAME", help="The job's plugin.")] = None,
    file: DraftOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Say what the policy decides for one call. It exits with 0 whatever the decision."""
    with session(plugin, tenant) as run:
        came_from = spelling.origins_from(origins or ())
        if any(len(named) != 1 for named in came_from.values()):
            raise GreenroomError.of("usage", "a value has one origin", "write it as to=untrusted")
        call = Situation(
            function=function,
            args=spelling.arguments_from(args, run.context.limits),
            at=at,
            agent=agent,
            plugin=for_plugin,
            user=user,
            role=role,
            teams=tuple(teams or ()),
            tainted=tainted,
            level=level,
            after=tuple(after or ()),
            origins={argument: named[0] for argument, named in came_from.items()},
        )
        checked = run.call(check_call, Check(call=call, draft=draft_in(file, run.context.limits)))
    notes = ((note, "dim") for note in checked.notes)
    output.report(checked, as_json, *_decision_lines(checked), *notes)


def _decision_lines(checked: Checked) -> list[Line]:
    guess = ", a guess from its name" if checked.guessed else ""
    why = f"by {checked.rule}" if checked.rule else "by the default of its class"
    lines: list[Line] = [
        [action_word(checked.decision), f" {checked.function}, {why}"],
        (f"  class: {checked.function_class}{guess}", "dim"),
    ]
    lines += (
        [(f"  the plugin declares no such function; {checked.hint}", "yellow")]
        if checked.hint
        else []
    )
    lines += [f"  reason: {checked.reason}"] if checked.reason else []
    for error in checked.errors:
        lines.append([(f"  the condition of {error.rule} errors: ", "yellow"), error.message])
    for shadow in checked.would_have:
        lines.append(
            [f"  {shadow.rule}, in shadow, would have said ", action_word(shadow.decision)]
        )
    return lines


@app.command()
def load(
    days: DaysOption = None,
    since: SinceDaysOption = None,
    file: DraftOption = None,
    files: FromOption = None,
    columns: ColumnOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Count how often each rule would have asked a person."""
    with session(plugin, tenant, files, columns) as run:
        need_a_draft(file, files)
        days = days_from(days, since, run.context.now())
        query = LoadQuery(days=days, draft=draft_in(file, run.context.limits))
        counted = run.call(count_prompts, query)
    if as_json:
        output.print_json(counted)
    else:
        _print_load(counted)


def _print_load(counted: Load) -> None:
    days = count(counted.days, "day")
    if not counted.jobs:
        output.say(f"No job ran in the last {days}. Raise --days, or `greenroom import` traces.")
        return
    asks = "at most " * counted.upper_bound + count(counted.calls, "call")
    said = f"The policy asks about {asks} of {count(counted.jobs, 'job')} in {days}"
    output.say((f"{said}: {wording.per_day(counted.per_day)} a day.", "bold"))
    rows: list[list[Line]] = [
        [
            [wording.decider(row.rule), (" (shadow)" * row.shadow, "dim")],
            row.match,
            wording.bounded(row, f"{row.calls:,}"),
            wording.bounded(row, wording.per_day(row.per_day)),
            (f"{row.by_error:,}", "yellow" if row.by_error else "dim"),
        ]
        for row in counted.rules + counted.defaults
    ]
    if rows:
        output.say("")
        output.table(("Rule", "Match", "Calls", "Per day", "By an error"), rows, right=[2, 3, 4])
    print_notes(counted.notes)


@app.command()
def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="A file, a version, or `current`.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The same.")],
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 unless it is the same or tighter.")
    ] = False,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Say whether NEW decides any call more loosely than OLD, with an example."""
    with session(plugin, tenant) as run:
        if old == new == "-":
            raise GreenroomError.of("usage", "standard input can be only one of the two")
        sides = [_side(name, run.context.limits) for name in (old, new)]
        difference = run.call(diff_policies, Comparison(old=sides[0], new=sides[1]))
    if as_json:
        output.print_json(difference)
    else:
        print_effect(difference)
    if strict and difference.verdict not in ("same", "tightens"):
        raise typer.Exit(DOES_NOT_HOLD)


def _side(name: str, limits: Limits) -> Side:
    number = _VERSION.fullmatch(name)
    if (number or name == "current") and not Path(name).is_file():
        return Side(version=int(number[1]) if number else None)
    return Side(draft=read_policy_file(name, limits))
