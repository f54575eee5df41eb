"""Checks the addresses that an admin gives. No message repeats one: its path may be a secret."""

import re

import httpx2

from greenroom.connectors.loopback import is_loopback
from greenroom.core.errors import GreenroomError

_PLAIN_HOST = re.compile(rb"[a-z0-9_.:-]+")
_PLAIN_PATH = re.compile(r"[\w./~%-]*", re.ASCII)


def webhook_address(text: str, *, plain_http: bool) -> httpx2.URL:
    url = _address(text, "the webhook's address", "https://hooks.example.com/PATH")
    if url.scheme == "http" and not (plain_http or is_loopback(url.host)):
        fix = "use https, or allow plain HTTP (`--plain-http`) on a network that you trust"
        raise GreenroomError.of("bad-url", "the webhook's address is not encrypted", fix)
    return url


def studio_address(text: str) -> str:
    """The edge's own, whichever of its pages was given."""
    example = "https://greenroom.example.com"
    url = _address(text, "the studio's address", example)
    path = re.sub(r"/studio(/.*)?$", "", url.raw_path.decode().partition("?")[0]).rstrip("/")
    if url.userinfo or not _PLAIN_PATH.fullmatch(path):
        message = "the studio's address holds more than a host and a plain path"
        raise GreenroomError.of("bad-url", message, f"write it as {example}")
    return origin_of(url) + path


def origin_of(url: httpx2.URL | str) -> str:
    """All that is ever shown of a webhook's address."""
    parsed = httpx2.URL(url)
    return f"{parsed.scheme}://{parsed.netloc.decode()}"


def _address(text: str, what: str, example: str) -> httpx2.URL:
    try:
        url = httpx2.URL(text.strip())
        has_place = bool(url.host and _PLAIN_HOST.fullmatch(url.raw_host))
        if url.scheme in ("http", "https") and has_place and 0 < (url.port or 1) < 1 << 16:
            return url
    except (httpx2.InvalidURL, ValueError):
        pass
    raise GreenroomError.of("bad-url", f"{what} is not an HTTP URL", f"write it as {example}")
