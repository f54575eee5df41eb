"""`greenroom policy show`, `export` and `history`."""

from typing import Annotated

import msgspec
import typer

from greenroom.app.policy.showing import (
    HistoryQuery,
    PolicyView,
    VersionQuery,
    export_policy,
    policy_history,
    show_policy,
)
from greenroom.cli import output
from greenroom.cli.files import STANDARD_OUTPUT, write_output
from greenroom.cli.options import HERE, OUT, TENANT, JsonOption, PluginOption, TenantOption, new_app
from greenroom.cli.output import Line
from greenroom.cli.policy.text import action_word, rule_line
from greenroom.cli.session import session
from greenroom.core.approval_settings import DEFAULT_DEADLINE, DEFAULT_LADDER
from greenroom.core.figures import count, moment
from greenroom.core.phrasing import shortened
from greenroom.policy.rules import Policy, Rule
from greenroom.policy.writing import HEADING
from greenroom.reports.policy.wording import stamps
from greenroom.spec.yaml.read import is_json

app = new_app()
VersionOption = Annotated[
    int | None, typer.Option("--version", metavar="N", min=0, help="An earlier version.")
]
_STARTS_OF_A_POLICY = [
    "".join(HEADING.lower().split()),
    *(start.format(key) for key in Policy.__struct_fields__ for start in ("{}:", '{{"{}"')),
]


@app.command()
def show(
    version: VersionOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Show the rules in order, and the settings."""
    with session(plugin, tenant) as run:
        view = run.call(show_policy, VersionQuery(version=version))
    if as_json:
        output.print_json(view)
        return
    saved = (
        f"saved by {view.saved_by}, {moment(view.saved_at)}" if view.saved_at else "the defaults"
    )
    output.say([(f"Tool policy, version {view.version}", "bold"), (f"  {saved}", "dim")])
    if plain := [rule for rule in view.rules if rule.is_plain]:
        output.heading("Rules", "the first that matches decides")
        _print_rules(plain, view)
    else:
        first = "greenroom policy ask 'stripe.*' --when 'args.amount > 100' --shadow"
        output.say("", "No rules yet. For example:", output.command(first))
    output.heading("With no rule")
    defaults = msgspec.structs.asdict(view.defaults).items()
    output.say([piece for name, one in defaults for piece in (f"  {name}: ", action_word(one))])
    if raising := [rule for rule in (*view.rules, *view.built_in_rules) if not rule.is_plain]:
        output.heading("Floors, origin and sequence rules", "these only raise a decision")
        _print_rules(raising, view)
    ladder = DEFAULT_LADDER if view.escalation is None else view.escalation
    settings = {
        "Four eyes": "on" if view.four_eyes else "off",
        "Levels": " < ".join(view.levels),
        "Approval deadline": view.approval_deadline or DEFAULT_DEADLINE,
        "Escalation": ",".join(ladder) or f"off: {view.escalation_reason}",
    }
    settings |= {f"Hosts up to {level}": ", ".join(hosts) for level, hosts in view.egress.items()}
    output.heading("Settings")
    output.table((), [[(name, "dim"), value] for name, value in settings.items()])


def _print_rules(rules: list[Rule], view: PolicyView) -> None:
    rows: list[list[Line]] = []
    for rule in rules:
        line = rule_line(rule)
        line += [(", expired", "bold red")] if rule.id in view.expired else []
        origin = "built in" if rule in view.built_in_rules else rule.preset
        line += [(f"  [{origin}]", "dim")] if origin else []
        rows.append([(rule.id, "bold"), line])
        rows += [["", (f"“{rule.reason}”", "dim")]] if rule.reason else []
        drafted = f"drafted from plain English ({rule.drafted}), " if rule.drafted else ""
        if drafted or rule.approved_by or (rule.proposed_by and view.four_eyes):
            rows.append(["", (drafted + stamps(rule), "dim")])
    output.table((), rows)


@app.command()
def export(
    file: Annotated[
        str, typer.Option(*OUT, metavar="FILE", help="Where to write it.")
    ] = STANDARD_OUTPUT,
    version: VersionOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Write the policy as a file that `apply` takes: YAML, or JSON for a name in .json."""
    with session(plugin, tenant) as run:
        exported = run.call(export_policy, VersionQuery(version=version))
        in_json = msgspec.json.format(msgspec.json.encode(exported.data)).decode() + "\n"
        is_shown = file == STANDARD_OUTPUT
        text = in_json if (as_json and is_shown) or is_json(file) else exported.text
        write_output(file, text, marks=_STARTS_OF_A_POLICY)
    if not is_shown:
        said = f"Wrote version {exported.version} to {file}."
        output.report({"version": exported.version, "file": file}, as_json, said)


@app.command()
def history(
    limit: Annotated[int, typer.Option(metavar="N", min=0, help="How many; 0 for all.")] = 20,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """List the saved versions, the newest first."""
    with session(plugin, tenant) as run:
        found = run.call(policy_history, HistoryQuery(limit=limit))
    if as_json or not found.total:
        output.report(found, as_json, "No policy has been saved yet.")
        return
    rows = [
        [
            str(one.version),
            moment(one.saved_at or ""),
            one.saved_by or "",
            shortened(one.summary, 160),
        ]
        for one in found.versions
    ]
    output.table(("Version", "Saved", "By", "Change"), rows, right=[0])
    if older := found.total - len(rows):
        output.say((f"{count(older, 'older version')}: --limit 0 lists all.", "dim"))
