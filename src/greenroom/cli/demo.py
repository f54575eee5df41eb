"""`greenroom demo`."""

import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from greenroom.app.commands import Commands
from greenroom.app.coverage.reporting import CoverageRequest, report_coverage
from greenroom.app.sample.demo import make_folder, set_up_demo
from greenroom.app.selection import Selection
from greenroom.cli import output
from greenroom.cli.coverage import text as coverage_text
from greenroom.cli.options import TENANT, JsonOption, new_app
from greenroom.cli.session import explaining_errors, session

app = new_app()
_BROKEN = "My order A-1001 arrived broken"


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[FOLDER]", help="Where to make it.")] = Path(
        "greenroom-demo"
    ),
    plugin: Annotated[Path | None, typer.Option(hidden=True)] = None,
    as_json: JsonOption = False,
) -> None:
    """Make a sample support plugin with synthetic traces, and show its coverage."""
    folder = plugin or folder
    with explaining_errors():
        make_folder(folder)
    # Synthetic jobs must never reach a real store, so the environment is not heeded.
    with session(folder, TENANT, environment={}) as run:
        set_up_demo(run.context)
        report = run.call(report_coverage, CoverageRequest())
        commands = Commands(run.context, Selection())
    for name in filter(os.environ.get, ("GREENROOM_DB", "GREENROOM_URL", "GREENROOM_TOKEN")):
        output.complain("warning", f"the demo has a store of its own; unset {name} to use it")
    if as_json:
        output.print_json(report)
        return
    said = f"{folder}/ holds a sample shop's support plugin. Its traces are synthetic: a seeded"
    output.say((f"{said} generator made them, and no model ran.", "yellow"), "")
    coverage_text.print_report(report, None, top=3)
    output.warn(report.warnings)
    example = report.untested_paths[0].example if report.untested_paths else None
    _print_next_steps(commands, example, str(folder / "draft-policy.yaml"))


def _print_next_steps(commands: Commands, example: str | None, draft: str) -> None:
    steps = {}
    if shutil.which("greenroom") is None and sys.prefix != sys.base_prefix:
        activate = Path(os.path.relpath(sys.prefix), "bin", "activate")
        steps["Put the command on your path"] = f". {shlex.quote(str(activate))}"
    if example:
        steps["Look at a job that no case checks"] = commands.here("job", "show", example)
    steps |= {
        "Close the three biggest gaps": commands.here("coverage", "suggest", "--keep", "3"),
        "See the new score as a page": commands.here("coverage", "--html", "coverage.html"),
        "Backtest a refund limit": commands.here(
            "policy", "backtest", "--policy", draft, "--against", "ungated"
        ),
        "Record what is missing, and test": commands.here("test", "--record", "--stale"),
        "Run its agent (a scripted model)": commands.here("run", "support", _BROKEN, "--no-wait"),
        "Then measure your own agent": "greenroom coverage YOUR-TRACES.jsonl",
    }
    output.heading("What to try next")
    output.table((), [[purpose, (line, "cyan")] for purpose, line in steps.items()])
