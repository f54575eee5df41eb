"""Whether a model's key is set, which is known without importing its SDK."""

from collections.abc import Mapping

from greenroom.runtime.ports import SetupError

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
