"""One session of a harness: its model calls as steps, held to the agent's loop rules."""

import asyncio
import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

import msgspec
from msgspec.structs import replace

from greenroom.core.function import ToolSchema
from greenroom.core.job import StepKind
from greenroom.core.message import Json, Message
from greenroom.runtime.agent import hold_to_budget, hold_to_repeats
from greenroom.runtime.doing import Interrupted, JobFailedError, LoopRuleError, Outcome
from greenroom.runtime.harness.calls import ModelsCalls, SessionPlace
from greenroom.runtime.harness.notes import Notes
from greenroom.runtime.harness.writing import Writer
from greenroom.runtime.journal import Entry
from greenroom.runtime.outside import Incoming, NotDecidedError, OutsideCalls
from greenroom.runtime.ports import Fault, ModelError, ModelReply, ModelRequest, Relayed, SetupError
from greenroom.spec.agent import Agent
from greenroom.spec.harness import Harness

_A_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")


class SessionOverError(Exception):
    """The job has failed or was stopped, so the request is not answered. The text says why."""


class Session:
    """Use it on the job's loop. Any number of requests may be under way."""

    def __init__(
        self,
        place: SessionPlace,
        agent: Agent,
        harness: Harness,
        given: Json,
        history: Sequence[Message],
    ) -> None:
        self.place, self.execution, self.agent = place, place.execution, agent
        self.harness, self.given, self.history = harness, given, history
        self.writer = Writer(self.execution, self.fail)
        self.calls = ModelsCalls(place, self.writer)
        self.gate = _Gate(self)
        self.failure: BaseException | None = None
        self.has_failed = asyncio.Event()
        self.refused_hosts: list[str] = []
        self.under_way = 0
        self._turn = self._faults = 0
        self._repeats: Counter[str] = Counter()
        self._tools: dict[str, ToolSchema] = {}
        self._said: list[Message] = []  # what the newest step was sent, and then its reply
        self._is_said_whole = False

    def fail(self, error: BaseException) -> None:
        self.failure = self.failure or error
        self.has_failed.set()

    def require_going(self) -> None:
        if self.failure is not None:
            raise SessionOverError(str(self.failure) or "the job was stopped")

    async def exchange(
        self, messages: Sequence[Message], tools: Sequence[ToolSchema], relayed: Relayed
    ) -> ModelReply:
        """The instructions are the first message, if there are any. Raises `SessionOverError`."""
        self.require_going()
        try:
            return await self._exchange(list(messages), tools, relayed)
        except (JobFailedError, SetupError, Interrupted) as error:
            self.fail(error)
            raise SessionOverError(str(error)) from None

    async def _exchange(
        self, messages: list[Message], tools: Sequence[ToolSchema], relayed: Relayed
    ) -> ModelReply:
        relayed.after = self._take_results(messages)
        self._hold_to_the_rules()
        self._turn = turn = self._turn + 1
        notes = Notes(relayed.settings, relayed.after)
        entry = self._begun(messages, tools, relayed.model, notes)
        request = ModelRequest(entry.key, self.agent, messages, tools, self.place.name, relayed)
        self.under_way += 1
        try:
            reply = await self.execution.world.models.reply(request)
        except (ModelError, SetupError) as error:
            self._ended(entry, notes, str(error))
            raise error if isinstance(error, SetupError) else JobFailedError(error) from None
        except asyncio.CancelledError:
            notes.fault = Fault("dropped", "the session ended before the answer did")
            self._ended(entry, notes, notes.fault.said)
            raise
        else:
            self._replied(turn, entry, notes, reply, tools)
        finally:
            self.under_way -= 1
            if not self.under_way:
                self.calls.no_reply_is_under_way()
        return reply

    def _take_results(self, messages: Sequence[Message]) -> int | None:
        """Returns the number of the reply whose calls they answer."""
        new = list(takewhile(lambda one: one.role != "assistant", reversed(messages)))
        results = [one for one in reversed(new) if one.role == "tool"]
        for result in results:
            self.calls.answered(result)
        return self.calls.turn_of(results[-1]) if results else None

    def _hold_to_the_rules(self) -> None:
        rules = self.agent.loop
        hold_to_budget(rules, self.place.usages[0])
        if self._turn - self._faults >= rules.turns:
            raise LoopRuleError("turns", f"it had no answer after {rules.turns} turns")

    def _begun(
        self, messages: list[Message], tools: Sequence[ToolSchema], model: str, notes: Notes
    ) -> Entry:
        key = self.place.key_of(f"turn{self._turn}")
        entry = self.place.new_entry(key, StepKind.MODEL, model, "intent")
        known = len(self._said)
        goes_on = self._is_said_whole and 0 < known <= len(messages)
        goes_on = goes_on and all(map(_is_same, self._said, messages))
        entry.sent, entry.is_anew = tuple(messages[known if goes_on else 0 :]), not goes_on
        self._said, self._is_said_whole = list(messages), False
        # A record describes each name once, and two of a harness's agents may share one.
        entry.tools = tuple(self._tools.setdefault(tool.name, tool) for tool in tools)
        notes.tools = None if entry.tools == tuple(tools) else list(tools)
        for message in entry.sent:
            self.execution.state.hear(message, is_nested=True)  # the harness wrote it
        return entry

    def _replied(
        self, turn: int, entry: Entry, notes: Notes, reply: ModelReply, tools: Sequence[ToolSchema]
    ) -> None:
        message, fault = reply.message, reply.fault
        done = {result.call_id for result in reply.results}
        notes.fault, notes.is_cut_off, notes.ending = fault, reply.is_cut_off, reply.ending
        notes.by_provider = [n for n, call in enumerate(message.calls) if call.id in done]
        entry.reply = message if fault is None or message.text or message.calls else None
        tokens = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
        entry.step = replace(entry.step, cost=reply.cost, **tokens)
        self._ended(entry, notes, fault.said if fault else None)
        if turn == self._turn:
            self._said += filter(None, [entry.reply])
            self._is_said_whole = True
        if fault:
            self._faults += 1
            return
        self.place.count(entry.step)
        self.execution.state.hear(message, is_nested=True)
        hold_to_repeats(self.agent.loop, message.calls, self._repeats)
        known = {tool.name for tool in tools} | {message.calls[n].name for n in notes.by_provider}
        if not tools:  # the provider holds them, as for a stored prompt
            known |= {call.name for call in message.calls if _A_NAME.fullmatch(call.name)}
        self.calls.asked_for(turn, message, known)
        for result in reply.results:
            self.calls.answered(result)

    def _ended(self, entry: Entry, notes: Notes, error: str | None) -> None:
        entry.input = msgspec.to_builtins(notes) or None
        outcome = Outcome() if error is None else Outcome(None, error, "failed")
        self.writer.add(self.execution.ended(entry, outcome))


class _Gate(OutsideCalls):
    def __init__(self, session: Session) -> None:
        super().__init__(session.place, session.agent.tool_patterns)
        self._session = session

    async def call(self, incoming: Incoming) -> Outcome:
        await self._session.writer.flush()  # a call that is decided again is so from the journal
        try:
            self._session.require_going()
        except SessionOverError as error:
            raise NotDecidedError(str(error)) from None
        return await super().call(incoming)

    def key_for(self, incoming: Incoming) -> str:
        session = self._session
        is_replying = bool(session.under_way)
        asked = session.calls.claim(incoming.function, incoming.args, is_replying=is_replying)
        if asked is None:
            return super().key_for(incoming)
        incoming.call_id = asked.call_id
        return asked.key


def _is_same(recorded: Message, sent: Message) -> bool:
    """A harness sends a reply back without its reasoning, or with it in another form."""
    return recorded == sent or (
        recorded.role == sent.role == "assistant"
        and (recorded.text, recorded.calls) == (sent.text, sent.calls)
    )
