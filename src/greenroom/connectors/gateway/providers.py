"""Where a live request goes, and with which key. Only Greenroom's environment says so."""

from collections.abc import Mapping
from typing import NamedTuple

from greenroom.connectors.gateway.api import Api
from greenroom.connectors.models.keys import address_in, credential_in, require_key
from greenroom.connectors.tools.scrubbing import Secrets

_KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
_SHORTEST_KEY = 8


class Provider(NamedTuple):
    url: str
    headers: dict[bytes, bytes]


def provider_for(api: Api, model: str, environment: Mapping[str, str]) -> Provider:
    """Raises `SetupError`."""
    require_key(model, environment)
    if api.provider == "openai":
        base = address_in(environment, "OPENAI_BASE_URL") or "https://api.openai.com/v1"
        path, key = api.path.removeprefix("/v1"), credential_in(environment, "OPENAI_API_KEY")
        headers = {
            "authorization": key and f"Bearer {key}",
            "openai-organization": credential_in(environment, "OPENAI_ORG_ID"),
            "openai-project": credential_in(environment, "OPENAI_PROJECT_ID"),
        }
    else:
        base = address_in(environment, "ANTHROPIC_BASE_URL") or "https://api.anthropic.com"
        path, key = api.path, credential_in(environment, "ANTHROPIC_API_KEY")
        token = None if key else credential_in(environment, "ANTHROPIC_AUTH_TOKEN")
        headers = {"x-api-key": key, "authorization": token and f"Bearer {token}"}
    given = {name.encode(): value.encode() for name, value in headers.items() if value}
    return Provider(base.rstrip("/") + path, given)


def keys_in(environment: Mapping[str, str]) -> dict[str, str]:
    """A key that is short, or a plain word, stands for "none needed"."""
    values = {name: environment.get(name, "").strip() for name in _KEYS}
    return {name: v for name, v in values.items() if len(v) >= _SHORTEST_KEY and not v.isalpha()}


def scrubber_for(environment: Mapping[str, str]) -> Secrets:
    return Secrets(keys_in(environment), {})
