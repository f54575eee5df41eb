"""`greenroom mcp`."""

import asyncio
import gc
import logging
import os
from contextlib import closing
from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

import typer

from greenroom.app.tenant import limits_from
from greenroom.cli.options import HERE, TENANT, PluginOption, TenantOption, new_app
from greenroom.cli.session import explaining_errors, session
from greenroom.connectors.edge import EdgeClient
from greenroom.connectors.gate.over_stdio import Wire, serve_stdio
from greenroom.connectors.gate.remote import remote_toolbox
from greenroom.connectors.gate.toolbox import UNNAMED_AGENT
from greenroom.connectors.session_address import session_address
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits

app = new_app()


@app.command()
def mcp(
    agent: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="Whose jobs they are. Its file, if any, names the tools."
        ),
    ] = UNNAMED_AGENT,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the tools and results to this file.")
    ] = None,
    replay: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Answer from this file; start no server.")
    ] = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
) -> None:
    """Serve the plugin's tools to an MCP client over stdio, with every call through the policy.

    Name this command in the client's settings, in place of the servers themselves.
    """
    handler = logging.StreamHandler()
    handler.addFilter(logging.Filter("greenroom"))  # a library's log may quote arguments
    logging.basicConfig(format="%(message)s", handlers=[handler])
    logging.getLogger("greenroom").setLevel(logging.INFO)
    gc.set_threshold(20_000)  # a server lives long enough for its cycles to matter
    with explaining_errors():
        remote = _remote_gate(agent)
        if record and replay:
            raise GreenroomError.of("usage", "give --record or --replay, not both")
        if remote and (record or replay):
            message = "--record and --replay need the gate to run here"
            fix = "unset GREENROOM_URL; in a harness, leave the recording to `greenroom test`"
            raise GreenroomError.of("usage", message, fix)
        with closing(Wire()) as wire:
            if remote:
                asyncio.run(_pass_on(*remote, wire, limits_from(os.environ)))
                return
            from greenroom.cli.mcp.here import serve_here

            with session(plugin, tenant) as run:
                asyncio.run(serve_here(run.context, agent, wire, record, replay))


def _remote_gate(agent: str) -> tuple[str, str] | None:
    """Its address and token."""
    if address := session_address(os.environ):
        return f"{address.url.rstrip('/')}/mcp", address.token
    if url := os.environ.get("GREENROOM_URL", "").strip():
        token = os.environ.get("GREENROOM_TOKEN", "").strip()
        EdgeClient(url, token)  # it names what is wrong with either
        return f"{url.rstrip('/')}/mcp?{urlencode({'agent': agent})}", token
    return None


async def _pass_on(url: str, token: str, wire: Wire, limits: Limits) -> None:
    async with remote_toolbox(url, token, limits) as toolbox:
        await serve_stdio(toolbox, wire, limits)
