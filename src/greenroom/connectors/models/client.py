"""One model, and one attempt to get its reply."""

import asyncio
from collections.abc import Mapping
from contextlib import AsyncExitStack
from typing import cast

from pydantic_ai import ModelSettings, ToolDefinition
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters

from greenroom.connectors.models.attempt import AttemptError
from greenroom.connectors.models.failures import failure_of, without_secrets
from greenroom.connectors.models.history import history_of
from greenroom.connectors.models.names import Names
from greenroom.connectors.models.providers import model_of
from greenroom.connectors.models.replies import reply_of
from greenroom.core.function import ToolSchema
from greenroom.runtime.ports import ModelReply, ModelRequest, SetupError
from greenroom.spec.approval import seconds_in


class Client:
    def __init__(self, model: str, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._closing = AsyncExitStack()
        try:
            self._model = model_of(model, environment, self._closing)
        except SetupError as error:
            raise SetupError(without_secrets(str(error), environment)) from None

    async def open(self) -> None:
        await self._closing.enter_async_context(self._model)

    async def close(self) -> None:
        await self._closing.aclose()

    async def attempt(self, request: ModelRequest) -> ModelReply:
        """Raises `AttemptError`."""
        called = (call.name for message in request.messages for call in message.calls)
        names = Names((tool.name for tool in request.tools), called)
        tools = [_definition(tool, names) for tool in request.tools]
        try:
            history = history_of(request.messages, names)
        except ValueError as error:
            raise AttemptError(str(error)) from None
        seconds = seconds_in(request.agent.settings.timeout)
        try:
            # An SDK's own time-out starts anew with each byte that arrives.
            async with asyncio.timeout(seconds):
                response = await model_request(
                    self._model,
                    history,
                    model_settings=_settings(request, seconds, self._model),
                    model_request_parameters=ModelRequestParameters(function_tools=tools),
                    instrument=False,
                )
            return reply_of(response, request, names)
        except AttemptError:
            raise
        except Exception as error:  # a body of the wrong shape can raise anything in an SDK
            raise failure_of(error, self._model.base_url, self._environment) from None


def _definition(tool: ToolSchema, names: Names) -> ToolDefinition:
    return ToolDefinition(
        name=names.sent(tool.name),
        description=tool.description,
        parameters_json_schema=tool.parameters or {"type": "object", "properties": {}},
        strict=False,
    )


def _settings(request: ModelRequest, seconds: float, model: Model) -> ModelSettings:
    given = request.agent.settings
    # Our retries are counted in the step. To say so here costs a copy of the SDK's client.
    never_retries = getattr(getattr(model, "client", None), "max_retries", None) == 0
    settings = {
        "temperature": given.temperature,
        "top_p": given.top_p,
        "max_tokens": given.max_tokens,
        "seed": given.seed,
        "parallel_tool_calls": given.parallel_calls if request.tools else None,
        "timeout": seconds,
        "max_retries": None if never_retries else 0,
    }
    return cast(ModelSettings, {key: value for key, value in settings.items() if value is not None})
