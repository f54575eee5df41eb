"""All that one session needs, for as long as it lasts: a token, a server and a proxy."""

import asyncio
import importlib
import uuid
from functools import cache
from urllib.parse import urlsplit

from starlette.types import Receive, Scope, Send

from greenroom.connectors.egress import egress_proxy
from greenroom.connectors.gate.app import gate_app, is_gate_path
from greenroom.connectors.gateway.prices import load_prices
from greenroom.connectors.gateway.providers import keys_in, scrubber_for
from greenroom.connectors.gateway.serving import Gateway
from greenroom.connectors.harness import switchboard
from greenroom.connectors.harness.endpoint import call_endpoint
from greenroom.connectors.harness.handed import Handed, as_sent
from greenroom.connectors.harness.live import LiveHarnesses
from greenroom.connectors.harness.loopback import served
from greenroom.connectors.harness.program import run_program
from greenroom.core.codec import encoded
from greenroom.core.job import Origin
from greenroom.core.message import Json
from greenroom.runtime.harness.session import Session


async def host(harnesses: LiveHarnesses, session: Session) -> Json:
    environment = harnesses.environment
    if session.execution.start.origin is not Origin.REPLAY:
        asyncio.get_running_loop().run_in_executor(None, _warm_up)
    gateway = Gateway(session, list(keys_in(environment).values()))
    async with gate_app(session.gate) as gate:

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            await (gate if is_gate_path(scope["path"]) else gateway)(scope, receive, send)

        async with switchboard.connected(app) as line, served(line) as url:
            history = [as_sent(message) for message in session.history]
            handed = Handed(session.given, history, str(uuid.uuid4()), url, line.token)
            if session.harness.url:
                handed.url = switchboard.address_of_the_edge() or url
                answer = await call_endpoint(session, handed, environment)
            else:
                answer = await _run_behind_a_proxy(harnesses, session, handed)
    return scrubber_for(environment).without(encoded(answer)[0])


@cache
def _warm_up() -> None:
    """While the harness starts, so that its first call does not wait for this."""
    for module in ("greenroom.connectors.gateway.relay", "httpcore2"):
        importlib.import_module(module)
    load_prices()


async def _run_behind_a_proxy(harnesses: LiveHarnesses, session: Session, handed: Handed) -> Json:
    own = [urlsplit(handed.url).netloc]
    async with egress_proxy(lambda: harnesses.hosts(session.execution), own) as egress:
        session.refused_hosts = egress.refused
        variables = egress.variables | handed.variables()
        return await run_program(session, handed, harnesses.root, harnesses.environment, variables)
