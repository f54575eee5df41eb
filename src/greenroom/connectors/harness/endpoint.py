"""A harness that is an HTTP endpoint."""

import asyncio
from collections.abc import Mapping

import httpx2

from greenroom.connectors.gateway.api import encode
from greenroom.connectors.gateway.events import object_in
from greenroom.connectors.harness.handed import Handed
from greenroom.connectors.tools.credentials import Binder
from greenroom.connectors.tools.scrubbing import Secrets
from greenroom.connectors.tools.worker.results import most_bytes
from greenroom.core.limits import Limits, setting, size
from greenroom.core.message import Json
from greenroom.runtime.doing import JobFailedError
from greenroom.runtime.harness.session import Session
from greenroom.runtime.ports import SetupError

_SECONDS_TO_CONNECT = 30
_LONGEST_QUOTE = 300


def flooded(limits: Limits) -> JobFailedError:
    most = f"{size(most_bytes(limits))}, a quarter of {setting('record_bytes')}"
    return JobFailedError(f"the harness wrote more than {most}, and was stopped")


async def call_endpoint(session: Session, handed: Handed, environment: Mapping[str, str]) -> Json:
    harness, binder = session.harness, Binder(session.place.name, environment, "agent")
    url, headers = binder.url(harness.url or ""), binder.headers(harness.headers).headers
    secrets = Secrets({name: environment[name] for name in harness.headers.values()}, {})
    headers["content-type"] = "application/json"
    timeout = httpx2.Timeout(None, connect=_SECONDS_TO_CONNECT)
    request = encode(handed.as_request())
    try:
        async with (
            await asyncio.to_thread(httpx2.AsyncClient, timeout=timeout) as client,
            client.stream("POST", url, headers=headers, content=request) as response,
        ):
            data = await _whole(response, session.execution.world.limits)
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.InvalidURL) as error:
        cause = str(error) or "no connection was made in time"
        raise SetupError(f"the harness cannot be reached at its `url`: {cause}") from None
    except httpx2.HTTPError as error:
        cause = str(error) or type(error).__name__
        raise JobFailedError(f"the harness's connection was lost: {cause}") from None
    text: str = secrets.without(data.decode(errors="replace").strip())
    if not response.is_success:
        quoted = " ".join(text[:_LONGEST_QUOTE].split())
        raise JobFailedError(f"the harness answered {response.status_code}: {quoted}".rstrip(": "))
    body = object_in(text.encode())
    return body["answer"] if body and "answer" in body else text


async def _whole(response: httpx2.Response, limits: Limits) -> bytes:
    data = bytearray()
    async for chunk in response.aiter_bytes():
        data += chunk
        if len(data) > most_bytes(limits):
            raise flooded(limits)
    return bytes(data)
