"""`greenroom node`."""

import asyncio
import gc
import logging
import os
import secrets
import socket
from contextlib import ExitStack, closing
from typing import Annotated

import typer

from greenroom.app.opening import require_folder
from greenroom.cli import output
from greenroom.cli.node.listing import show_nodes
from greenroom.cli.options import HERE, TENANT, JsonOption, PluginOption, TenantOption, new_app
from greenroom.cli.session import explaining_errors
from greenroom.connectors.temporal.settings import required_settings
from greenroom.core.durations import SECOND
from greenroom.core.figures import count
from greenroom.core.pools import DEFAULT_POOL, checked_pool

app = new_app("Run a pool's jobs as a Temporal worker, and list the nodes.", first_is_default=True)
_log = logging.getLogger(__name__)


@app.command()
def start(
    pool: Annotated[str, typer.Option(metavar="NAME", help="Whose jobs to run.")] = DEFAULT_POOL,
    jobs: Annotated[
        int, typer.Option(min=1, max=1000, metavar="N", help="At a time, for each tenant.")
    ] = 64,
    drafts: Annotated[bool, typer.Option(help="Also run tests and comparisons of drafts.")] = True,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="N", help="Serve /healthz, /readyz and /metrics."),
    ] = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where --port is.")] = "127.0.0.1",
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Run the jobs of a pool, for every tenant of the database, until it is stopped.

    It needs GREENROOM_TEMPORAL, GREENROOM_DB and the jobs' credentials, but no plugin: revisions
    come from the store. The tools of --tenant run in the folder that --plugin names.
    """
    with explaining_errors(), ExitStack() as stack:
        settings = required_settings(os.environ, "a node")
        require_folder(plugin)
        from greenroom.app.monitoring import logs
        from greenroom.app.monitoring.monitor import Monitor
        from greenroom.app.monitoring.port import monitoring_port
        from greenroom.app.monitoring.readiness import temporal_if_set
        from greenroom.app.runs.holders import Post
        from greenroom.node.lifetime import Node
        from greenroom.node.tenants import Tenants

        logs.set_up_logs(os.environ)
        name = f"{socket.gethostname().partition('.')[0]}-{secrets.token_hex(3)}"
        post = Post(name, checked_pool(pool), round(settings.node_timeout * SECOND), jobs, drafts)
        tenants = stack.enter_context(closing(Tenants(plugin, tenant, os.environ)))
        monitor = Monitor("node", tenant, tenants.named, temporal_if_set(os.environ, is_vital=True))
        if port is not None:
            port = stack.enter_context(monitoring_port(monitor, host, port))

        def announce(served: list[str]) -> None:
            said = f"Node {name} serves the pool {pool} for {count(len(served), 'tenant')}."
            said += "" if port is None else f" Its health and metrics are on port {port}."
            if as_json:
                output.print_json({"node": name, "pool": pool, "tenants": served, "port": port})
            elif logs.is_json(os.environ):
                _log.info("%s", said)
            else:
                output.say(said)
            print(end="", flush=True)
            if not served:
                _log.warning("%s holds nothing so far; is GREENROOM_DB right?", tenants.database)

        def drain() -> None:
            monitor.is_draining = True

        gc.collect()
        gc.freeze()
        gc.set_threshold(20_000)  # a node lives long enough for its cycles to matter
        asyncio.run(Node(tenants, post, settings).live(announce, drain))


app.command("list")(show_nodes)
