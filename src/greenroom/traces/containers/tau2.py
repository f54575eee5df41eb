"""τ²-bench results: one document, with a simulation for each job."""

from collections.abc import Iterator
from typing import ClassVar

from greenroom.core.errors import BadRecordError
from greenroom.core.message import Json
from greenroom.traces.chat import read_chat_record
from greenroom.traces.items import Item, Skip, WholeJob
from greenroom.traces.json_stream import Document, Envelopes
from greenroom.traces.values import object_of, require_list, require_object

_NORMAL_ENDS = (None, "user_stop", "agent_stop")


class Tau2Results:
    name: ClassVar[str] = "τ²-bench results"
    envelopes: ClassVar[Envelopes] = {"simulations": {}}

    def holds(self, value: Json) -> bool:
        return type(value) is dict and (
            "simulations" in value or ("reward_info" in value and "messages" in value)
        )

    def read(self, document: Document) -> Iterator[Item]:
        results = document.value
        info = object_of(results.get("info"))
        simulations = require_list(results.get("simulations", [results]), "simulations")
        is_listed = "simulations" in results and not document.is_piece
        for index, simulation in enumerate(simulations):
            where = f"{document.where}, simulations[{index}]" if is_listed else document.where
            try:
                record = read_chat_record(_as_chat(require_object(simulation, "it"), info))
            except BadRecordError as error:
                yield Skip(where, str(error))
            else:
                record.job.source = "tau2-bench"
                yield WholeJob(record, where)


def _as_chat(simulation: dict[str, Json], info: dict[str, Json]) -> dict[str, Json]:
    environment = object_of(info.get("environment_info"))
    ended = simulation.get("termination_reason")
    return {
        **simulation,
        "messages": list(_seen_by_agent(require_list(simulation.get("messages"), "messages"))),
        "instructions": simulation.get("policy") or environment.get("policy"),
        "tools": environment.get("tool_defs"),
        "model": object_of(info.get("agent_info")).get("llm"),
        "score": object_of(simulation.get("reward_info")).get("reward"),
        "cost": simulation.get("agent_cost"),
        "error": None if ended in _NORMAL_ENDS else f"the simulation ended with {ended}",
    }


def _seen_by_agent(messages: list[Json]) -> Iterator[Json]:
    """The simulated user calls tools too; the agent sees neither those calls nor their results."""
    for message in messages:
        if type(message) is not dict:
            yield message
        elif "tool_messages" in message:
            yield from _seen_by_agent(require_list(message["tool_messages"], "tool_messages"))
        elif message.get("role") == "user":
            if not message.get("tool_calls"):
                yield message
        elif message.get("requestor") != "user":
            yield message
