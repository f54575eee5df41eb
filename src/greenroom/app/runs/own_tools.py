"""The operations of a program that runs its tools itself, and asks the gate before each call."""

import time

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.operation import Name, Request, operation
from greenroom.app.runs.open_client import OpenClient, Visitor
from greenroom.app.runs.open_clients import OpenClients
from greenroom.connectors.gate.own_calls import OwnCalls
from greenroom.core.access import OPERATE
from greenroom.core.errors import NotFoundError
from greenroom.core.job import Status
from greenroom.core.message import Json
from greenroom.core.own_call import Move, Turn
from greenroom.runtime.record import Standing


class Opening(Request):
    agent: Name
    request: Json = ""  # what the user asked
    subject: Name | None = None


class Opened(Struct):
    client: str  # a secret, which the other two operations take
    job: str


class Turning(Request):
    client: Name
    move: Move | None = None  # None is a sign of life, which an edge needs every two minutes


class Closing(Request):
    client: Name
    answer: Json = None
    error: str | None = None


class Closed(Struct):
    job: str | None  # its last


@operation("gate.open", OPERATE)
def open_gate(context: Context, request: Opening) -> Opened:
    """Begin a job whose tools its caller runs, as `greenroom.job` does."""

    async def begin(clients: OpenClients) -> Opened:
        visitor = Visitor(context, request.agent, False, request.request, request.subject)
        client = await clients.open(visitor)
        clients.own_calls[client.id] = OwnCalls(client.call, context.limits)
        if context.is_edge:
            clients.heard_at[client.id] = time.monotonic()
        return Opened(client.id, (await client.present_job(begun=True)).start.job)

    return context.tenant.runner.with_clients(begin)


@operation("gate.turn", OPERATE)
def take_turn(context: Context, request: Turning) -> Turn:
    """Put a call to the gate, ask how it stands, or give its result. It returns within a second."""

    async def turn(clients: OpenClients) -> Turn:
        client = _own_client(context, clients, request.client)
        if client.id in clients.heard_at:
            clients.heard_at[client.id] = time.monotonic()
        return await clients.own_calls[client.id].turn(request.move) if request.move else Turn()

    return context.tenant.runner.with_clients(turn)


@operation("gate.close", OPERATE)
def close_gate(context: Context, request: Closing) -> Closed:
    """End such a job. A call whose result has not come stays unknown."""

    async def close(clients: OpenClients) -> Closed:
        client = _own_client(context, clients, request.client)
        status = Status.COMPLETED if request.error is None else Status.FAILED
        await clients.close(client, Standing(status, request.answer, request.error))
        return Closed(client.job.start.job if client.job else None)

    return context.tenant.runner.with_clients(close)


def _own_client(context: Context, clients: OpenClients, client_id: str) -> OpenClient:
    client = clients.clients.get(client_id) if client_id in clients.own_calls else None
    if client is None or client.visitor.context.person.name != context.person.name:
        message = "its job has ended, or the edge was restarted, or another edge has it"
        raise NotFoundError.of("no-client", message)
    return client
