"""From PROVIDER:MODEL and the environment to one of Pydantic AI's models."""

import re
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress

from pydantic_ai import ModelProfile
from pydantic_ai.models import Model, infer_model
from pydantic_ai.providers import infer_provider_class

from greenroom.connectors.models.keys import address_in, credential_in
from greenroom.runtime.ports import SetupError

_NO_KEY = "not-needed"  # the SDKs insist on one, and a local server ignores it
_VARIABLE = re.compile(r"`([A-Z][A-Z0-9]*_[A-Z0-9_]+)`")
_EXTRA = re.compile(r"pydantic-ai-slim\[[\w,-]+\]")


def model_of(spelled: str, environment: Mapping[str, str], closing: AsyncExitStack) -> Model:
    """Slow, since it imports an SDK. Raises `SetupError`. Call `require_key` first."""
    provider, _, name = spelled.partition(":")
    if provider in ("openai", "openai-responses", "openai-chat"):
        return _openai(spelled, name, environment, closing)
    if provider == "anthropic":
        return _anthropic(name, environment, closing)
    return _inferred(spelled)


def _openai(
    spelled: str, name: str, environment: Mapping[str, str], closing: AsyncExitStack
) -> Model:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    from greenroom.connectors.models.compatible import CompatibleChatModel

    url = address_in(environment, "OPENAI_BASE_URL")
    key = credential_in(environment, "OPENAI_API_KEY")
    client = AsyncOpenAI(
        base_url=url or "https://api.openai.com/v1",
        api_key=key or _NO_KEY,
        organization=credential_in(environment, "OPENAI_ORG_ID"),
        project=credential_in(environment, "OPENAI_PROJECT_ID"),
        max_retries=0,
    )
    closing.push_async_callback(client.close)
    provider = OpenAIProvider(openai_client=client)
    # The SDK imports each API when it is first named, which must not be on the event loop.
    if spelled.startswith("openai-chat:"):
        _ = client.chat.completions
        return CompatibleChatModel(name, provider=provider, profile=_with_schemas_as_they_are)
    _ = client.responses
    return OpenAIResponsesModel(name, provider=provider, profile=_with_schemas_as_they_are)


def _anthropic(name: str, environment: Mapping[str, str], closing: AsyncExitStack) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    url = address_in(environment, "ANTHROPIC_BASE_URL")
    key = credential_in(environment, "ANTHROPIC_API_KEY")
    token = None if key else credential_in(environment, "ANTHROPIC_AUTH_TOKEN")
    client = AsyncAnthropic(
        base_url=url or "https://api.anthropic.com",
        api_key=None if token else key or _NO_KEY,
        auth_token=token,
        max_retries=0,
    )
    closing.push_async_callback(client.close)
    _ = client.beta.messages
    return AnthropicModel(
        name,
        provider=AnthropicProvider(anthropic_client=client),
        profile=_with_schemas_as_they_are,
        settings={"max_tokens": 16_384},  # the API demands a limit
    )


def require_provider(spelled: str) -> None:
    """Raises `SetupError` if Pydantic AI knows of none by that name, installed or not."""
    provider = spelled.partition(":")[0]
    try:
        with suppress(ImportError):
            infer_provider_class(provider)
    except ValueError:
        fix = "write openai:, anthropic:, or openai-chat: for any compatible server"
        raise SetupError(f"{spelled}: unknown provider {provider!r}; {fix}") from None


def _inferred(spelled: str) -> Model:
    """These providers read the process's own environment."""
    try:
        require_provider(spelled)
        return infer_model(spelled)
    except SetupError:
        raise
    except ImportError as error:
        extra = _EXTRA.search(str(error))
        fix = f'run pip install "{extra[0]}"' if extra else str(error)
        raise SetupError(f"{spelled} needs a package that is not installed; {fix}") from None
    except Exception as error:  # each SDK has errors of its own
        if variables := list(dict.fromkeys(_VARIABLE.findall(str(error)))):
            raise SetupError(f"{spelled} is not set up; set {' or '.join(variables)}") from None
        raise SetupError(f"{spelled} is not set up: {error}") from None


def _with_schemas_as_they_are(profile: ModelProfile) -> ModelProfile:
    return {**profile, "json_schema_transformer": None}
