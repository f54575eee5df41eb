"""Functions, their classes, and the schemas that models are offered."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

from greenroom.core.message import Json


class FunctionClass(StrEnum):
    READ = "read"
    WRITE = "write"
    EGRESS = "egress"
    DESTRUCTIVE = "destructive"
    HOST_READ = "host.read"
    HOST_WRITE = "host.write"
    HOST_EGRESS = "host.egress"
    HOST_DESTRUCTIVE = "host.destructive"

    @property
    def plain(self) -> "FunctionClass":
        return FunctionClass(self.removeprefix("host."))

    @property
    def gravity(self) -> int:
        """0 for a read, up to 3 for destructive; a host class counts as its plain class."""
        return ("read", "write", "egress", "destructive").index(self.removeprefix("host."))


# `mcp-defaults` is what the protocol says of a tool without hints; `method` is HTTP's.
ClassFrom = Literal["tools.yaml", "annotations", "mcp-defaults", "method", "name", "built-in"]
SourceKind = Literal["python", "mcp", "openapi", "command"]
PLATFORM = "greenroom"  # the source of Greenroom's own functions
ASK_A_PERSON = f"{PLATFORM}.ask"
NO_SUCH_FUNCTION = f"{PLATFORM}.unknown"  # stands for a name that a model made up
AGENT_PREFIX = f"{PLATFORM}.agent."  # and the name of an agent that is offered as a function
COMMAND_PREFIX = "command."  # and the program of a flow's command


class Function(Struct, frozen=True, cache_hash=True):
    name: str
    function_class: FunctionClass
    class_from: ClassFrom
    outbound: bool = False  # it can send data out
    untrusted: bool = False  # its result may hold a stranger's words
    level: str | None = None  # how secret its result is
    source: str | None = None  # None for a name that only traces or `functions` hold
    kind: SourceKind | None = None

    @property
    def guessed(self) -> bool:
        return self.class_from == "name"

    @property
    def changes(self) -> bool:
        return self.function_class.gravity > 0


class ToolSchema(Struct, omit_defaults=True, gc=False):
    """A function as it was offered to a model."""

    name: str
    description: str | None = None
    parameters: Json = None
    annotations: Json = None  # MCP's hints, where the source has them
