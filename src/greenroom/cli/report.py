"""`greenroom report`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from greenroom.app.sealing.reading import files_of_report
from greenroom.app.tenant import limits_from
from greenroom.cli import output
from greenroom.cli.options import HERE, TENANT, JsonOption, PluginOption, TenantOption, new_app
from greenroom.cli.session import DOES_NOT_HOLD, explaining_errors, session
from greenroom.core.errors import GreenroomError
from greenroom.reports.release.report import ReleaseReport
from greenroom.reports.sealed import wording
from greenroom.reports.sealed.verifying import Step, Verification, verify

app = new_app("Verify a sealed report.")
_STYLES = {"passed": "green", "failed": "red", "changed": "yellow", "not_measured": "yellow"}


@app.callback()
def report() -> None:
    """Verify a sealed report."""


@app.command("verify")
def verify_(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="The report's JSON, or its folder.")
    ] = None,
    named: Annotated[Path | None, typer.Option("--file", metavar="FILE", help="The same.")] = None,
    current: Annotated[
        bool,
        typer.Option(
            "--current",
            help="Also fail unless it passed, this store sealed it, and its revision and policy "
            "are the present ones.",
        ),
    ] = False,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Check a report's sidecar, and recompute each total and verdict from its rows.

    It exits with 1 if the report does not verify. One that says "blocked" and is whole does verify.
    A digest is no signature: only the store can say that this is the report that it sealed.
    """
    with explaining_errors():
        path = file or named
        if path is None or (file and named):
            raise GreenroomError.of("usage", "name one report", "as in `report verify FILE`")
        found, _, sealed = verify(*files_of_report(path, limits_from(os.environ)))
    if isinstance(sealed, ReleaseReport):
        found.add(_standing(sealed, found.sha256, plugin, tenant))
    if current and found.ok:
        found.add([_is_current(found)])
    if as_json:
        output.print_json(found)
    else:
        _print(found)
    if not found.ok:
        raise typer.Exit(DOES_NOT_HOLD)


def _standing(sealed: ReleaseReport, sha256: str, plugin: Path, tenant: str) -> list[Step]:
    from greenroom.app.releasing.standing import claim_of, release_standing
    from greenroom.app.sealing.verifying import store_not_asked

    with session(plugin, tenant) as run:
        try:
            return run.call(release_standing, claim_of(sealed, sha256)).checks
        except GreenroomError as error:
            return [store_not_asked(error)]


def _is_current(found: Verification) -> Step:
    held = {step.name for step in found.checks if step.outcome == "passed"}
    lacks = {
        "its verdict is not a pass": not found.passed,
        "no store says that it sealed it": "sealed" not in held,
        "its revision or policy is not known to be the present one": (
            not {"revision", "policy"} <= held
        ),
    }
    why = "; ".join(filter(lacks.__getitem__, lacks))
    return Step("current", "failed" if why else "passed", why or "it speaks for what is here now")


def _print(found: Verification) -> None:
    rows: list[list[output.Line]] = [
        [
            (wording.OUTCOMES[one.outcome], _STYLES[one.outcome]),
            wording.STEPS[one.name],
            one.message,
        ]
        for one in found.checks
    ]
    output.say((wording.headline(found), "bold green" if found.ok else "bold red"))
    output.table((), rows)
    if found.flaws:
        output.say("", *(f"  {flaw}" for flaw in found.flaws))
    if found.summary:
        output.say("", f"It says: {found.summary}")
