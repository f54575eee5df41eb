"""Writes docs/commands.md from the commands' own help: `make docs`."""

from collections.abc import Iterator

from typer import _click
from typer.core import TyperGroup

from greenroom.cli.main import COMMANDS, load_command

_INTRODUCTION = """\
# Commands

This page is generated from the commands' help by `make docs`.

Every command works on the plugin in the current folder, or in `--plugin DIR`. With `--json` it
prints one JSON document on standard output; progress and warnings go to standard error.

| Exit code | Meaning |
|---|---|
| 0 | Done |
| 1 | It ran, and what it checks does not hold |
| 2 | It could not run: usage or input |
"""


def reference() -> str:
    fresh = load_command.__wrapped__  # a command that has run keeps its caller's help option
    sections = (text for name in COMMANDS for text in _sections(name, fresh(name)))
    return "\n".join([_INTRODUCTION, *sections])


def _sections(name: str, command: _click.Command) -> Iterator[str]:
    if isinstance(command, TyperGroup):
        for inner_name, inner in command.commands.items():
            if not inner.hidden:
                yield from _sections(f"{name} {inner_name}", inner)
        return
    context = _click.Context(command, info_name=f"greenroom {name}", terminal_width=98)
    yield f"## greenroom {name}\n\n```text\n{command.get_help(context)}\n```\n"


if __name__ == "__main__":
    print(reference(), end="")
