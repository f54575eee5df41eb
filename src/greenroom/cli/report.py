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
from greenroom.core.sealed import Sealed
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
    trail: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Hold a release report to this `audit export`, not to the store."
        ),
    ] = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Check a report's sidecar, and recompute each total and verdict from its rows.

    It exits with 1 if the report does not verify. One that says "blocked" and is whole does verify.
    A digest is no signature: only the store, or its trail, can say that this is what it sealed.
    """
    with explaining_errors():
        path = file or named
        if path is None or (file and named):
            raise GreenroomError.of("usage", "name one report", "as in `report verify FILE`")
        if trail and current:
            raise GreenroomError.of("usage", "--current asks the store", "leave out --trail")
        found, _, sealed = verify(*files_of_report(path, limits_from(os.environ)))
        if trail and sealed:
            found.add(_standing_in(trail, sealed, found))
        elif isinstance(sealed, ReleaseReport):
            found.add(_standing(sealed, found, plugin, tenant))
    if current and found.ok:
        found.add([_is_current(found)])
    if as_json:
        output.print_json(found)
    else:
        _print(found)
    if not found.ok:
        raise typer.Exit(DOES_NOT_HOLD)


def _standing(sealed: ReleaseReport, found: Verification, plugin: Path, tenant: str) -> list[Step]:
    from greenroom.app.releasing.standing import claim_of, release_standing
    from greenroom.app.sealing.verifying import store_not_asked

    with session(plugin, tenant) as run:
        try:
            return run.call(release_standing, claim_of(sealed, found)).checks
        except GreenroomError as error:
            return [store_not_asked(error)]


def _standing_in(trail: Path, sealed: Sealed, found: Verification) -> list[Step]:
    from greenroom.app.audit.files import entries_in
    from greenroom.app.releasing.standing import claim_of, standing_in_export

    if not isinstance(sealed, ReleaseReport):
        raise GreenroomError.of("usage", "a trail seals only release reports", "leave out --trail")
    return standing_in_export(list(entries_in(trail)), claim_of(sealed, found))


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
