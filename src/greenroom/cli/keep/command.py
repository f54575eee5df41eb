"""`greenroom keep`."""

from functools import partial
from typing import Annotated

import typer

from greenroom.app.cases.drafts import Draft, prepare, write_draft
from greenroom.app.cases.keeping import JobToKeep, finish_keeping, records_to_keep
from greenroom.app.commands import Commands
from greenroom.app.selection import Selection
from greenroom.cli import output
from greenroom.cli.keep import text as keep_text
from greenroom.cli.options import (
    HERE,
    TENANT,
    ByOption,
    ColumnOption,
    FromOption,
    JsonOption,
    PluginOption,
    TenantOption,
    YesOption,
    new_app,
)
from greenroom.cli.session import ask, confirm, session
from greenroom.evals.keep import Expectation

app = new_app()
_Names = list[str] | None


@app.command()
def keep(
    job: Annotated[str, typer.Argument(metavar="JOB", help="A job's id, or the start of one.")],
    should_call: Annotated[
        _Names, typer.Option(metavar="FUNCTION", help="It should have called this.")
    ] = None,
    should_not_call: Annotated[
        _Names, typer.Option(metavar="FUNCTION", help="It should never have called this.")
    ] = None,
    should_say: Annotated[
        _Names, typer.Option(metavar="TEXT", help="Its answer should have held this.")
    ] = None,
    no_other_changes: Annotated[
        bool, typer.Option("--no-other-changes", help="It should have changed nothing else.")
    ] = False,
    as_recorded: Annotated[
        bool, typer.Option("--as-recorded", help="What it did was right, whatever its score.")
    ] = False,
    turn: Annotated[int | None, typer.Option(metavar="N", help="Keep only this turn.")] = None,
    redact: Annotated[
        _Names, typer.Option(metavar="TEXT", help="Replace this with a placeholder too.")
    ] = None,
    yes: YesOption = False,
    no_verify: Annotated[
        bool, typer.Option("--no-verify", help="Write the files, and run nothing.")
    ] = False,
    by: ByOption = "conversation",
    files: FromOption = None,
    columns: ColumnOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Keep a job as test cases.

    Shows the cases and recordings that become source, then writes them under evals/. Where the
    plugin has the agent, it runs each case three times against the live model, with recorded tool
    results, and labels it regression, flaky or not reproduced.

    For a job that failed or scored low, it asks what should have happened; the --should options
    answer that in advance. Unanswered, the case has no checks and covers nothing.
    """
    expectation = Expectation(
        calls=should_call or [],
        never_calls=should_not_call or [],
        contains=should_say or [],
        no_changes=no_other_changes,
        as_recorded=as_recorded,
        turn=turn,
    )
    with session(plugin, tenant, files, columns) as run:
        context = run.context
        source = run.call(records_to_keep, JobToKeep(job=job, by=by))
        plan = partial(prepare, context, source, redact=redact or [])
        prepared = plan(expectation)
        if prepared.draft.doubt and not prepared.draft.has_checks and not yes:
            prepared = plan(_ask_what_should_have_happened(prepared.draft, turn))
        draft = prepared.draft
        if not draft.already_kept:
            keep_text.print_drafts([draft], stderr=as_json, asks=not yes)
            if not yes:
                if draft.can_verify and not no_verify:
                    output.say(keep_text.WILL_VERIFY, stderr=True)
                confirm("Write it into the plugin's source?")
        write_draft(context.folder, draft)
        kept = finish_keeping(context, prepared, verifies=not no_verify)
        if as_json:
            output.print_json(kept)
        else:
            again = Commands(context, Selection(by=by)).keep(draft.job)
            keep_text.print_kept(draft, kept, context.root, again)


def _ask_what_should_have_happened(draft: Draft, turn: int | None) -> Expectation:
    keep_text.print_turns(draft)
    if (ask("Was what it did right all the same? [y/N]") or "").lower() in ("y", "yes"):
        return Expectation(as_recorded=True, turn=turn)
    output.say("What should have happened? Leave a line empty to skip it.", stderr=True)
    while turn is None and len(draft.turns) > 1:
        answer = ask(f"  In which turn did it go wrong? [{draft.turn}]")
        if not answer:
            break
        turn = next((one.number for one in draft.turns if str(one.number) == answer), None)
    calls = _names(ask("  Functions that it should have called:"))
    never_calls = _names(ask("  Functions that it should not have called:"))
    said = ask("  Text that its answer should have held:")
    no_changes = ask("  Should it have changed nothing else? [y/N]") or ""
    return Expectation(
        calls=calls,
        never_calls=never_calls,
        contains=[said] if said else [],
        no_changes=no_changes.lower() in ("y", "yes"),
        turn=turn,
    )


def _names(answer: str | None) -> list[str]:
    return (answer or "").replace(",", " ").split()
