"""What passes between Greenroom and its worker: JSON, each value after its length."""

from typing import Any

from msgspec import Struct

from greenroom.core.codec import encoded
from greenroom.core.limits import Limits

LENGTH_BYTES = 8


class Start(Struct):
    """The first message."""

    files: dict[str, str]
    limits: Limits


class Load(Struct, tag=True):
    """Imports a file. For a source, the answer is its functions, as an OpenAI tool list."""

    id: int
    file: str
    is_source: bool


class Call(Struct, tag=True):
    id: int
    file: str
    function: str
    args: dict[str, Any]


class Hook(Struct, tag=True):
    id: int
    file: str
    function: str
    call: Any


class Stop(Struct, tag=True):
    pass


class Reply(Struct, omit_defaults=True):
    id: int
    value: Any = None
    error: str | None = None


def framed(message: Struct) -> bytes:
    body = encoded(message)[1]
    return len(body).to_bytes(LENGTH_BYTES) + body
