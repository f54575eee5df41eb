"""`greenroom doctor`."""

import os
from typing import Annotated

import typer

from greenroom.app.doctor.examination import Finding
from greenroom.app.doctor.examining import Checked, DoctorQuery, examine
from greenroom.app.doctor.opening import examine_here
from greenroom.cli import output
from greenroom.cli.options import HERE, TENANT, JsonOption, PluginOption, TenantOption, new_app
from greenroom.cli.output import Line
from greenroom.cli.session import DOES_NOT_HOLD, explaining_errors, session
from greenroom.reports.doctor_wording import STATUSES, headline

app = new_app()
_SHOWN_OF_A_CHECK = 5
_STYLES = {"ok": "green", "note": "cyan", "warning": "yellow", "error": "red", "not_checked": "dim"}
_WIDTH = max(map(len, STATUSES.values())) + 2


@app.command()
def doctor(
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 for a warning or an unmade check too.")
    ] = False,
    thorough: Annotated[
        bool, typer.Option("--thorough", help="Read all of a large store, and its audit trail.")
    ] = False,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Check the plugin, the policy and the store, and give each finding's fix.

    It changes nothing, runs none of the plugin's code, and exits with 1 for an error.
    """
    query = DoctorQuery(thorough=thorough)
    if os.environ.get("GREENROOM_URL", "").strip():
        with session(plugin, tenant) as run:
            found = run.call(examine, query)
    else:
        with explaining_errors():
            found = examine_here(plugin, tenant, os.environ, query)
    lines = [line for one in found.checks for line in _lines(one, found.findings)]
    summary = headline(found.errors, found.warnings, found.not_checked)
    output.report(found, as_json, *lines, "", (summary, "bold"))
    if found.errors or (strict and (found.warnings or found.not_checked)):
        raise typer.Exit(DOES_NOT_HOLD)


def _lines(check: Checked, findings: list[Finding]) -> list[Line]:
    margin, own = " " * _WIDTH, [one for one in findings if one.check == check.name]
    status = (STATUSES[check.status].ljust(_WIDTH), _STYLES[check.status])
    lines: list[Line] = [[status, (check.title, "bold" if own else "")]]
    for one in own[:_SHOWN_OF_A_CHECK]:
        lines.append([margin, one.message, (f" [{one.code}]", "dim")])
        lines.append(output.command(one.fix, _WIDTH + 2))
    more = len(own) - _SHOWN_OF_A_CHECK
    notes = [f"And {more:,} more; --json lists them all."] if more > 0 else []
    return lines + [(margin + note, "dim") for note in (*notes, *check.notes)]
