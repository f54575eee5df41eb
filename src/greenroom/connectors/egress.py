"""An HTTP proxy on loopback that lets one harness session reach some hosts and no others.

It binds only programs that honour the proxy variables. It reads no TLS: a tunnel is judged by the
host and port that it names.
"""

import asyncio
import base64
import hmac
import secrets
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlsplit

from greenroom.policy.egress import allows

_CHUNK = 2**16
_HEAD_SECONDS = 30
_CONNECT_SECONDS = 30
_MOST_REFUSALS_KEPT = 20
_OWN_HEADERS = (b"proxy-authorization", b"proxy-connection", b"connection", b"keep-alive", b"host")


@dataclass
class Egress:
    variables: dict[str, str]  # for the session's environment
    refused: list[str] = field(default_factory=list)  # each host:port once


class _Asked(NamedTuple):
    host: str
    port: int
    forwarded: bytes | None  # the request's head for the host; None for a tunnel


class _RefusedError(Exception):
    def __init__(self, status: str, reason: str, headers: str = "") -> None:
        body = f"Greenroom's egress proxy: {reason}\n".encode()
        head = f"HTTP/1.1 {status}\r\n{headers}Content-Type: text/plain; charset=utf-8\r\n"
        self.answer = f"{head}Content-Length: {len(body)}\r\nConnection: close\r\n\r\n".encode()
        self.answer += body


@asynccontextmanager
async def egress_proxy(
    hosts: Callable[[], Collection[str]], own: Collection[str] = ()
) -> AsyncIterator[Egress]:
    """`hosts` gives the patterns that are allowed now. `own` has the host:port of the session's own
    servers, which are always within reach."""
    password = secrets.token_urlsafe(18)  # other users of this machine can reach the port too
    egress = Egress({})
    proxy = _Proxy(lambda: (*own, *hosts()), password, egress.refused)
    server = await asyncio.start_server(proxy.serve, "127.0.0.1", 0)
    address = f"http://session:{password}@127.0.0.1:{server.sockets[0].getsockname()[1]}"
    settings = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), address)
    settings["no_proxy"] = ",".join(own)
    egress.variables = settings | {name.upper(): value for name, value in settings.items()}
    egress.variables["NODE_USE_ENV_PROXY"] = "1"
    try:
        yield egress
    finally:
        server.close()
        await proxy.close()


class _Proxy:
    def __init__(self, hosts: Callable[[], Collection[str]], password: str, refused: list[str]):
        self._hosts, self._refused = hosts, refused
        self._credentials = base64.b64encode(f"session:{password}".encode())
        self._serving: set[asyncio.Task[None]] = set()

    def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._serve(reader, writer))
        self._serving.add(task)
        task.add_done_callback(self._serving.discard)

    async def close(self) -> None:
        for task in self._serving:
            task.cancel()
        await asyncio.gather(*self._serving, return_exceptions=True)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            head = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), _HEAD_SECONDS)
            await self._relay(self._read(head), reader, writer)
        except _RefusedError as refusal:
            writer.write(refusal.answer)
            await _let_it_finish(reader, writer)
        except (OSError, asyncio.IncompleteReadError, asyncio.LimitOverrunError):
            pass
        finally:
            writer.close()

    def _read(self, head: bytes) -> _Asked:
        first, *lines = head.rstrip(b"\r\n").split(b"\r\n")
        headers = [(line.partition(b":")[0].strip().lower(), line) for line in lines]
        given = (line.split()[-1] for name, line in headers if name == b"proxy-authorization")
        if not hmac.compare_digest(next(given, b""), self._credentials):
            challenge = 'Proxy-Authenticate: Basic realm="greenroom"\r\n'
            reason = "use the whole address in HTTP_PROXY, with its password"
            raise _RefusedError("407 Proxy Authentication Required", reason, challenge)
        try:
            method, target, version = first.decode("ascii").split(" ")
            url = urlsplit(f"http://{target}" if method == "CONNECT" else target)
            host, port = url.hostname, url.port or 80
        except ValueError:
            host = None
        if not host or url.scheme != "http":
            raise _RefusedError("400 Bad Request", "send CONNECT, or a whole http:// address")
        if method == "CONNECT":
            return _Asked(host, port, None)
        # One request for each connection, so that the next is judged by its own host.
        path = f"{url.path or '/'}?{url.query}".removesuffix("?")
        own = f"{method} {path} {version}\r\nHost: {url.netloc.rpartition('@')[2]}\r\n"
        kept = [line for name, line in headers if name not in _OWN_HEADERS]
        return _Asked(
            host, port, own.encode() + b"\r\n".join([*kept, b"Connection: close\r\n\r\n"])
        )

    def _require(self, asked: _Asked) -> None:
        host = f"[{asked.host}]" if ":" in asked.host else asked.host
        if allows(self._hosts(), host, asked.port):
            return
        named = f"{host[:255]}:{asked.port}"
        if named not in self._refused and len(self._refused) < _MOST_REFUSALS_KEPT:
            self._refused.append(named)
        fix = "`greenroom policy set --egress LEVEL=HOST` lists hosts; a replay has none"
        raise _RefusedError("403 Forbidden", f"this job may not reach {named}; {fix}")

    async def _relay(
        self, asked: _Asked, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._require(asked)
        try:
            opening = asyncio.open_connection(asked.host, asked.port)
            from_host, to_host = await asyncio.wait_for(opening, _CONNECT_SECONDS)
        except (OSError, UnicodeError):
            reason = f"{asked.host}:{asked.port} cannot be reached"
            raise _RefusedError("502 Bad Gateway", reason) from None
        if asked.forwarded is None:
            writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        else:
            to_host.write(asked.forwarded)
        sending = asyncio.create_task(self._send(asked, reader, to_host))
        try:
            while chunk := await from_host.read(_CHUNK):
                writer.write(chunk)
                await writer.drain()
        finally:
            sending.cancel()
            to_host.close()

    async def _send(
        self, asked: _Asked, reader: asyncio.StreamReader, to_host: asyncio.StreamWriter
    ) -> None:
        try:
            while chunk := await reader.read(_CHUNK):
                self._require(asked)  # a connection may have been opened before the level rose
                to_host.write(chunk)
                await to_host.drain()
            to_host.write_eof()
        except (_RefusedError, OSError):
            to_host.transport.abort()


async def _let_it_finish(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Closing on a body that is still being sent would lose the answer."""
    with suppress(OSError):
        writer.write_eof()
        async with asyncio.timeout(_HEAD_SECONDS):
            while await reader.read(_CHUNK):
                pass
