"""Answers one request of a harness: from the provider, or with a reply that was recorded."""

import asyncio
from collections.abc import Sequence

from starlette.types import Receive, Scope, Send

from greenroom.connectors.gateway.api import (
    Api,
    Body,
    Spoken,
    Usage,
    conversation,
    encode,
    settings_in,
    tools_in,
)
from greenroom.connectors.gateway.chains import Chains
from greenroom.connectors.gateway.chat import Chat
from greenroom.connectors.gateway.events import object_in
from greenroom.connectors.gateway.messages import Messages
from greenroom.connectors.gateway.responses import Responses, response_id
from greenroom.connectors.gateway.wire import Wire
from greenroom.core.codec import digest, encoded
from greenroom.core.limits import setting, size
from greenroom.runtime.harness.session import Session, SessionOverError
from greenroom.runtime.ports import Fault, ModelReply, Relayed

APIS: dict[str, Api] = {api.path: api for api in (Chat(), Responses(), Messages())}
_LONGEST_MODEL = 200
_JSON = (b"content-type", b"application/json")
_NO_RETRY = (b"x-should-retry", b"false")


async def refuse(send: Send, status: int, why: str) -> None:
    """In a form that every SDK reads, and does not try again."""
    body = encode(Chat().error(why))
    headers = [_JSON, _NO_RETRY, (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


class Gateway:
    """One session's, as an ASGI application. The caller has checked the token."""

    def __init__(self, session: Session, keys: Sequence[str]) -> None:
        """`keys` are kept out of the job's record, should the harness ever send one."""
        self._session, self._keys = session, [key.encode() for key in keys]
        self._count = 0
        self._chains = Chains()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        api = APIS.get(scope["path"]) if scope["method"] == "POST" else None
        if api is None:
            await refuse(send, 404, f"the gateway serves only POST {', '.join(APIS)}")
            return
        most = self._session.execution.world.limits.record_bytes
        raw = await _body(receive, most)
        if raw is None:
            said = f"the request is larger than {size(most)}; {setting('record_bytes')} raises that"
            await refuse(send, 413, said)
        elif (body := self._readable(raw)) is None:
            await refuse(send, 400, "the request is no JSON object that names a `model`")
        else:
            has_left = asyncio.ensure_future(_leaving(receive))
            headers, query = dict(scope["headers"]), scope["query_string"]
            try:
                await self._answer(Wire(api, raw, body, headers, query, send, has_left))
            finally:
                has_left.cancel()

    def _readable(self, raw: bytes) -> Body | None:
        for key in self._keys:
            raw = raw.replace(key, b"[redacted]")
        body = object_in(raw)
        if body is None or not isinstance(body.get("model"), str):
            return None
        return encoded(body)[0] if b"\\ud" in raw or b"\\uD" in raw else body

    async def _answer(self, wire: Wire) -> None:
        api, body = wire.api, wire.body
        messages = self._chains.completed(body, conversation(api, body))
        model = f"{api.name}:{body['model'][:_LONGEST_MODEL]}"
        relayed = Relayed(model, settings_in(body), wire)
        try:
            reply = await self._session.exchange(messages, tools_in(body), relayed)
        except SessionOverError as error:
            await _break_off(wire, str(error))
            return
        self._count += 1
        reply_id = digest([self._session.place.key, self._count])[:24]
        if isinstance(api, Responses) and not reply.fault:
            given_id = wire.response_id or response_id(reply_id)
            self._chains.note(body, given_id, [*messages, reply.message])
        if not wire.has_begun and not wire.has_left.done():
            await _speak(wire, reply, reply_id)
        elif wire.has_begun and not (reply.fault and reply.fault.kind == "dropped"):
            await wire.write(wire.held, is_last=True)


async def _body(receive: Receive, most: int) -> bytes | None:
    parts, has_more = [], True
    while has_more:
        message = await receive()
        parts.append(message.get("body", b""))
        has_more, most = message.get("more_body", False), most - len(parts[-1])
        if most < 0:
            return None
    return b"".join(parts)


async def _leaving(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def _break_off(wire: Wire, why: str) -> None:
    """An answer that has begun is left unfinished, which closes its connection."""
    if not wire.has_begun:
        await refuse(wire.send, 400, why)


async def _speak(wire: Wire, reply: ModelReply, reply_id: str) -> None:
    api, fault, done = wire.api, reply.fault, {result.call_id for result in reply.results}
    usage = Usage(reply.input_tokens, reply.output_tokens or 0) if reply.input_tokens else None
    calls = [call for call in reply.message.calls if call.id not in done]
    spoken = Spoken(reply_id, wire.body, reply.message.text, calls, usage, reply.is_cut_off)
    spoken.ending = reply.ending
    if fault and (fault.status or not wire.is_streamed or _is_before_any_byte(fault, spoken)):
        await _fail(wire, fault)
    elif wire.is_streamed:
        await wire.begin(200, [(b"content-type", b"text/event-stream; charset=utf-8")])
        for event in api.events(spoken, to_the_end=fault is None):
            await wire.write(api.framed(event))
        if fault is None:
            await wire.write(api.last_line, is_last=True)
        elif fault.kind != "dropped":
            is_event = isinstance(fault.body, dict)
            await wire.write(api.framed(fault.body) if is_event else b"", is_last=True)
    else:
        body = encode(api.whole(spoken))
        await wire.begin(200, [_JSON, (b"content-length", b"%d" % len(body))])
        await wire.write(body, is_last=True)


def _is_before_any_byte(fault: Fault, spoken: Spoken) -> bool:
    return fault.kind == "dropped" and not (spoken.text or spoken.calls)


async def _fail(wire: Wire, fault: Fault) -> None:
    """A replay does not wait as long as the provider asked for."""
    body = wire.api.error(fault.said) if fault.body is None else fault.body
    data = body.encode() if isinstance(body, str) else encode(body)
    headers = [_JSON, (b"retry-after-ms", b"1"), (b"content-length", b"%d" % len(data))]
    if fault.should_retry is not None:
        headers.append((b"x-should-retry", encode(fault.should_retry)))
    await wire.begin(fault.status or 502, headers)
    await wire.write(data, is_last=True)
