"""`greenroom notify`."""

import sys
from typing import Annotated, Literal

import typer

from greenroom.app.notifications import deliveries, rules
from greenroom.app.operation import Nothing
from greenroom.cli import output
from greenroom.cli.options import HERE, TENANT, JsonOption, PluginOption, TenantOption, new_app
from greenroom.cli.output import Line
from greenroom.cli.session import DOES_NOT_HOLD, session
from greenroom.core.events import EVENT_TYPES
from greenroom.core.figures import count, moment

app = new_app("Send approvals, ending rules and pending changes to webhooks, or to Slack.")
NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="The notification rule's.")]
RuleOption = Annotated[str | None, typer.Option(metavar="NAME", help="Only this rule's.")]
_STYLES = {"pending": "yellow", "delivered": "green", "failed": "red"}


@app.command()
def add(
    name: NameArgument,
    url: Annotated[
        str, typer.Argument(metavar="URL", help="The webhook; `-` reads it from standard input.")
    ],
    event: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help=f"Only these of {', '.join(EVENT_TYPES)}."),
    ] = None,
    body: Annotated[
        Literal["webhook", "slack"] | None,
        typer.Option("--format", help="Data, or a chat message. Slack's own host is recognised."),
    ] = None,
    plain_http: Annotated[
        bool, typer.Option("--plain-http", help="Allow http:// to another machine.")
    ] = False,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Add a rule, and print its signing secret once."""
    request = rules.NewRule(
        name=name,
        url=sys.stdin.readline() if url == "-" else url,
        events=[one.strip() for given in event or () for one in given.split(",")],
        format=body,
        plain_http=plain_http,
    )
    with session(plugin, tenant) as run:
        added = run.call(rules.add_notification_rule, request)
    said = f"{added.name} sends {', '.join(added.events)} to {added.host}."
    output.report(added, as_json, said, "Its signing secret, shown once:", added.secret)


@app.command("list")
def list_(
    plugin: PluginOption = HERE, tenant: TenantOption = TENANT, as_json: JsonOption = False
) -> None:
    """List the rules, and how their deliveries stand."""
    with session(plugin, tenant) as run:
        found = run.call(rules.list_notification_rules, Nothing())
    if as_json or not found.rules:
        output.report(found, as_json, "No notification rules yet: `greenroom notify add NAME URL`.")
        return
    rows: list[list[Line]] = [
        [
            [(one.name, "bold"), (" disabled" * one.disabled, "red")],
            one.host,
            one.format,
            "all" if one.events == EVENT_TYPES else ", ".join(one.events),
            *(f"{number:,}" for number in (one.delivered, one.pending, one.failed)),
        ]
        for one in found.rules
    ]
    header = ("Rule", "Host", "Format", "Events", "Delivered", "Pending", "Failed")
    output.table(header, rows, right=[4, 5, 6])
    output.say("", (_links(found.studio_url), "dim"))


def _links(studio: str | None) -> str:
    if studio:
        return f"Notifications link to {studio}/studio."
    return "Notifications have no links; `greenroom notify studio URL` gives them."


@app.command()
def remove(
    name: NameArgument,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Remove a rule, with all that it has yet to send."""
    with session(plugin, tenant) as run:
        removed = run.call(rules.remove_notification_rule, rules.RuleName(name=name))
    output.report(removed, as_json, f"Removed {removed.name}.")


@app.command("test")
def try_out(
    name: NameArgument,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Send one message now. Exits with 1 if it is not taken."""
    with session(plugin, tenant) as run:
        sent = run.call(deliveries.send_a_test, rules.RuleName(name=name))
    said = f"Not delivered: {sent.problem}." if sent.problem else f"Delivered {sent.id}."
    output.report(sent, as_json, said)
    raise typer.Exit(DOES_NOT_HOLD if sent.problem else 0)


@app.command("deliveries")
def list_deliveries(
    rule: RuleOption = None,
    status: Annotated[
        Literal["pending", "delivered", "failed"] | None, typer.Option(help="Only these.")
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", min=0, help="How many; 0 for all.")] = 20,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """List what was sent, waits or failed, the newest first."""
    query = deliveries.DeliveryQuery(rule=rule, status=status, limit=limit)
    with session(plugin, tenant) as run:
        found = run.call(deliveries.list_deliveries, query)
    if as_json or not found.total:
        output.report(found, as_json, "No deliveries.")
        return
    rows: list[list[Line]] = [
        [
            one.id,
            one.rule,
            one.event,
            moment(one.created_at),
            (one.status, _STYLES[one.status]),
            str(one.tries),
            "; ".join(filter(None, [one.problem, one.next_try and f"due {moment(one.next_try)}"])),
        ]
        for one in found.deliveries
    ]
    output.table(("Id", "Rule", "Event", "Queued", "Status", "Tries", ""), rows, right=[5])
    if older := found.total - len(rows):
        output.say((f"{older:,} more: --limit 0 lists all.", "dim"))


@app.command()
def retry(
    delivery: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Only this one, delivered or not.")
    ] = None,
    rule: RuleOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Send now what failed or still waits, under the same ids."""
    with session(plugin, tenant) as run:
        retried = run.call(deliveries.retry_deliveries, deliveries.Retry(rule=rule, id=delivery))
    queued = count(retried.queued, "delivery", "deliveries")
    said = f"Queued {queued} again; `greenroom notify deliveries` says how they went."
    output.report(retried, as_json, said if retried.queued else "Nothing waits or has failed.")


@app.command()
def studio(
    url: Annotated[
        str, typer.Argument(metavar="URL", help="Where people reach the edge, or `none`.")
    ],
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Set the public address that notifications link to."""
    request = rules.StudioAddress(url=None if url == "none" else url)
    with session(plugin, tenant) as run:
        saved = run.call(rules.set_studio_address, request)
    output.report(saved, as_json, _links(saved.url))
