"""`greenroom policy draft` and `model`."""

from typing import Annotated

import typer

from greenroom.app.commands import Commands
from greenroom.app.drafting.asking import DraftRequest, draft_rule
from greenroom.app.drafting.model import HOW_TO_SET, VARIABLE, Choice, set_model, show_model
from greenroom.app.operation import Nothing
from greenroom.app.selection import Selection
from greenroom.cli import output
from greenroom.cli.options import HERE, TENANT, JsonOption, PluginOption, TenantOption, new_app
from greenroom.cli.policy.plan_text import print_plan
from greenroom.cli.session import session
from greenroom.core.errors import GreenroomError

app = new_app()


@app.command()
def draft(
    words: Annotated[
        list[str],
        typer.Argument(metavar="SENTENCE", help='Such as "never email outside example.com".'),
    ],
    model: Annotated[
        str | None,
        typer.Option(metavar="PROVIDER:MODEL", help="In place of `policy model`; not on an edge."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show it, and file no plan.")] = False,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Have a model draft a rule from a sentence. Nothing changes until its plan is approved."""
    request = DraftRequest(sentence=" ".join(words), model=model, dry_run=dry_run)
    with session(plugin, tenant) as run:
        filed = run.call(draft_rule, request)
    if as_json:
        output.print_json(filed)
        return
    print_plan(filed)
    if filed.change is None:
        output.say("", "Nothing was filed.")
        return
    approving = Commands(run.context, Selection()).here("change", "approve", filed.change)
    said = "Nothing has changed yet. An admin with the `content` permission approves the plan:"
    output.say("", said, output.command(approving))


@app.command("model")
def choose_model(
    model: Annotated[
        str | None, typer.Argument(metavar="PROVIDER:MODEL", help="Such as openai-chat:gpt-4o.")
    ] = None,
    off: Annotated[bool, typer.Option("--off", help="Take the tenant's setting away.")] = False,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Show or set the model that drafts rules."""
    with session(plugin, tenant) as run:
        if model and off:
            raise GreenroomError.of("usage", "a model is named beside --off", "choose one")
        is_set = off or model is not None
        found = (
            run.call(set_model, Choice(model=model)) if is_set else run.call(show_model, Nothing())
        )
    source = f", from {VARIABLE}" if found.source == "environment" else ""
    none = f"No model drafts rules; {HOW_TO_SET}."
    output.report(found, as_json, f"{found.model} drafts rules{source}." if found.model else none)
