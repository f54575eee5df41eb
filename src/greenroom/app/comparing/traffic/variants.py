"""What each side sends to its model: what the job did, or what a version of the plugin would."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import msgspec

from greenroom.app.cases.agent_files import model_for
from greenroom.app.context import Context
from greenroom.app.plugins.versions import Opened, context_of
from greenroom.app.testing.stages import Lister, Stages
from greenroom.core.codec import digest
from greenroom.core.errors import GreenroomError
from greenroom.core.function import ToolSchema
from greenroom.core.message import Message
from greenroom.evals.traffic.moments import Moment
from greenroom.runtime.agent import instructions_of
from greenroom.runtime.offering import functions_of
from greenroom.runtime.ports import ModelError, ModelRequest
from greenroom.spec.agent import SCRIPTED, Agent
from greenroom.spec.catalog import Catalog


@dataclass(frozen=True)
class Variant:
    """What is None here is as each job had it."""

    label: str
    catalog: Catalog
    agent: Agent | None = None  # its settings, price and script
    model: str | None = None
    instructions: str | None = None
    tools: Sequence[ToolSchema] | None = None
    # For a job whose trace lacks them:
    usual_model: str | None = None
    usual_tools: dict[str, ToolSchema] = field(default_factory=dict)

    def changed(self, model: str | None, instructions: str | None) -> "Variant":
        told = self.instructions if instructions is None else instructions
        parts = ["other instructions"] * (instructions is not None) + [model] * (model is not None)
        label = f"{self.label}, with {' and '.join(map(str, parts))}" if parts else self.label
        return replace(self, label=label, model=model or self.model, instructions=told)

    def model_at(self, moment: Moment) -> str | None:
        is_named = moment.model not in (None, SCRIPTED)
        return self.model or (model_for(moment.model)[0] if is_named else self.usual_model)

    def request(self, moment: Moment) -> ModelRequest:
        model = self.model_at(moment)
        if model is None:
            raise ModelError("its trace names no model")
        agent = self.agent or Agent(model=model)
        if agent.model != model:
            agent = agent.model_copy(update={"model": model, "script": None, "price": None})
        told = moment.instructions if self.instructions is None else self.instructions
        messages = [Message("system", told)] if told else []
        messages += moment.history if self.tools is None else map(self._renamed, moment.history)
        tools = self._recorded_tools(moment) if self.tools is None else self.tools
        return ModelRequest(digest([moment.job, len(messages)]), agent, messages, tools)

    def _recorded_tools(self, moment: Moment) -> list[ToolSchema]:
        """Some frameworks describe a function only in the span of its call, or not at all."""
        tools = {tool.name: tool for tool in moment.tools if tool.parameters is not None}
        return list((tools if moment.has_all_tools else self.usual_tools | tools).values())

    def _renamed(self, message: Message) -> Message:
        name_of, copy = self.catalog.name_of, msgspec.structs.replace
        calls = tuple(copy(call, name=name_of(call.name)) for call in message.calls)
        is_result = message.role == "tool" and message.name is not None
        name = name_of(message.name or "") if is_result else message.name
        return copy(message, calls=calls, name=name)


def agent_in(version: Opened, name: str) -> Agent:
    agent = version.program().runnable(name)
    if not isinstance(agent, Agent) or agent.harness:
        kind = "harness" if isinstance(agent, Agent) else "flow"
        message = f"{name} is a {kind}, so {version.label} does not say what a model is sent"
        fix = "give --instructions or --model in place of --draft, or compare it on its cases"
        raise GreenroomError.of("usage", message, fix)
    return agent


async def variant_of(
    context: Context, version: Opened, name: str, lister: Lister | None
) -> Variant:
    """Its sources are started for their schemas, and stopped before any model is asked. Raises
    `SetupError`."""
    agent = agent_in(version, name)
    stages = Stages(context_of(context, version), version.program(), os.environ, lister=lister)
    try:
        stage = await stages.stage(name, None, live_model=False, tools="reads")
    finally:
        await stages.close()
    told = "".join(message.text or "" for message in instructions_of(agent))
    tools = list(functions_of(agent, stage).values())
    return Variant(version.label, stage.catalog, agent, agent.model, told, tools)
