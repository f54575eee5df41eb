"""`greenroom node list`."""

from typing import Annotated

import typer

from greenroom.app.nodes.listing import Node, NodeQuery, list_nodes
from greenroom.cli import output
from greenroom.cli.options import HERE, TENANT, JsonOption, PluginOption, TenantOption
from greenroom.cli.output import Line
from greenroom.cli.session import session
from greenroom.core.figures import moment
from greenroom.core.phrasing import shortened
from greenroom.reports.node_wording import START, standing

_STYLES = {"up": "green", "silent": "yellow", "stopped": "dim"}
_HEADER = ("Node", "Pool", "Status", "Load", "Functions", "Host", "Version", "Started", "Heard")


def show_nodes(
    pool: Annotated[str | None, typer.Option(metavar="NAME", help="Only this pool's.")] = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """List the nodes that have reported within a day, and the sources that they cannot start."""
    with session(plugin, tenant) as run:
        listed = run.call(list_nodes, NodeQuery(pool=pool))
    if as_json or not listed.nodes:
        start = f"greenroom node --pool {pool}" if pool else START
        output.report(listed, as_json, f"No node has reported; `{start}` starts one.")
        return
    output.say((f"{standing((node.status for node in listed.nodes), listed.pools)}.", "bold"), "")
    output.table(_HEADER, map(_row, listed.nodes), right=[3, 4])
    if failing := [node for node in listed.nodes if node.failures and node.status == "up"]:
        output.heading("Sources that did not start")
        for node in failing:
            for source, why in node.failures.items():
                output.say(f"  {source} on {node.id}: {shortened(why, 500)}")


def _row(node: Node) -> list[Line]:
    return [
        node.id,
        node.pool if node.takes_drafts else f"{node.pool}, no drafts",
        (node.status, _STYLES[node.status]),
        "" if node.running is None else f"{node.running:,} of {node.capacity:,}",
        "" if node.functions is None else f"{len(node.functions):,}",
        node.host,
        node.version,
        moment(node.started_at),
        moment(node.heard_at),
    ]
