"""Calls the operations of an `openapi` source."""

import asyncio
import codecs
import json
from collections.abc import Mapping
from contextlib import aclosing, suppress
from typing import Any

import httpx2

from greenroom.connectors.tools import http_calls
from greenroom.connectors.tools.credentials import Binder
from greenroom.connectors.tools.http_calls import Exchange, cause_of, host_of, status_text
from greenroom.connectors.tools.openapi_request import UnsendableError, request_for
from greenroom.connectors.tools.worker.results import (
    PastLimitError,
    most_bytes,
    plain,
    too_deep,
    too_large,
)
from greenroom.core.codec import encoded
from greenroom.core.limits import Limits
from greenroom.core.message import Json
from greenroom.runtime.ports import SetupError, ToolResult, UnknownOutcomeError
from greenroom.spec.listed import Endpoint
from greenroom.spec.plugin import Plugin
from greenroom.spec.tools import is_url


class OpenApiSource:
    def __init__(
        self, name: str, plugin: Plugin, environment: Mapping[str, str], limits: Limits
    ) -> None:
        self._name = name
        self._source = plugin.tools.sources[name]
        self._declared = plugin.tools.functions
        self._listed = {one.name: one for one in plugin.listed if one.source == name}
        self._binder = Binder(name, environment)
        self._limits = limits
        self._endpoints: dict[str, Endpoint | None] = {}
        self._clients: dict[str, httpx2.AsyncClient] = {}  # by host

    async def call(self, function: str, args: dict[str, Json], seconds: float) -> ToolResult:
        if function not in self._endpoints and function in self._listed:
            self._endpoints[function] = self._listed[function].inputs().endpoint
        if (endpoint := self._endpoints.get(function)) is None:
            return ToolResult(error=f"{self._source.openapi} has no operation for {function!r}")
        base = self._base(endpoint)
        credentials = self._binder.for_operation(self._source, endpoint)
        try:
            request = request_for(endpoint, base, args, credentials)
        except (UnsendableError, httpx2.InvalidURL, UnicodeError) as error:
            return ToolResult(error=f"nothing was sent: {error}")
        return await self._send(request, seconds, self._may_change(function, endpoint))

    async def close(self) -> None:
        await asyncio.gather(*(client.aclose() for client in self._clients.values()))

    def _base(self, endpoint: Endpoint) -> httpx2.URL:
        if self._source.url is not None:
            return http_calls.parsed(self._binder.url(self._source.url))
        if endpoint.server is None or not is_url(endpoint.server) or "{" in endpoint.server:
            fix = f"give the source {self._name!r} a `url` in tools.yaml"
            if endpoint.server and endpoint.server.startswith("/"):
                fix += f", as https://HOST{endpoint.server}"
            raise SetupError(f"{self._source.openapi} does not say where its server is; {fix}")
        return http_calls.parsed(endpoint.server)

    def _may_change(self, function: str, endpoint: Endpoint) -> bool:
        """Some APIs change state on a GET, and tools.yaml may say so."""
        stated = self._declared[function].function_class if function in self._declared else None
        return endpoint.method not in ("GET", "HEAD") or (stated is not None and stated.gravity > 0)

    async def _send(self, request: httpx2.Request, seconds: float, may_change: bool) -> ToolResult:
        host, exchange = host_of(request.url), Exchange()
        if host not in self._clients:
            self._clients[host] = http_calls.client_for(request.url)
        client = self._clients[host]
        request.extensions = {"trace": exchange.trace, "timeout": client.timeout.as_dict()}
        try:
            async with (
                asyncio.timeout(seconds),
                aclosing(await client.send(request, stream=True)) as response,
            ):
                client.cookies.clear()  # never sent again, as jobs must not share a session
                body = await self._read(response)
        except TimeoutError:
            why = f"{host} did not answer within {seconds:g} s"
        except (httpx2.HTTPError, OSError) as error:
            happened = "was lost" if exchange.is_sent else "cannot be made"
            why = f"the connection to {host} {happened}: {cause_of(error)}"
        else:
            if not (may_change and response.status_code in http_calls.GATEWAY_FAILURES):
                return self._result(response, body, may_change)
            why = f"{host} answered {status_text(response.status_code)}"
        if may_change and exchange.is_sent:
            raise UnknownOutcomeError(why)
        return ToolResult(error=why, may_pass=True)

    async def _read(self, response: httpx2.Response) -> bytes | None:
        """None past the limit, which counts what is decompressed."""
        body = bytearray()
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > most_bytes(self._limits):
                return None
        return bytes(body)

    def _result(
        self, response: httpx2.Response, body: bytes | None, may_change: bool
    ) -> ToolResult:
        try:
            if body is None:
                raise too_large(self._limits)
            value = plain(self._decoded(response, body), self._limits)
        except PastLimitError as error:
            if response.is_success:
                return ToolResult(error=str(error))
            value = None
        if response.is_success:
            return ToolResult(value)
        said = status_text(response.status_code)
        if response.has_redirect_location:
            said += f": the redirect to {response.headers['location']} was not followed"
        elif value is not None:
            said += f": {value.strip() if type(value) is str else encoded(value)[1].decode()}"
        # A server's own fault does not show that nothing was changed.
        is_in_doubt = may_change and response.is_server_error and response.status_code != 503
        return ToolResult(
            value, said, http_calls.may_pass(response.status_code) and not is_in_doubt
        )

    def _decoded(self, response: httpx2.Response, body: bytes) -> Any:
        if not body:
            return None
        kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
        try:
            text = body.decode(response.charset_encoding or "utf-8")
        except (ValueError, LookupError):
            if not (kind.startswith("text/") or kind.endswith(("json", "xml"))):
                return {"media_type": kind or None, "bytes": len(body)}
            text = body.decode(errors="replace")
        if "json" in kind or not kind:
            try:
                with suppress(ValueError):
                    return json.loads(text.removeprefix(codecs.BOM_UTF8.decode()))
            except RecursionError:
                raise too_deep(self._limits) from None
        return text
