"""`greenroom policy apply` and `set`."""

from typing import Annotated, Any, Literal

import typer

from greenroom.app.policy.changing import (
    Application,
    LabelEgress,
    Settings,
    apply_policy,
    set_policy,
)
from greenroom.cli.options import HERE, TENANT, JsonOption, PluginOption, TenantOption, new_app
from greenroom.cli.policy.files import read_policy_file
from greenroom.cli.policy.saving import DryRunOption, InFileOption, change_policy
from greenroom.cli.session import session
from greenroom.core.decision import Action
from greenroom.core.errors import GreenroomError
from greenroom.policy import spelling
from greenroom.policy.rules import Defaults

app = new_app()
Switch = Literal["on", "off"] | None


@app.command()
def apply(
    file: Annotated[
        str, typer.Option("--file", "-f", metavar="FILE", help="YAML or JSON; `-` is stdin.")
    ],
    dry_run: DryRunOption = False,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Replace the whole policy with a file's."""
    with session(plugin, tenant) as run:
        request = Application(policy=read_policy_file(file, run.context.limits))
        change_policy(run, apply_policy, request, None, dry_run=dry_run, as_json=as_json)


@app.command("set")
def set_settings(
    autonomy: Annotated[
        Literal["cautious", "balanced", "autonomous", "none"] | None,
        typer.Option("--autonomy", "--preset", help="Write this preset's rules after your own."),
    ] = None,
    defaults: Annotated[
        list[str] | None,
        typer.Option("--default", metavar="CLASS=ACTION", help="With no rule: write=ask."),
    ] = None,
    levels: Annotated[
        str | None, typer.Option(metavar="A,B,C", help="The levels, from the lowest.")
    ] = None,
    taint_default: Annotated[
        Switch, typer.Option(help="Ask before a tainted job sends or destroys.")
    ] = None,
    origin_default: Annotated[
        Switch, typer.Option(help="Ask about an address from an untrusted result.")
    ] = None,
    four_eyes: Annotated[
        Switch, typer.Option(help="Have a second admin approve whatever could loosen.")
    ] = None,
    label_egress: Annotated[
        str | None,
        typer.Option(metavar="LEVEL[:ask]", help="Add, in shadow: no egress from this level up."),
    ] = None,
    reason: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The label-egress rule's reason.")
    ] = None,
    approval_deadline: Annotated[
        str | None, typer.Option(metavar="LENGTH", help="How long approvals wait: 1m to 720h.")
    ] = None,
    escalation: Annotated[
        str | None, typer.Option(metavar="LADDER", help="0.5:owner,0.9:admins; off; or default.")
    ] = None,
    escalation_reason: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Why the ladder is off.")
    ] = None,
    egress: Annotated[
        list[str] | None,
        typer.Option(metavar="LEVEL=HOSTS", help="What harnesses may reach, up to that level."),
    ] = None,
    file: InFileOption = None,
    dry_run: DryRunOption = False,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Change the settings, write an autonomy preset, or add a label-egress rule."""
    with session(plugin, tenant) as run:
        given: dict[str, Any] = {}
        switches = {"taint_default": taint_default, "origin_default": origin_default}
        switches["four_eyes"] = four_eyes
        given |= {key: switch == "on" for key, switch in switches.items() if switch}
        texts = {"approval_deadline": approval_deadline, "escalation_reason": escalation_reason}
        given |= {key: text.strip() or None for key, text in texts.items() if text is not None}
        if autonomy:
            given["autonomy"] = None if autonomy == "none" else autonomy
        if defaults:
            given["defaults"] = dict(map(_default_from, spelling.listed(defaults)))
        if levels is not None:
            given["levels"] = spelling.listed([levels])
        if escalation is not None:
            given["escalation"] = spelling.ladder_from(escalation)
        if egress:
            given["egress"] = spelling.egress_from(egress)
        if label_egress is not None:
            level, _, action = label_egress.partition(":")
            chosen = spelling.action_from(action or "refuse")
            given["label_egress"] = LabelEgress(level=level, action=chosen, reason=reason)
        if not given:
            fix = "`greenroom policy set --help` lists the settings"
            raise GreenroomError.of("usage", "nothing is given to set", fix)
        change_policy(run, set_policy, Settings(**given), file, dry_run=dry_run, as_json=as_json)


def _default_from(text: str) -> tuple[str, Action]:
    name, equals, action = text.partition("=")
    if not equals:
        raise GreenroomError.of("usage", f"--default is {text!r}", "write it as write=ask")
    chosen = spelling.one_of(name, Defaults.__struct_fields__, "defaults", "plain class")
    return chosen, spelling.action_from(action)
