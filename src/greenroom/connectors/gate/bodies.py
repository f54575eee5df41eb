"""A request's body, within the limit."""

from starlette.types import Receive

from greenroom.core.errors import TooLargeError, UnavailableError
from greenroom.core.limits import Limits, setting, size


async def body_of(receive: Receive, limits: Limits) -> bytes:
    body, has_more = bytearray(), True
    while has_more:
        message = await receive()
        if message["type"] != "http.request":
            raise UnavailableError.of("cut-off", "the body did not arrive whole")
        body += message.get("body", b"")
        has_more = message.get("more_body", False)
        if len(body) > limits.record_bytes:
            said = f"the body is larger than {size(limits.record_bytes)}"
            raise TooLargeError.of("too-large", said, f"{setting('record_bytes')} raises that")
    return bytes(body)
