"""Runs a change of the policy, and says what came of it."""

from pathlib import Path
from typing import Annotated, TypeVar

import typer
from msgspec.structs import replace

from greenroom.app.commands import Commands
from greenroom.app.operation import Operation
from greenroom.app.policy.saving import Change, Saved
from greenroom.app.selection import Selection
from greenroom.cli import output
from greenroom.cli.policy.files import STANDARD_INPUT, draft_in
from greenroom.cli.policy.text import (
    print_effect,
    print_notes,
    print_warnings,
    print_weakenings,
    rule_line,
)
from greenroom.cli.session import Session
from greenroom.store.files.plugin_folder import PluginFolder

C = TypeVar("C", bound=Change)
InFileOption = Annotated[
    str | None,
    typer.Option("--policy", metavar="FILE", help="Change this draft, not the saved policy."),
]
DryRunOption = Annotated[
    bool, typer.Option("--dry-run", help="Say what it would do, and change nothing.")
]


def change_policy(
    run: Session,
    operation: Operation[C, Saved],
    request: C,
    file: str | None,
    *,
    dry_run: bool,
    as_json: bool,
) -> None:
    limits = run.context.limits
    saved = run.call(operation, replace(request, draft=draft_in(file, limits), dry_run=dry_run))
    if file == STANDARD_INPUT and not as_json:
        typer.echo(saved.text, nl=False)
        return
    if file not in (None, STANDARD_INPUT) and saved.text and not dry_run:
        PluginFolder(Path(), limits).write_text(str(file), saved.text)
    if saved.approval and not saved.change:
        output.complain("warning", saved.approval)
    if as_json:
        output.print_json(saved)
        return
    if saved.summary == "no change":
        output.say("The policy says so already; nothing was changed.")
    elif saved.change:
        output.say(f"Waiting for another admin, as {saved.change}: {saved.summary}.")
    elif dry_run:
        output.say(f"Nothing was saved. It would have {saved.summary}.")
    else:
        where = f"Changed {file}" if file else f"Saved as version {saved.version}"
        output.say(f"{where}: {saved.summary}.")
    if saved.rule:
        output.say(["  ", *rule_line(saved.rule)])
        if saved.rule.has_ended(run.context.now()):
            output.say(("  It has ended already, so it does nothing.", "yellow"))
    if saved.weakenings:
        needs = "Nothing has changed yet. It needs" if saved.change else "It would need"
        output.say((f"{needs} a second admin:", "bold"))
        print_weakenings(saved.weakenings)
    elif saved.effect and saved.effect.verdict in ("loosens", "may_loosen"):
        print_effect(saved.effect)
    if saved.change:
        show = Commands(run.context, Selection()).here("change", "show", saved.change)
        output.say(saved.approval or "", output.command(show))
    print_warnings(saved.warnings)
    print_notes(saved.notes)
