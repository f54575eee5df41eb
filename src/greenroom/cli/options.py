"""What all commands share: options, and how a command group is made."""

from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import _click
from typer.core import TyperGroup, TyperOption

PluginOption = Annotated[
    Path, typer.Option("--plugin", metavar="DIR", help="The plugin's folder.", show_default=False)
]
TenantOption = Annotated[str, typer.Option("--tenant", metavar="NAME", help="Whose store to use.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing.")]
AgentOption = Annotated[
    str | None, typer.Option("--agent", metavar="NAME", help="Only this agent's jobs.")
]
SinceOption = Annotated[
    str | None,
    typer.Option("--since", metavar="TIME", help="Only jobs since then: 12h, 7d or 2026-03-01."),
]
ByOption = Annotated[
    Literal["conversation", "trace"], typer.Option("--by", help="What counts as one job.")
]
FromOption = Annotated[
    list[str] | None,
    typer.Option("--from", metavar="PATH", help="Use these traces in place of the store."),
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="ROLE=HEADER", help="A column of a table of traces, as in job=Ticket."
    ),
]
PathsArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[PATH]...",
        help="Trace files, folders or `-`, to use in place of the store. Nothing is stored.",
    ),
]
OUT = ("--out", "--output", "-o")  # wherever a command writes a file or a folder
REASON = ("--reason", "--note")
HERE = Path()
TENANT = "default"
PORT = 4318  # where OTLP exporters send unless they are told otherwise


class FirstIsDefault(TyperGroup):
    """A group whose first command runs when no other is named."""

    def parse_args(self, ctx: _click.Context, args: list[str]) -> list[str]:
        default = next(iter(self.commands))
        at = 0
        while at < len(args) and args[at].startswith("-") and args[at] not in ("-", "--"):
            at += 2 if self._takes_a_value(args[at]) else 1
        if at < len(args) and args[at] in self.commands:
            args = [args[at], *args[:at], *args[at + 1 :]]
        elif not args or args[0] not in ctx.help_option_names:
            is_path = at >= len(args) or not args[at].isalpha() or Path(args[at][:200]).exists()
            if is_path or not get_close_matches(args[at], self.commands):
                args = [default, *args]
            else:  # a mistyped command, for which the group offers the nearest
                args = args[at:]
        return super().parse_args(ctx, args)

    def _takes_a_value(self, name: str) -> bool:
        parameters = (one for command in self.commands.values() for one in command.params)
        return any(
            isinstance(one, TyperOption) and not one.is_flag and name in one.opts
            for one in parameters
        )

    def format_options(self, ctx: _click.Context, formatter: _click.HelpFormatter) -> None:
        next(iter(self.commands.values())).format_options(ctx, formatter)
        self.format_commands(ctx, formatter)

    def collect_usage_pieces(self, ctx: _click.Context) -> list[str]:
        return ["[COMMAND]", *next(iter(self.commands.values())).collect_usage_pieces(ctx)]


def new_app(about: str | None = None, *, first_is_default: bool = False) -> typer.Typer:
    """With one command in it, the app is that command."""
    return typer.Typer(
        cls=FirstIsDefault if first_is_default else None,
        help=about,
        add_completion=False,
        no_args_is_help=about is not None and not first_is_default,
        rich_markup_mode=None,
    )
