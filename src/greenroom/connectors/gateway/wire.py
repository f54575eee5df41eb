"""One request of a harness, and the way back to it."""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from starlette.types import Send

from greenroom.connectors.gateway.api import Api, Body

Headers = Iterable[tuple[bytes, bytes]]


@dataclass
class Wire:
    api: Api
    raw: bytes
    body: Body
    headers: Mapping[bytes, bytes]
    query: bytes
    send: Send
    has_left: "asyncio.Future[None]"  # the harness has closed the connection
    has_begun: bool = False
    # The end of a live answer. It is sent once the session knows the reply, as a call may follow.
    held: bytes = field(default=b"", repr=False)
    response_id: str = ""  # that the harness was given, and may go on from

    @property
    def is_streamed(self) -> bool:
        return self.body.get("stream") is True

    async def begin(self, status: int, headers: Headers) -> None:
        self.has_begun = True
        await self.send({"type": "http.response.start", "status": status, "headers": list(headers)})

    async def write(self, data: bytes, *, is_last: bool = False) -> None:
        await self.send({"type": "http.response.body", "body": data, "more_body": not is_last})
