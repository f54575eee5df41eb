"""The runtime's `Models` port: a client for each model, opened when it is first needed."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING

from greenroom.connectors.models.attempt import AttemptError
from greenroom.connectors.models.keys import require_key
from greenroom.runtime.ports import ModelError, ModelReply, ModelRequest
from greenroom.runtime.scripted import scripted_reply

if TYPE_CHECKING:
    from greenroom.connectors.gateway.relay import Relay
    from greenroom.connectors.models.client import Client

FIRST_PAUSE = 0.5
LONGEST_PAUSE = 60.0  # the job holds its worker meanwhile, whatever Retry-After asks for


class LiveModels:
    """One serves all the jobs of an event loop."""

    def __init__(
        self,
        environment: Mapping[str, str],
        *,
        sleep: Callable[[float], Awaitable[None]] = asyncio.sleep,
    ) -> None:
        self._environment = environment
        self._sleep = sleep
        self._clients: dict[str, Client] = {}
        self._opening = asyncio.Lock()
        self._relay: Relay | None = None

    async def reply(self, request: ModelRequest) -> ModelReply:
        if request.relayed:
            return await (self._relay or await self._new_relay()).reply(request)
        if request.agent.script is not None:
            return scripted_reply(request)
        client = await self._client(request.agent.model)
        attempts = 1
        while True:
            try:
                reply = await client.attempt(request)
            except AttemptError as failure:
                if not failure.may_pass or attempts > request.agent.settings.retries:
                    raise _given_up(request.agent.model, failure, attempts) from None
                await self._sleep(_pause(attempts, failure.retry_after))
                attempts += 1
            else:
                reply.attempts = attempts
                return reply

    async def close(self) -> None:
        relay, self._relay = self._relay, None
        if relay:
            await relay.close()
        while self._clients:
            await self._clients.popitem()[1].close()

    async def _new_relay(self) -> "Relay":
        async with self._opening:
            self._relay = self._relay or await asyncio.to_thread(_new_relay, self._environment)
            return self._relay

    async def _client(self, model: str) -> "Client":
        if model not in self._clients:
            async with self._opening:
                if model not in self._clients:
                    client = await asyncio.to_thread(_new_client, model, self._environment)
                    await client.open()
                    self._clients[model] = client
        return self._clients[model]


def _new_relay(environment: Mapping[str, str]) -> "Relay":
    from greenroom.connectors.gateway.relay import Relay  # its client and prices are slow to load

    return Relay(environment)


def _new_client(model: str, environment: Mapping[str, str]) -> "Client":
    require_key(model, environment)
    # Pydantic AI and an SDK take seconds to import.
    from greenroom.connectors.models.client import Client

    return Client(model, environment)


def _pause(attempts: int, retry_after: float | None) -> float:
    if retry_after is not None and retry_after >= 0:
        return min(retry_after, LONGEST_PAUSE)
    # Jobs that failed together should not all come back together.
    return min(FIRST_PAUSE * 2.0 ** (attempts - 1), LONGEST_PAUSE) * random.uniform(0.75, 1)


def _given_up(model: str, failure: AttemptError, attempts: int) -> ModelError:
    tried = f" after {attempts} attempts" if attempts > 1 else ""
    error = ModelError(f"{model} failed{tried}: {failure}")
    error.attempts, error.cause = attempts, failure.cause
    return error
