"""What the model calls of a trace were sent and what they asked for."""

from dataclasses import dataclass, field

from greenroom.core.message import Call, Message
from greenroom.traces.assembly.pool import MessagePool, joined
from greenroom.traces.calls import OpenCalls
from greenroom.traces.dialects.reading import Reading


@dataclass(slots=True, eq=False)
class Asked:
    """A call that a model asked for."""

    call: Call
    by: Reading  # not its exchange: a cycle would keep each trace until the collector runs
    result: int | None = None  # the message that answered it
    run: Reading | None = None  # its tool span


@dataclass(slots=True, eq=False)
class Exchange:
    model: Reading
    sent: list[int]
    reply: int | None
    asked: list[Asked] = field(default_factory=list)


def read_exchanges(models: list[Reading], pool: MessagePool) -> list[Exchange]:
    """`models` are in the order they began."""
    exchanges: list[Exchange] = []
    waiting: OpenCalls[Asked] = OpenCalls()
    seen_calls: set[tuple[str | None, str]] = set()
    by_last_sent: dict[int, Exchange] = {}
    for model in models:
        sent = joined(model.sent)
        if model.instructions and not any(message.role == "system" for message in sent):
            sent = model.instructions + sent
        replied = _one_reply(model.replied)
        known = len(pool.messages)
        indexes = pool.add(sent + replied)
        last_of = {message.role: position for position, message in enumerate(sent)}
        last_said = max(last_of.get("user", -1), last_of.get("assistant", -1))
        for position, (message, index) in enumerate(zip(sent, indexes, strict=False)):
            is_new = index >= known
            if message.role == "tool":
                if is_new or position > last_said:  # another run may have had the same result
                    _answer(waiting, message, index)
            elif message.calls and is_new and exchanges and position > last_of.get("user", -1):
                # A streamed reply is often not captured, and shows only in a later input.
                author = by_last_sent.get(indexes[position - 1], exchanges[-1])
                unseen = [call for call in message.calls if not _was_seen(call, seen_calls, author)]
                _ask(author, unseen, waiting, seen_calls)
        exchange = Exchange(model, indexes[: len(sent)], indexes[len(sent)] if replied else None)
        exchanges.append(exchange)
        if sent:
            by_last_sent[indexes[len(sent) - 1]] = exchange
        if replied:
            _ask(exchange, list(replied[0].calls), waiting, seen_calls)
            for message, index in zip(replied[1:], indexes[len(sent) + 1 :], strict=True):
                _answer(waiting, message, index)
    return exchanges


def _one_reply(replied: list[Message]) -> list[Message]:
    """The reply, then the results of any tools that the provider ran itself."""
    if len(replied) == 1 and replied[0].role == "assistant":
        return replied if replied[0].text or replied[0].calls else []
    replies = [
        m for m in joined([m for m in replied if m.role == "assistant"]) if m.text or m.calls
    ]
    return replies[:1] + [m for m in replied if m.role == "tool"] if replies else []


def _was_seen(call: Call, seen: set[tuple[str | None, str]], before: Exchange) -> bool:
    """History may give a call an id that the reply did not have."""
    has_reply_with_calls = before.reply is not None and bool(before.asked)
    return (call.id, call.name) in seen or (None, call.name) in seen or has_reply_with_calls


def _ask(
    exchange: Exchange,
    calls: list[Call],
    waiting: OpenCalls[Asked],
    seen: set[tuple[str | None, str]],
) -> None:
    asked = []
    for call in calls:
        exchange.asked.append(Asked(call, exchange.model))
        asked.append((call, exchange.asked[-1]))
        seen.add((call.id, call.name))
    waiting.add(asked)


def _answer(waiting: OpenCalls[Asked], result: Message, index: int) -> None:
    if asked := waiting.answer(result):
        asked.result = index
