"""`greenroom flow author`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from greenroom.cli.options import HERE, TENANT, JsonOption, PluginOption, TenantOption
from greenroom.cli.session import COULD_NOT_RUN, DOES_NOT_HOLD, session


def author(
    brief: Annotated[
        str | None,
        typer.Argument(
            metavar="[BRIEF]",
            help="What the flow should do: text, a file or `-`. Without it, a kept draft goes on.",
        ),
    ] = None,
    name: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of the flow. Default: from the brief.")
    ] = None,
    example: Annotated[
        Path | None,
        typer.Option("--from-example", metavar="DIR", help="Start from this example's flow."),
    ] = None,
    no_llm: Annotated[
        bool, typer.Option("--no-llm", help="Rank the functions against the brief, with no model.")
    ] = False,
    model: Annotated[
        str | None, typer.Option(metavar="PROVIDER:MODEL", help="In place of `policy model`.")
    ] = None,
    timeout: Annotated[
        int, typer.Option(metavar="SECONDS", min=1, max=3600, help="For one call of the model.")
    ] = 240,
    answer: Annotated[
        list[str] | None, typer.Option(metavar="SLOT=VALUE", help="Answer a question.")
    ] = None,
    despite: Annotated[
        list[str] | None,
        typer.Option(metavar="HEURISTIC", help="Go on, where it is wrong about this brief."),
    ] = None,
    restart: Annotated[bool, typer.Option("--restart", help="Set a kept draft aside.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace a flow of that name.")] = False,
    no_transcript: Annotated[
        bool, typer.Option("--no-transcript", help="Keep no record of the model's calls.")
    ] = False,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Write flows/NAME.yaml from a brief, or ask for what the brief leaves open."""
    from greenroom.cli.flow.author_dialogue import Dialogue, Wishes  # `flow build` needs none of it

    wishes = Wishes(
        brief=brief,
        name=name,
        example=example,
        no_llm=no_llm,
        model=model,
        seconds=timeout,
        answers=answer or [],
        despite=despite or [],
        restart=restart,
        force=force,
        has_transcript=not no_transcript,
    )
    if example and example.is_dir():
        with suppress(OSError):  # the session says why it is no plugin
            plugin.mkdir(parents=True, exist_ok=True)
    with session(plugin, tenant) as run:
        dialogue = Dialogue(run.context, wishes)
        result = dialogue.start()
        if sys.stdin.isatty() and not as_json and not result.refused:
            result = dialogue.prompt(result)
        dialogue.report(result, as_json)
    if result.refused or result.model_failure in ("provider_unavailable", "provider_timeout"):
        raise typer.Exit(COULD_NOT_RUN)
    if result.outcome != "pass":
        raise typer.Exit(DOES_NOT_HOLD)
