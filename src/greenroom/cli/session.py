"""Runs a command's body: opens its context, and turns errors into messages and exit codes."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import typer

from greenroom.app.context import Context
from greenroom.cli import output
from greenroom.core.errors import GreenroomError

DOES_NOT_HOLD = 1
COULD_NOT_RUN = 2


@contextmanager
def explaining_errors() -> Iterator[None]:
    try:
        yield
    except GreenroomError as error:
        for diagnostic in error.diagnostics:
            output.complain("error", str(diagnostic))
        raise typer.Exit(COULD_NOT_RUN) from None
    except UnicodeEncodeError:  # the shell passed bytes that are no text
        if all(word.isprintable() for word in sys.argv):
            raise
        output.complain("error", "an argument is not valid UTF-8; rename the file or retype it")
        raise typer.Exit(COULD_NOT_RUN) from None


@contextmanager
def session(
    plugin: Path, tenant: str, environment: Mapping[str, str] = os.environ
) -> Iterator[Context]:
    progress = _Bars() if sys.stderr.isatty() else None
    with explaining_errors(), Context(plugin, tenant, environment, progress) as context:
        yield context


class _Bars:
    @contextmanager
    def stage(self, name: str, total: int | None) -> Iterator[Callable[[int], None]]:
        from rich.progress import Progress  # only a terminal pays for importing it

        with Progress(console=output.console(stderr=True), transient=True) as progress:
            task = progress.add_task(name, total=total)
            yield lambda amount: progress.advance(task, amount)


def ask(question: str) -> str | None:
    """One line from standard input, or None when there is no one to answer."""
    sys.stderr.write(f"{output.printable(question)} ")
    sys.stderr.flush()
    line = sys.stdin.readline()
    if not line or not sys.stdin.isatty():
        sys.stderr.write("\n")
    return line.strip() if line else None


def confirm(question: str) -> None:
    """Returns on a yes, and ends the command otherwise."""
    answer = ask(f"{question} [y/N]")
    if answer is None:
        message = "nothing was written, as no answer came"
        raise GreenroomError.of("unconfirmed", message, "pass --yes to write without asking")
    if answer.lower() not in ("y", "yes"):
        output.say("Nothing was written.", stderr=True)
        raise typer.Exit(DOES_NOT_HOLD)
