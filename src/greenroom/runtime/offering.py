"""The functions that an agent has."""

from typing import Protocol

from greenroom.core.function import AGENT_PREFIX, ASK_A_PERSON, ToolSchema
from greenroom.core.message import Json
from greenroom.core.names import matches
from greenroom.spec.agent import Agent
from greenroom.spec.catalog import Catalog
from greenroom.spec.program import Program


class Equipped(Protocol):
    @property
    def program(self) -> Program: ...

    @property
    def catalog(self) -> Catalog: ...


def _one_field(name: str, schema: Json) -> Json:
    fields = {"properties": {name: schema}, "required": [name], "additionalProperties": False}
    return {"type": "object", **fields}


_ASK = ToolSchema(
    ASK_A_PERSON,
    "Ask a person a question, and wait for the answer.",
    _one_field("question", {"type": "string", "minLength": 1}),
)


def takes_fields(agent: Agent) -> bool:
    """Whether its input is a call's arguments themselves, and not the one named `input`."""
    return agent.input is not None and agent.input.get("type") == "object"


def functions_of(agent: Agent, world: Equipped) -> dict[str, ToolSchema]:
    catalog = world.catalog
    found = {
        name: ToolSchema(name, listed.description, listed.inputs().schema)
        for pattern in map(catalog.name_of, agent.tools)
        for name, listed in catalog.listed.items()
        if matches(pattern, name)
    }
    for name in agent.agents:
        other = world.program.agents[name]
        single = _one_field("input", other.input or {"type": "string"})
        about = other.description or f"Hand a task to the agent {name}."
        function = AGENT_PREFIX + name
        found[function] = ToolSchema(
            function, about, other.input if takes_fields(other) else single
        )
    return found | ({ASK_A_PERSON: _ASK} if agent.questions else {})
