"""`greenroom policy allow`, `ask`, `refuse`, `edit` and `remove`."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from greenroom.app.policy.changing import (
    Addition,
    Edit,
    Removal,
    add_rule,
    edit_rule,
    remove_rules,
)
from greenroom.cli.options import HERE, TENANT, JsonOption, PluginOption, TenantOption, new_app
from greenroom.cli.policy.rule_options import RuleOptions
from greenroom.cli.policy.saving import DryRunOption, InFileOption, change_policy
from greenroom.cli.session import session
from greenroom.core.decision import Action
from greenroom.policy.spelling import action_from

app = new_app()


def _with_rule_options(name: str, about: str) -> Callable[[Callable[..., None]], None]:
    """Registers a command that takes the fields of `RuleOptions` as `**options`."""

    def register(command: Callable[..., None]) -> None:
        own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]
        shared = inspect.signature(RuleOptions).parameters.values()
        command.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
        command.__annotations__ = {one.name: one.annotation for one in (*own, *shared)}
        app.command(name, help=about)(command)

    return register


def _adding(action: Action) -> Callable[..., None]:
    def add(
        pattern: Annotated[
            str, typer.Argument(metavar="PATTERN", help="A function's name; `*` is any text.")
        ],
        rule_id: Annotated[
            str | None, typer.Option("--id", metavar="ID", help="Its id; one is made otherwise.")
        ] = None,
        **options: Any,
    ) -> None:
        given = RuleOptions(**options)
        with session(given.plugin, given.tenant) as run:
            request = Addition(id=rule_id, **given.request(pattern, action, is_new=True))
            change_policy(
                run, add_rule, request, given.file, dry_run=given.dry_run, as_json=given.as_json
            )

    return add


_with_rule_options("allow", "Add a rule that lets calls run.")(_adding(Action.ALLOW))
_with_rule_options("ask", "Add a rule that asks a person first.")(_adding(Action.ASK))
_with_rule_options("refuse", "Add a rule that refuses calls.")(_adding(Action.DENY))


@_with_rule_options("edit", "Change or move a rule. An empty value, '', takes a setting away.")
def edit(
    rule_id: Annotated[str, typer.Argument(metavar="ID", help="The rule's id.")],
    match: Annotated[str | None, typer.Option(metavar="PATTERN", help="Its functions.")] = None,
    action: Annotated[
        str | None, typer.Option("--action", metavar="ACTION", help="allow, ask or refuse.")
    ] = None,
    **options: Any,
) -> None:
    given = RuleOptions(**options)
    with session(given.plugin, given.tenant) as run:
        chosen = None if action is None else action_from(action)
        request = Edit(id=rule_id, **given.request(match, chosen, is_new=False))
        change_policy(
            run, edit_rule, request, given.file, dry_run=given.dry_run, as_json=given.as_json
        )


@app.command()
def remove(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="The rules' ids.")],
    file: InFileOption = None,
    dry_run: DryRunOption = False,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Take rules out."""
    with session(plugin, tenant) as run:
        change_policy(run, remove_rules, Removal(ids=ids), file, dry_run=dry_run, as_json=as_json)
