"""What every request passes first: checks on Host and Origin, and the security headers."""

import ipaddress
from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_PROBES = ("/healthz", "/readyz")  # a balancer asks under whatever name it likes


class Guard:
    def __init__(self, app: ASGIApp, hosts: Iterable[str]) -> None:
        """`hosts` are the names that the edge answers to, besides localhost and IP addresses."""
        self._app = app
        self._named = {host.lower() for host in hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = None if scope["path"] in _PROBES else self._refusal(Headers(scope=scope))
        await (refusal or self._app)(scope, receive, send_guarded)

    def _refusal(self, headers: Headers) -> PlainTextResponse | None:
        host = headers.get("host", "").lower()
        if not self._answers_to(_name_in(f"//{host}")):
            said = "This edge does not answer to that name. Start it with --allow-host NAME.\n"
            return PlainTextResponse(said, 400)
        # A browser names the page that a request comes from. Other clients hold no cookie.
        origin = headers.get("origin", "").lower()
        is_own = origin.partition("://")[2] == host or _name_in(origin) in self._named
        if origin and not is_own:
            return PlainTextResponse("Requests from another site's pages are refused.\n", 403)
        return None

    def _answers_to(self, name: str) -> bool:
        """Another site can point its own name at this machine, but cannot be an IP address."""
        try:
            return name == "localhost" or name in self._named or bool(ipaddress.ip_address(name))
        except ValueError:
            return False


def _name_in(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""
