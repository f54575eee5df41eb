"""Posts one message, signed as the Standard Webhooks specification says.

A URL's path may be a secret, and an answer may repeat it, so neither is ever in a result.
"""

import base64
import hmac
import ssl
import threading
import time
from email.utils import parsedate_to_datetime
from functools import cache
from queue import Empty, SimpleQueue
from typing import NamedTuple

import httpx2

from greenroom.connectors.loopback import is_loopback
from greenroom.connectors.tools.http_calls import USER_AGENT, status_text

SECRET_PREFIX = "whsec_"
ANSWER_SECONDS = 15
_LOOK_SECONDS = 0.05


class Reply(NamedTuple):
    status: int | None  # None when no answer came
    problem: str | None  # None when it was delivered
    retry_after: float = 0  # seconds


_SILENCE = Reply(None, "no answer in time")


def signature(secret: str, message_id: str, at: int, body: bytes) -> str:
    key = base64.b64decode(secret.removeprefix(SECRET_PREFIX))
    signed = hmac.digest(key, f"{message_id}.{at}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(signed).decode()}"


def post(
    url: str, secret: str, message_id: str, body: bytes, leaving: threading.Event | None = None
) -> Reply:
    """Returns in `ANSWER_SECONDS` however slowly a name resolves or an answer trickles, and at
    once when `leaving` is set."""
    at = int(time.time())
    headers = {
        "content-type": "application/json",
        "user-agent": USER_AGENT,
        "webhook-id": message_id,
        "webhook-timestamp": str(at),
        "webhook-signature": signature(secret, message_id, at, body),
    }
    try:
        client = httpx2.Client(timeout=ANSWER_SECONDS, verify=_trust(), trust_env=not _is_here(url))
    except (ImportError, ValueError, OSError):
        return Reply(None, "no HTTP client can be made; check HTTPS_PROXY and SSL_CERT_FILE")
    replies: SimpleQueue[Reply] = SimpleQueue()
    deadline = time.monotonic() + ANSWER_SECONDS
    with client:
        threading.Thread(
            target=lambda: replies.put(_exchange(client, url, headers, body)), daemon=True
        ).start()
        while time.monotonic() < deadline:
            try:
                return replies.get(timeout=_LOOK_SECONDS)
            except Empty:
                if leaving and leaving.is_set():
                    return Reply(None, "no answer before its sender ended")
    return _SILENCE


@cache
def _trust() -> ssl.SSLContext:
    """Loading the certificates takes far longer than a post."""
    return httpx2.create_ssl_context()


def _is_here(url: str) -> bool:
    return is_loopback(httpx2.URL(url).host)


def _exchange(client: httpx2.Client, url: str, headers: dict[str, str], body: bytes) -> Reply:
    """The answer's body is not read."""
    try:
        with client.stream("POST", url, headers=headers, content=body) as response:
            status, wait = response.status_code, response.headers.get("retry-after", "")
    except httpx2.TimeoutException:
        return _SILENCE
    except httpx2.ConnectError as error:
        return Reply(None, f"cannot connect: {error}")
    except Exception as error:  # whatever it was, its text may quote the address
        return Reply(None, f"no valid answer ({type(error).__name__})")
    if 200 <= status < 300:
        return Reply(status, None)
    redirect = "; redirects are not followed" if 300 <= status < 400 else ""
    return Reply(status, status_text(status) + redirect, _seconds_in(wait.strip()))


def _seconds_in(retry_after: str) -> float:
    if retry_after.isascii() and retry_after.isdigit():
        return int(retry_after[:12])
    try:
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    except (ValueError, OverflowError):
        return 0
