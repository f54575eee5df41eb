"""`greenroom policy lint`."""

from typing import Annotated

import typer

from greenroom.app.policy.linting import LintQuery, lint_operation
from greenroom.cli import output
from greenroom.cli.options import (
    HERE,
    TENANT,
    ColumnOption,
    FromOption,
    JsonOption,
    PluginOption,
    TenantOption,
    new_app,
)
from greenroom.cli.policy.files import DraftOption, draft_in, need_a_draft
from greenroom.cli.policy.text import print_notes, print_warnings
from greenroom.cli.session import DOES_NOT_HOLD, session
from greenroom.core.figures import count

app = new_app()


@app.command()
def lint(
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 on a warning.")] = False,
    thorough: Annotated[
        bool, typer.Option("--thorough", help="Judge every idle rule, however long that takes.")
    ] = False,
    file: DraftOption = None,
    files: FromOption = None,
    columns: ColumnOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Warn about rules that do nothing, or not what they seem."""
    with session(plugin, tenant, files, columns) as run:
        need_a_draft(file, files)
        query = LintQuery(draft=draft_in(file, run.context.limits), thorough=thorough)
        linted = run.call(lint_operation, query)
    if as_json:
        output.print_json(linted)
    else:
        checked = (
            f"{count(linted.rules, 'rule')} checked against {count(linted.functions, 'function')}"
        )
        found = count(len(linted.warnings), "warning") if linted.warnings else "no warnings"
        output.say((f"{checked}: {found}.", "bold"))
        print_warnings(linted.warnings)
        print_notes(linted.notes)
    if strict and linted.warnings:
        raise typer.Exit(DOES_NOT_HOLD)
