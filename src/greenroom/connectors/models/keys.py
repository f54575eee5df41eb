"""Whether a model's key is set, which is known without importing its SDK."""

from collections.abc import Mapping

from greenroom.runtime.ports import SetupError

_PREFIXES = {
    **dict.fromkeys(("openai", "openai-responses", "openai-chat"), "OPENAI"),
    "anthropic": "ANTHROPIC",
}


def require_key(spelled: str, environment: Mapping[str, str]) -> None:
    """Raises `SetupError`. Only its SDK knows what another provider needs."""
    prefix = _PREFIXES.get(spelled.partition(":")[0])
    ways = ("API_KEY", "BASE_URL", *(["AUTH_TOKEN"] if prefix == "ANTHROPIC" else []))
    if prefix and not any(environment.get(f"{prefix}_{way}", "").strip() for way in ways):
        fix = f"set {prefix}_API_KEY, or {prefix}_BASE_URL for a server that needs none"
        raise SetupError(f"{spelled} needs a key; {fix}")
