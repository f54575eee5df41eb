"""What `flow author` prints."""

from greenroom.app.authoring.authoring import Authored
from greenroom.app.authoring.kept import KeptDraft
from greenroom.app.commands import Commands
from greenroom.app.context import Context
from greenroom.app.selection import Selection
from greenroom.authoring.drafting.screen import LITERAL_SECRET
from greenroom.cli import output
from greenroom.core.figures import count


def print_authored(context: Context, result: Authored, kept: KeptDraft, *, is_forced: bool) -> None:
    commands = Commands(context, Selection())
    draft = str(context.root / kept.file)
    again = ("flow", "author", "--name", result.name, *["--force"] * is_forced)
    if result.concerns:
        _print_concerns(result)
    elif result.draft is None:
        output.say(
            (f"No draft came from {result.model} ({result.model_failure}): {result.why}", "red"),
            "Try again, try another --model, or draft with --no-llm.",
        )
    elif result.issues:
        _print_issues(result)
        slot = next((one.slot for one in result.issues if one.is_answerable), None)
        answering = ("--answer", f"{slot}=VALUE") if slot else ()
        output.say(
            "",
            f"Nothing is in flows/ yet. The draft, with your answers so far, is {draft}.",
            output.command(commands.here(*again, *answering)),
        )
    elif result.build and not result.build.passed:
        failures = [str(one).replace(result.file, draft, 1) for one in result.build.failures]
        output.say(
            (f"{result.name} does not build, so nothing is in flows/.", "bold red"),
            *(f"  {one}" for one in failures),
            "",
            f"Edit {draft}, or give a slot another value with --answer. Then:",
            output.command(commands.here(*again)),
        )
    elif result.written and result.build:
        output.warn(result.build.warnings)
        unmeasured = len(result.build.not_measured)
        note = f" {count(unmeasured, 'thing')} could not be checked." if unmeasured else ""
        output.say(
            result.draft,
            [(f"Wrote {context.root / result.file}, which builds.", "bold green"), note],
            "A build cannot show that it does what you meant: read it before you run it.",
            output.command(commands.about(result.name, ("flow", "build"), ())),
        )
    else:
        output.say(f"Nothing was written, as an answer was refused. The draft is {draft}.")


def _print_concerns(result: Authored) -> None:
    output.say(("The brief was not drafted from: a heuristic finds it unsafe.", "bold red"))
    for one in result.concerns:
        output.say(f"  {one.code}: {one.message}" + (f": “{one.phrase}”" if one.phrase else ""))
    if any(one.code == LITERAL_SECRET for one in result.concerns):
        output.say("", "Take the secret out, and bind its variable's name in tools.yaml.")
    else:
        options = " ".join(f"--despite {one.code}" for one in result.concerns)
        output.say("", f"Reword it or, if that is mistaken, add {options}. The limits hold anyway.")


def _print_issues(result: Authored) -> None:
    output.say((f"{result.name} needs {count(len(result.issues), 'answer')}.", "bold"))
    for number, issue in enumerate(result.issues, 1):
        output.say("", [f"{number}. ", (issue.slot, "cyan"), (f"  {issue.code}", "dim")])
        output.say(f"   {issue.question}")
        if issue.choices:
            output.say((f"   Such as: {', '.join(issue.choices)}", "dim"))
