"""The agent loop: ask the model, make its calls, and go on until it answers."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Protocol

import msgspec

from greenroom.core.codec import digest
from greenroom.core.message import RUNTIME, Call, Json, Message
from greenroom.runtime import continuing
from greenroom.runtime.doing import JobFailedError, LoopRuleError, Outcome, together
from greenroom.runtime.place import Usage
from greenroom.runtime.record import as_text
from greenroom.spec.agent import Agent, LoopRules
from greenroom.spec.json_schema import misfits

_TRIES_AT_THE_SCHEMA = 3
_FENCED = re.compile(r"```(?:json)?\s*(.*?)\s*```", re.DOTALL)


class Talking(Protocol):
    @property
    def usage(self) -> Usage: ...

    async def reply(
        self, key: str, messages: Sequence[Message], *, known: int, with_tools: bool = True
    ) -> Message:
        """`known` of the messages are those of the last step and its reply."""
        ...

    async def make(self, key: str, call: Call) -> Outcome: ...


async def run_agent(agent: Agent, given: Json, history: Sequence[Message], job: Talking) -> Json:
    instructions = instructions_of(agent)
    request = Message("user", as_text(given))
    messages = [*instructions, *history, request]
    size = continuing.size_of(messages)
    known = misses = 0
    repeats: Counter[str] = Counter()
    for turn in range(1, agent.loop.turns + 1):
        hold_to_budget(agent.loop, job.usage)
        if size > agent.loop.history and len(messages) > len(instructions) + 1:
            asked = continuing.summary_request(messages[len(instructions) :], agent.loop.history)
            summary = await job.reply(f"turn{turn}:summary", asked, known=0, with_tools=False)
            messages, known = [*instructions, request, *continuing.taking_over(summary)], 0
            size = continuing.size_of(messages)
        reply = await job.reply(f"turn{turn}", messages, known=known)
        known = len(messages) + 1
        if reply.calls:
            hold_to_repeats(agent.loop, reply.calls, repeats)
            calls = [partial(job.make, f"turn{turn}.{n}", one) for n, one in enumerate(reply.calls)]
            added = list(map(_result_message, reply.calls, await together(calls)))
        elif turn == 1 and not (reply.text or "").strip():
            raise JobFailedError("the model's reply was empty")
        else:
            answer, unfit = answer_in(reply.text or "", agent)
            if unfit is None:
                return answer
            if (misses := misses + 1) == _TRIES_AT_THE_SCHEMA:
                raise JobFailedError(f"the answer does not fit the output schema: {unfit}")
            added = [Message("user", f"That does not fit: {unfit}. Answer again.", name=RUNTIME)]
        messages += [reply, *added]
        size += continuing.size_of([reply, *added])
    raise LoopRuleError("turns", f"it had no answer after {agent.loop.turns} turns")


def instructions_of(agent: Agent) -> list[Message]:
    parts = [agent.instructions] if agent.instructions.strip() else []
    if agent.output is not None:
        schema = json.dumps(agent.output, ensure_ascii=False)
        parts.append(f"Give your final answer as JSON alone, to this JSON Schema: {schema}")
    return [Message("system", "\n\n".join(parts))] if parts else []


def _result_message(call: Call, outcome: Outcome) -> Message:
    is_failed = outcome.failure is not None
    text = f"Error: {outcome.error}" if is_failed else as_text(outcome.value)
    return Message("tool", text, call_id=call.id, name=call.name, failed=is_failed)


def answer_in(text: str, agent: Agent) -> tuple[Json, str | None]:
    """The answer, and what is wrong with it."""
    if agent.output is None:
        return text, None
    fenced = _FENCED.search(text)
    for candidate in (text, *([fenced[1]] if fenced else [])):
        try:
            value = msgspec.json.decode(candidate)
        except (ValueError, RecursionError):
            continue
        return value, "; ".join(misfits(value, agent.output, "answer")) or None
    return (text, None) if not misfits(text, agent.output, "") else (None, "it is not JSON")


def hold_to_repeats(rules: LoopRules, calls: Sequence[Call], repeats: Counter[str]) -> None:
    for call in calls:
        repeats[same := digest([call.name, call.arguments])] += 1
        if repeats[same] > rules.repeats:
            times = f"more than {rules.repeats} times"
            raise LoopRuleError("repeats", f"it called {call.name} {times} alike")


def hold_to_budget(rules: LoopRules, used: Usage) -> None:
    """A limit that cannot be measured stops the job too: unknown is not zero."""
    if rules.tokens is not None and used.lacks_tokens:
        raise JobFailedError(f"{used.lacks_tokens} counts no tokens, so loop.tokens cannot hold")
    if rules.tokens is not None and used.tokens >= rules.tokens:
        raise LoopRuleError("tokens", f"it used {used.tokens:,} of {rules.tokens:,} tokens")
    if rules.cost is not None and used.lacks_price:
        fix = "give the agent a `price`"
        raise JobFailedError(
            f"{used.lacks_price} has no known price, so loop.cost cannot hold; {fix}"
        )
    if rules.cost is not None and used.cost and used.cost >= rules.cost:
        raise LoopRuleError("cost", f"it cost ${used.cost:.4f} of ${rules.cost:g}")
