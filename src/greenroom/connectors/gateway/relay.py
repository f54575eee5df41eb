"""Forwards a harness's request to the provider, and reads the reply as it passes."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress

import httpx2

from greenroom.connectors.gateway.api import Body, Stream, encode, reply_in, text
from greenroom.connectors.gateway.events import EventReader, object_in
from greenroom.connectors.gateway.prices import cost_of, load_prices
from greenroom.connectors.gateway.providers import Provider, keys_in, provider_for, scrubber_for
from greenroom.connectors.gateway.wire import Wire
from greenroom.core.codec import encoded
from greenroom.core.limits import Limits, size
from greenroom.core.message import Json, Message
from greenroom.runtime.ports import Fault, ModelReply, ModelRequest
from greenroom.spec.approval import seconds_in
from greenroom.traces.values import object_of

_SENT_ON = (b"accept", b"content-type", b"user-agent", b"idempotency-key", b"openai-beta")
_SENT_ON_STARTING = (b"anthropic-", b"x-stainless-")
_OF_ONE_CONNECTION = frozenset(
    b"""connection keep-alive transfer-encoding content-length content-encoding upgrade trailer
    set-cookie alt-svc""".split()
)
_TIMEOUTS = {"timeout": {"connect": 30.0, "read": None, "write": None, "pool": None}}
_SECONDS_TO_DRAIN = 1.0
_MOST_BYTES = Limits().record_bytes
_LONGEST_ERROR = 10_000


class _TooLargeError(Exception):
    pass


class Relay:
    """One serves all the sessions of an event loop. Making it is slow."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._client = httpx2.AsyncClient(limits=httpx2.Limits(keepalive_expiry=30))
        self._providers: dict[str, Provider] = {}
        self._keys = [key.encode() for key in keys_in(environment).values()]
        self._secrets = scrubber_for(environment)
        self._draining: set[asyncio.Task[None]] = set()
        load_prices()

    async def close(self) -> None:
        for task in self._draining:
            task.cancel()
        await asyncio.gather(*self._draining, return_exceptions=True)
        await self._client.aclose()

    async def reply(self, request: ModelRequest) -> ModelReply:
        """Raises `SetupError`. Whatever the provider does wrong is the reply's fault."""
        assert request.relayed is not None
        assert request.agent.harness is not None
        wire, limit = request.relayed.wire, request.agent.harness.stream_timeout
        assert isinstance(wire, Wire)
        passing = _Passing(wire, self._keys)
        outgoing = self._outgoing(wire, request.relayed.model)
        try:
            async with asyncio.timeout(seconds_in(limit)) as deadline:
                wire.has_left.add_done_callback(lambda _: _end_now(deadline))
                await passing.run(await self._client.send(outgoing, stream=True))
        except TimeoutError:
            late = f"the answer did not end within {limit} (`stream_timeout` under `harness`)"
            await (passing.left() if wire.has_left.done() else passing.break_off(504, late))
        except _TooLargeError:
            await passing.break_off(502, f"the answer is larger than {size(_MOST_BYTES)}")
        except httpx2.HTTPError as error:
            await passing.lost(error)
        finally:
            self._draining.add(task := asyncio.create_task(passing.release()))
            task.add_done_callback(self._draining.discard)
        return self._read(passing, wire, request)

    def _outgoing(self, wire: Wire, model: str) -> httpx2.Request:
        """Built without the client, which would add the cookies of other jobs' answers."""
        if wire.api.name not in self._providers:
            self._providers[wire.api.name] = provider_for(wire.api, model, self._environment)
        provider = self._providers[wire.api.name]
        headers = {
            name: value
            for name, value in wire.headers.items()
            if name in _SENT_ON or name.startswith(_SENT_ON_STARTING)
        }
        headers |= {b"accept-encoding": b"identity"} | provider.headers
        url = provider.url + (f"?{wire.query.decode('latin-1')}" if wire.query else "")
        return httpx2.Request("POST", url, headers=headers, content=wire.raw, extensions=_TIMEOUTS)

    def _read(self, passing: "_Passing", wire: Wire, request: ModelRequest) -> ModelReply:
        body, fault = self._storable(passing.body()), passing.fault
        message, results = reply_in(body) if body else (Message("assistant"), ())
        is_cut_off = passing.was_left or wire.api.is_cut_off(body)
        reply = ModelReply(message, is_cut_off=is_cut_off, fault=fault, results=results)
        reply.ending, wire.response_id = wire.api.ending(body), text(body.get("id"))
        if fault:
            fault.said, fault.body = self._storable([fault.said, fault.body])
            reply.cost = 0.0
        elif usage := wire.api.usage(body):
            reply.input_tokens, reply.output_tokens = usage.input, usage.output
            reply.cost = cost_of(usage, wire.api, wire.body["model"], request.agent.price)
        return reply

    def _storable(self, value: Json) -> Json:
        value, data = encoded(value)
        return self._secrets.without(value) if any(key in data for key in self._keys) else value


class _Passing:
    """One answer on its way from the provider to the harness."""

    def __init__(self, wire: Wire, keys: list[bytes]) -> None:
        self._wire, self._keys = wire, keys
        self._response: httpx2.Response | None = None
        self._chunks: AsyncIterator[bytes] | None = None
        self._stream: Stream | None = None
        self._whole: Body = {}
        self.fault: Fault | None = None
        self.was_left = False

    def body(self) -> Body:
        return self._stream.body() if self._stream else self._whole

    async def run(self, response: httpx2.Response) -> None:
        self._response, self._chunks = response, _within_the_limit(response.aiter_bytes())
        headers = [
            (name.lower(), value)
            for name, value in response.headers.raw
            if name.lower() not in _OF_ONE_CONNECTION and not any(k in value for k in self._keys)
        ]
        is_stream = "text/event-stream" in response.headers.get("content-type", "")
        if response.is_success and is_stream:
            await self._wire.begin(response.status_code, headers)
            await self._pass_on(self._chunks)
            return
        data = b"".join([chunk async for chunk in self._chunks])
        for key in self._keys:
            data = data.replace(key, b"[redacted]")
        self._take_whole(response, data)
        self._wire.held = data
        length = (b"content-length", b"%d" % len(data))
        await self._wire.begin(response.status_code, [*headers, length])

    async def _pass_on(self, chunks: AsyncIterator[bytes]) -> None:
        stream = self._stream = self._wire.api.stream()
        reader = EventReader(stream)
        async for chunk in chunks:
            reader.feed(chunk)
            if stream.is_over:
                self._wire.held = chunk
                break
            await self._wire.write(chunk)
        if stream.error:
            said = f"the provider's stream ended in an error: {_message_in(stream.error)}"
            self.fault = Fault("event", said, body=_without_output(stream.error))
        elif not stream.is_over and not self._wire.api.last_line:
            self.fault = Fault("ended", "the provider's stream ended early")

    def _take_whole(self, response: httpx2.Response, data: bytes) -> None:
        body, status = object_in(data), response.status_code
        if response.is_success and body is not None and not body.get("error"):
            self._whole = body
            return
        shown = data[:_LONGEST_ERROR].decode(errors="replace")
        said = f"the provider answered {status}: {_message_in(body) if body else shown[:200]}"
        kept = body if body is not None and len(data) <= _LONGEST_ERROR else shown
        advice = response.headers.get("x-should-retry") or ""
        should_retry = {"true": True, "false": False}.get(advice)
        self.fault = Fault("status", said, status, kept, should_retry)

    async def break_off(self, status: int, why: str) -> None:
        wire, body = self._wire, self._wire.api.error(why)
        if wire.has_begun:
            wire.held, self.fault = b"\n\n" + wire.api.framed(body), Fault("event", why, body=body)
        else:
            wire.held, self.fault = encode(body), Fault("status", why, status, body)
            await wire.begin(status, [(b"content-type", b"application/json")])

    async def lost(self, error: httpx2.HTTPError) -> None:
        cause = str(error) or type(error).__name__
        if self._wire.has_begun:
            self.fault = Fault("dropped", f"the provider's connection was lost: {cause}")
        else:
            await self.break_off(502, f"the provider gave no answer: {cause}")

    async def left(self) -> None:
        """A harness may read only as much of a stream as it needs."""
        said = reply_in(self.body())[0]
        self.was_left = bool(said.text or said.calls)
        if not self.was_left:
            self.fault = Fault("dropped", "the harness gave up waiting for the answer")

    async def release(self) -> None:
        """A connection is used again only once its answer has been read to the end."""
        if self._response is None or self._chunks is None:
            return
        try:
            with suppress(TimeoutError, httpx2.HTTPError, _TooLargeError):
                async with asyncio.timeout(_SECONDS_TO_DRAIN):
                    async for _ in self._chunks:
                        pass
        finally:
            await self._response.aclose()


async def _within_the_limit(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    room = _MOST_BYTES
    async for chunk in chunks:
        if (room := room - len(chunk)) < 0:
            raise _TooLargeError
        yield chunk


def _end_now(deadline: asyncio.Timeout) -> None:
    with suppress(RuntimeError):  # the answer has passed already
        deadline.reschedule(0)


def _message_in(body: Body) -> str:
    error = object_of(body.get("response")).get("error") or body.get("error") or body
    said = error.get("message") if isinstance(error, dict) else error
    return str(said or encode(encoded(body)[0]).decode())[:500]


def _without_output(event: Body) -> Body:
    """A failed response repeats the request, whose tools may hold a credential."""
    if not isinstance(response := event.get("response"), dict):
        return event
    kept = {key: response.get(key) for key in ("object", "model", "status", "error")}
    return event | {"response": kept | {"id": "resp_failed", "output": []}}
