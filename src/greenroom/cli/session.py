"""Runs a command's body: here or on an edge, with errors turned into messages and exit codes."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import typer
from typer._click.globals import get_current_context

from greenroom.app.context import Context
from greenroom.app.opening import open_context, tenant_to_use
from greenroom.app.operation import Operation, Q, R, checked
from greenroom.app.progress import Progress, Silent
from greenroom.app.tenant import Tenant, limits_from
from greenroom.cli import output
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import GreenroomError

if TYPE_CHECKING:
    from greenroom.connectors.edge import EdgeClient

DOES_NOT_HOLD = 1
COULD_NOT_RUN = 2
_OPERATION = re.compile(r"^\w+(?:\.[\w-]+)+(?= needs )")


@dataclass
class Session:
    context: Context  # with an edge, only its folder is used
    edge: "EdgeClient | None" = None

    def call(self, operation: Operation[Q, R], request: Q) -> R:
        if self.edge is None:
            return operation(self.context, checked(request))
        result: R = self.edge.call(operation.name, request, operation.result_type)
        return result

    def here_only(self, command: str) -> Context:
        if self.edge is not None:
            raise local_only(command)
        return self.context


def local_only(command: str) -> GreenroomError:
    message = f"`greenroom {command}` works on the store's own files, not through an edge"
    return GreenroomError.of("local-only", message, "run it there, with GREENROOM_URL unset")


def shown_progress() -> Progress:
    return _Bars() if sys.stderr.isatty() else Silent()


@contextmanager
def explaining_errors() -> Iterator[None]:
    try:
        yield
    except GreenroomError as error:
        for diagnostic in error.diagnostics:
            output.complain("error", _as_typed(diagnostic))
        raise typer.Exit(COULD_NOT_RUN) from None
    except UnicodeEncodeError:  # the shell passed bytes that are no text
        if all(word.isprintable() for word in sys.argv):
            raise
        output.complain("error", "an argument is not valid UTF-8; rename the file or retype it")
        raise typer.Exit(COULD_NOT_RUN) from None


def _as_typed(diagnostic: Diagnostic) -> str:
    """A refusal names an operation, and the user knows only the command."""
    running = get_current_context(silent=True)
    if diagnostic.code != "forbidden" or running is None:
        return str(diagnostic)
    words = running.command_path.partition(" ")[2]
    return _OPERATION.sub(lambda _: f"`greenroom {words}`", str(diagnostic))


@contextmanager
def session(
    plugin: Path,
    tenant: str,
    files: Sequence[str] | None = None,
    columns: Sequence[str] | None = None,
    environment: Mapping[str, str] = os.environ,
) -> Iterator[Session]:
    """Files are read here, in place of any store. Otherwise GREENROOM_URL names the edge."""
    progress = shown_progress()
    url = None if files else environment.get("GREENROOM_URL", "").strip()
    with explaining_errors():
        if columns and not files:
            message = "--column describes trace files, and none is named"
            raise GreenroomError.of("usage", message, "name the table, or leave out --column")
        if url:
            from greenroom.connectors.edge import EdgeClient

            token = environment.get("GREENROOM_TOKEN", "").strip()
            tenant_to_use(tenant, token)
            context = Context(Tenant("default", plugin, None, limits_from(environment)))
            context.progress = progress
            yield Session(context, EdgeClient(url, token))
            return
        with open_context(
            plugin, tenant, environment, progress, files or (), columns or ()
        ) as context:
            output.warn(context.warnings)
            yield Session(context)


class _Bars:
    @contextmanager
    def stage(self, name: str, total: int | None) -> Iterator[Callable[[int], None]]:
        from rich.progress import Progress as Bars  # only a terminal pays for importing it

        with Bars(console=output.console(stderr=True), transient=True) as progress:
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
        message = "nothing was changed, as no answer came"
        raise GreenroomError.of("unconfirmed", message, "pass --yes to go ahead without asking")
    if answer.lower() not in ("y", "yes"):
        output.say("Nothing was changed.", stderr=True)
        raise typer.Exit(DOES_NOT_HOLD)
