"""A provider's key and address, which are known without importing its SDK."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from greenroom.runtime.ports import SetupError

_HEADER_VALUE = re.compile(r"[ -~]*")
_PREFIXES = {
    **dict.fromkeys(("openai", "openai-responses", "openai-chat"), "OPENAI"),
    "anthropic": "ANTHROPIC",
}


def key_variables(spelled: str) -> tuple[str, ...]:
    """Any one of them will do: the key's first, then the address's."""
    prefix = _PREFIXES.get(spelled.partition(":")[0])
    ways = ("API_KEY", "BASE_URL", *(["AUTH_TOKEN"] if prefix == "ANTHROPIC" else []))
    return tuple(f"{prefix}_{way}" for way in ways) if prefix else ()


def require_key(spelled: str, environment: Mapping[str, str]) -> None:
    """Raises `SetupError`. Only its SDK knows what another provider needs."""
    ways = key_variables(spelled)
    if ways and not any(environment.get(way, "").strip() for way in ways):
        fix = f"set {ways[0]}, or {ways[1]} for a server that needs none"
        raise SetupError(f"{spelled} needs a key; {fix}")


def credential_in(environment: Mapping[str, str], variable: str) -> str | None:
    value = environment.get(variable, "").strip()
    if not _HEADER_VALUE.fullmatch(value):
        raise SetupError(f"{variable} holds a line break or a character outside ASCII; set it anew")
    return value or None


def address_in(environment: Mapping[str, str], variable: str) -> str | None:
    url = environment.get(variable, "").strip()
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if url and not (is_sound and url.isprintable()):
        path = "/v1" if variable.startswith("OPENAI") else ""
        raise SetupError(f"{variable} is no URL; write it like http://127.0.0.1:8000{path}")
    return url or None
