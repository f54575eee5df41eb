"""A call as the gate sees it."""

from msgspec import Struct

from greenroom.core.function import Function
from greenroom.core.message import Json


class Caller(Struct, frozen=True, cache_hash=True, gc=False):
    """What is not known is empty."""

    agent: str = ""  # or the flow
    plugin: str = ""
    user: str = ""  # who started the job
    role: str = ""
    teams: tuple[str, ...] = ()


class ToolCall(Struct, gc=False):
    function: Function  # as the catalog has it
    args: dict[str, Json] | None  # None when they were not recorded, or may not be read
    caller: Caller = Caller()


class NoArgumentsError(Exception):
    """The decision depends on arguments that the call does not have."""
