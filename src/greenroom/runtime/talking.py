"""An agent's job: its model calls as durable steps, and its model's calls through the gate."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from greenroom.core.diagnostic import did_you_mean
from greenroom.core.function import AGENT_PREFIX, ASK_A_PERSON, NO_SUCH_FUNCTION, ToolSchema
from greenroom.core.job import StepKind
from greenroom.core.message import Call, Json, Message
from greenroom.policy.bounds import is_always_refused
from greenroom.runtime.asking import ask
from greenroom.runtime.doing import Asking, JobFailedError, Outcome
from greenroom.runtime.gate import Request, pass_gate
from greenroom.runtime.journal import Commit, Entry
from greenroom.runtime.offering import functions_of, takes_fields
from greenroom.runtime.place import Usage
from greenroom.runtime.ports import ModelError, ModelRequest
from greenroom.spec.agent import Agent

if TYPE_CHECKING:
    from greenroom.runtime.job import RunningJob

_LONGEST_NAME = 100
_CUT_OFF = "(cut off)"


class AgentJob:
    def __init__(self, job: "RunningJob", agent: Agent) -> None:
        self._job, self._agent, self._place = job, agent, job.place
        self._execution = job.place.execution
        self._functions = functions_of(agent, self._execution.world)
        self._last_offered: tuple[ToolSchema, ...] | None = None

    @property
    def usage(self) -> Usage:
        return self._place.usages[0]

    async def reply(
        self, key: str, messages: Sequence[Message], *, known: int, with_tools: bool = True
    ) -> Message:
        key = self._place.key_of(key)
        entry = self._execution.entries.get(key) or await self._ask(
            key, messages, known, with_tools
        )
        if not with_tools:
            self._execution.loop_rules.add((self._place.name, "history"))
        if entry.tools is not None:
            self._last_offered = entry.tools
        if entry.reply is not None:
            self._place.count(entry.step)
        if entry.reply is None or entry.failure:
            raise JobFailedError(entry.error)
        return entry.reply

    async def _ask(
        self, key: str, messages: Sequence[Message], known: int, with_tools: bool
    ) -> Entry:
        place, execution, agent = self._place, self._execution, self._agent
        offered = self._offered() if with_tools else ()
        entry = place.new_entry(key, StepKind.MODEL, agent.model, "intent")
        entry.sent, entry.is_anew = tuple(messages[known:]), not known
        entry.tools = None if offered == self._last_offered else offered
        request = ModelRequest(key, agent, messages, offered, place.name)
        try:
            reply = await execution.unless_stopped(partial(execution.world.models.reply, request))
        except ModelError as error:
            outcome = Outcome(None, str(error), "failed")
        else:
            entry.reply, outcome = reply.message, Outcome()
            tokens = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
            entry.step = replace(entry.step, cost=reply.cost, **tokens)
            if reply.is_cut_off and (calls := reply.message.calls):
                # What is left of the last call may look whole, and mean something else.
                last = replace(calls[-1], arguments=_CUT_OFF)
                entry.reply = replace(reply.message, calls=(*calls[:-1], last))
            elif reply.is_cut_off:
                said = "the model's answer was cut off at its limit; raise settings.max_tokens"
                outcome = Outcome(None, said, "failed")
        entry = await execution.write(Commit([execution.ended(entry, outcome)]))
        for message in (*entry.sent, *filter(None, [entry.reply])):
            execution.state.hear(message, is_nested=place.key is not None)
        return entry

    def _offered(self) -> tuple[ToolSchema, ...]:
        """A function that is always refused is not offered."""
        execution, caller = self._execution, self._place.caller
        function_of, now = execution.world.catalog.function, execution.world.now()
        return tuple(
            tool
            for name, tool in self._functions.items()
            if not is_always_refused(execution.decider, function_of(name), caller, now)
        )

    async def make(self, key: str, call: Call) -> Outcome:
        spelled = (call.name, self._execution.world.catalog.name_of(call.name))
        names = (*spelled, call.name.replace("__", "."))
        name = next(filter(self._functions.__contains__, names), None)
        key = self._place.key_of(key)
        if name is None:
            hint = did_you_mean(call.name, (tool.name for tool in self._offered()))
            problem = f"there is no function {call.name[:_LONGEST_NAME]!r}"
            # A step's name is shown to those without `content`, so it is never a model's own text.
            catalog = self._execution.world.catalog
            name = spelled[1] if spelled[1] in catalog.declared else NO_SUCH_FUNCTION
            request = Request(
                key, name, call.arguments, problem=f"{problem}; {hint}" if hint else problem
            )
        elif call.arguments == _CUT_OFF:
            problem = "the call was cut off at the model's limit on tokens (settings.max_tokens)"
            request = Request(key, name, call.arguments, problem=problem)
        elif name == ASK_A_PERSON:
            request = Request(key, name, call.arguments, steps=partial(self._question, key))
        elif name.startswith(AGENT_PREFIX):
            if (known := self._execution.entries.get(key)) and known.state == "done":
                self._job.count_ended_child(f"{key}:job")
            request = Request(key, name, call.arguments, steps=partial(self._hand_over, key, name))
        else:
            request = self._job.request_for(key, name, call.arguments, None)
        request.call_id = call.id
        if name in self._functions:
            request.schema = self._functions[name].parameters
        return await pass_gate(self._place, request)

    async def _question(self, key: str, args: dict[str, Json]) -> Outcome:
        asking = Asking(prompt=args["question"])
        return await ask(self._place, f"{key}:question", "question", ASK_A_PERSON, asking, key)

    async def _hand_over(self, key: str, function: str, args: dict[str, Json]) -> Outcome:
        name = function.removeprefix(AGENT_PREFIX)
        other = self._execution.world.program.agents[name]
        given = args if takes_fields(other) else args["input"]
        return await self._job.run_child(f"{key}:job", "agent", name, given, inside=key)
