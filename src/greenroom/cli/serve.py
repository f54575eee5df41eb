"""`greenroom serve`."""

import gc
import logging
import os
import threading
import webbrowser
from typing import Annotated

import typer

from greenroom.app.monitoring import logs
from greenroom.app.monitoring.monitor import Monitor
from greenroom.app.monitoring.readiness import temporal_if_set
from greenroom.app.opening import open_context
from greenroom.app.people.tokens import owner_has_signed_in, sign_in_link
from greenroom.cli import output
from greenroom.cli.options import HERE, PORT, TENANT, PluginOption, TenantOption, new_app
from greenroom.cli.session import explaining_errors
from greenroom.server import listening
from greenroom.server.edge import Edge

app = new_app()
_EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}
_log = logging.getLogger(__name__)


@app.command()
def serve(
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 is any free one.")
    ] = PORT,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name that the edge answers to.")
    ] = None,
    open_browser: Annotated[
        bool, typer.Option("--open", help="Open the studio in a browser, signed in as the owner.")
    ] = False,
    drain: Annotated[
        int,
        typer.Option(
            min=0, max=600, metavar="SECONDS", help="Once told to stop, serve on as unready."
        ),
    ] = 0,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
) -> None:
    """Run the edge: the OTLP receiver, the API and the studio.

    It serves every tenant in the store, and the plugin to --tenant. Until the owner has signed in,
    it prints a link that does so.
    """
    # Whoever starts the edge opens the store, whichever edge their shell talks to.
    clients = ("GREENROOM_URL", "GREENROOM_TOKEN")
    environment = {name: value for name, value in os.environ.items() if name not in clients}
    with explaining_errors(), open_context(plugin, tenant, environment) as context:
        is_logged = logs.is_json(environment)  # then all output is kept, and holds no link
        temporal = temporal_if_set(environment, is_vital=False)
        listener = listening.listen(host, port)
        logs.set_up_logs(environment)
        if is_logged:
            for warning in context.warnings:
                _log.warning("%s", warning)
        else:
            output.warn(context.warnings)
        shown = _EVERYWHERE.get(host) or (f"[{host}]" if ":" in host else host)
        address = f"http://{shown}:{listener.getsockname()[1]}"
        context.store(create=True)
        needs_link = not is_logged and (open_browser or not owner_has_signed_in(context))
        link = address + sign_in_link(context).path if needs_link else None
        # The browser's link is used up at once; the printed one stays for whoever needs it.
        opened = address + sign_in_link(context).path if open_browser else None
    lines = [f"Studio   {address}/studio", f"OTLP     {address}/v1/traces"]
    lines.append(f"Sign in  {link}" if link else "Sign in with a token, or `greenroom user link`.")
    if is_logged:
        _log.info("the edge listens at %s; `greenroom user link` signs the owner in", address)
    else:
        print(output.printable("\n".join(lines)), flush=True)
    if opened:
        threading.Thread(target=webbrowser.open, args=(opened,), daemon=True).start()
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000)  # a server lives long enough for its cycles to matter
    edge = Edge(plugin, tenant, environment)
    monitor = Monitor("edge", tenant, edge.tenant, temporal)
    listening.run(edge, monitor, listener, [*(allow_host or ()), *_named(host)], drain)


def _named(host: str) -> list[str]:
    return [host] if host != "localhost" and host[-1:].isalpha() and ":" not in host else []
