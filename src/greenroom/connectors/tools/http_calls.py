"""What OpenAPI operations and MCP servers share of HTTP."""

import logging
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

import httpx2

from greenroom import __version__
from greenroom.connectors.loopback import is_loopback
from greenroom.runtime.ports import SetupError

USER_AGENT = f"greenroom/{__version__}"
GATEWAY_FAILURES = (502, 504)  # the server behind it may have done the work
CONNECT_SECONDS = 10.0
# Below servers' own limits: to lose a race with one for an idle connection is an unknown outcome.
_IDLE_SECONDS = 1.0

logging.getLogger("httpx2").setLevel(logging.WARNING)  # it logs URLs, and a key may be in one


@dataclass
class Exchange:
    """How far a request got."""

    is_sent: bool = False
    status: int = 0

    async def trace(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith(".send_request_headers.started"):
            self.is_sent |= details["request"].method != b"CONNECT"  # which only asks a proxy


def parsed(url: str) -> httpx2.URL:
    try:
        made = httpx2.URL(url)
    except httpx2.InvalidURL:
        made = None
    if made is None or not made.host or not 0 < (made.port or 1) < 1 << 16:
        raise SetupError("the source's URL has no valid host and port; correct it")
    return made


def client_for(url: httpx2.URL, **options: Any) -> httpx2.AsyncClient:
    """It follows no redirect, and takes the usual proxy variables for all but this machine."""
    limits = httpx2.Limits(max_connections=None, keepalive_expiry=_IDLE_SECONDS)
    timeout = httpx2.Timeout(None, connect=CONNECT_SECONDS)
    transport = httpx2.AsyncHTTPTransport(limits=limits) if is_loopback(url.host) else None
    try:
        return httpx2.AsyncClient(limits=limits, timeout=timeout, transport=transport, **options)
    except (ImportError, ValueError, OSError) as error:
        fix = "check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE"
        raise SetupError(f"no HTTP client can be made ({type(error).__name__}); {fix}") from None


def host_of(url: httpx2.URL) -> str:
    """All that a message says of a URL, whose path may be secret."""
    return url.netloc.decode()


def may_pass(status: int) -> bool:
    return status in (408, 429) or status >= 500


def status_text(status: int) -> str:
    try:
        return f"HTTP {status} {HTTPStatus(status).phrase}"
    except ValueError:
        return f"HTTP {status}"


def cause_of(error: BaseException) -> str:
    return str(error) or type(error).__name__
