"""The `greenroom` command. A command's module is imported only when that command is called."""

import errno
import gc
import os
import sys
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer
from typer import _click
from typer.core import TyperCommand, TyperGroup

from greenroom import __version__
from greenroom.cli.interrupts import ending_quietly, keep_out_of_logs

# Each command's module, and its line in `greenroom --help`.
COMMANDS = {
    "demo": ("demo", "Make a sample plugin with synthetic traces, and show its coverage."),
    "coverage": (
        "coverage.command",
        "How much of the agent's behaviour the cases check, and the gaps.",
    ),
    "import": ("importing", "Read trace files into the store."),
    "job": ("job.command", "List, show, mark, answer, cancel and erase jobs."),
    "keep": ("keep.command", "Keep a job as test cases."),
    "agent": ("agent", "Write an agent file from an imported job."),
    "test": ("test.command", "Run the cases: replayed from their recordings, recorded, or live."),
    "compare": (
        "compare.command",
        "Say whether a draft is better than its baseline, the same, or worse.",
    ),
    "case": ("case", "List cases, import other tools' tests, and export."),
    "init": ("init", "Write the guessed classes and capabilities as files to correct."),
    "catalog": ("catalog", "Show each function's class, schema and calls; confirm guesses."),
    "map": ("map", "Show the capabilities, and set their risk and money fields."),
    "policy": ("policy", "Write tool rules; check, lint, count and backtest them."),
    "change": ("change", "Review, approve and deny changes that wait for an admin."),
    "flow": (
        "flow.command",
        "Build flows against their schemas and limits; author one from a brief.",
    ),
    "corpus": ("corpus.command", "Hold a corpus of briefs and flows to its declared outcomes."),
    "run": ("run", "Run an agent or a flow, with every call through the policy."),
    "mcp": ("mcp.command", "Serve the plugin's tools to an MCP client, through the policy."),
    "approval": ("approval", "List, approve and deny what jobs wait for."),
    "notify": ("notify", "Send approvals, ending rules and pending changes to webhooks."),
    "plugin": ("plugin.command", "Check, save, install and roll back the plugin."),
    "release": ("release.command", "Check a revision for release, and seal the evidence."),
    "report": ("report", "Verify a sealed report against its sidecar and its rows."),
    "explain": ("explain", "Say what the plugin may do: a drawing and a page for an auditor."),
    "doctor": ("doctor", "Check the plugin, the policy and the store, with a fix for each."),
    "serve": ("serve", "Run the edge: the OTLP receiver, the API and the studio."),
    "node": ("node.command", "Run a pool's jobs as a Temporal worker, and list the nodes."),
    "user": ("user", "Add, change and remove users."),
    "team": ("team", "Group users into teams."),
    "token": ("token", "Add, list and revoke tokens."),
    "tenant": ("tenant", "Add and list tenants."),
    "audit": ("audit", "List, export and verify the audit trail."),
    "retention": ("retention", "Show and set how long jobs are kept."),
    "store": ("store", "Move the store to another database."),
    "backup": ("backup", "Copy the store while it is in use."),
}
_SHARED_OPTIONS = ("--plugin", "--tenant")


class _Commands(TyperGroup):
    def __init__(self, **settings: object) -> None:
        super().__init__(**settings)  # type: ignore[arg-type]
        for name, (_, summary) in COMMANDS.items():
            self.add_command(TyperCommand(name, short_help=summary))

    def parse_args(self, ctx: _click.Context, args: list[str]) -> list[str]:
        """Options that every command has may also come before its name."""
        shared: list[str] = []
        while args and (args[0] == "--json" or args[0].partition("=")[0] in _SHARED_OPTIONS):
            taken = 2 if args[0] in _SHARED_OPTIONS else 1
            shared, args = shared + args[:taken], args[taken:]
        end = args.index("--") if "--" in args else len(args)
        return super().parse_args(ctx, [*args[:end], *shared, *args[end:]])

    def resolve_command(
        self, ctx: _click.Context, args: list[str]
    ) -> tuple[str | None, _click.Command | None, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        keep_out_of_logs()
        command = load_command(name) if name else None
        _start_collecting()
        return name, command, rest


def _start_collecting() -> None:
    """What is imported stays for good, so no collection walks over it, not even the last."""
    if not gc.isenabled():
        gc.freeze()
        gc.enable()


@cache
def load_command(name: str) -> _click.Command:
    return typer.main.get_command(import_module(f"greenroom.cli.{COMMANDS[name][0]}").app)


app = typer.Typer(
    cls=_Commands,
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,  # rich alone would double the time to `--help`
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"greenroom {__version__}")
        raise typer.Exit


@app.callback()
def greenroom(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    """Learn what your agent does in production that no test checks.

    Start with `greenroom demo`, or with `greenroom coverage FILE` on your own traces.
    """


def main() -> None:
    gc.set_threshold(200_000)  # bulk work makes millions of objects and few cycles
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, Path(os.devnull).open("r" if name == "stdin" else "w"))  # noqa: SIM115
        getattr(sys, name).reconfigure(errors="replace")
    try:
        with ending_quietly():
            app(prog_name="greenroom")
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.stderr.write(f"error: cannot write the output: {error.strerror}\n")
        sys.exit(2)
    finally:
        if "mmdr" not in sys.modules:  # its bindings would report what is frozen as a leak
            gc.freeze()  # spares the interpreter a last walk over them all
