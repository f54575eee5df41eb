"""All that a job can reach. A replay is built with other ports, so it cannot reach a live one."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Literal, Protocol, TypeAlias

from msgspec import Struct

from greenroom.core.approval import Approval
from greenroom.core.function import ToolSchema
from greenroom.core.message import Json, Message
from greenroom.spec.agent import Agent
from greenroom.spec.listed import Listed

if TYPE_CHECKING:
    from greenroom.runtime.harness.session import Session


class Relayed(Struct):
    """Of a request that a harness made. Its functions keep the names that it gave them."""

    model: str  # as an agent file spells it
    settings: dict[str, Json]
    wire: object  # the gateway's, by which a live answer reaches the harness as it comes
    after: int | None = None  # the number of the session's reply whose calls it answers


# The model declined; the provider's filter stepped in; the provider wants to be asked to go on.
Ending: TypeAlias = Literal["refused", "filtered", "paused"]


class Fault(Struct, omit_defaults=True):
    """What a harness got in place of an answer, or of its end. The harness decides what follows."""

    kind: Literal["status", "event", "ended", "dropped"]  # the last three break a stream off
    said: str
    status: int | None = None
    body: Json = None  # of the response, or of the event
    should_retry: bool | None = None  # where the provider said so


class ModelRequest(Struct):
    """Functions have their catalog names here, in messages too."""

    key: str  # of the step: the same in every run of the job
    agent: Agent  # its model, settings, price and script
    messages: Sequence[Message]  # the instructions are the first, if there are any
    tools: Sequence[ToolSchema]
    name: str = ""  # of the agent
    relayed: Relayed | None = None


class ModelReply(Struct, omit_defaults=True):
    """Arguments that are no JSON object stay text. Each call has an id of its own."""

    message: Message
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None  # None when the price is unknown
    attempts: int = 1
    is_cut_off: bool = False  # by the limit on tokens
    # Only of a relayed request:
    fault: Fault | None = None
    ending: Ending | None = None
    results: tuple[Message, ...] = ()  # of the calls that the provider ran itself


ModelCause: TypeAlias = Literal["timeout", "withheld"]


class ModelError(Exception):
    """The model gave no answer, and retries are used up. The text never holds a key."""

    attempts = 1
    cause: ModelCause | None = None  # of the last attempt, where it is one of these


class SetupError(Exception):
    """This process lacks something, such as a provider's key, that another might have."""


class Models(Protocol):
    async def reply(self, request: ModelRequest) -> ModelReply:
        """Raises `ModelError` or `SetupError`."""
        ...


class Harnesses(Protocol):
    async def run(self, session: "Session") -> Json:
        """Its answer. Raises `JobFailedError` or `SetupError`. Cancelling it ends its processes."""
        ...


class ToolResult(Struct, omit_defaults=True):
    value: Json = None  # plain JSON, with no credential in it
    error: str | None = None  # the tool answered, and says that it failed; or it was never reached
    may_pass: bool = False  # the error is of a kind that trying again can mend


class UnknownOutcomeError(Exception):
    """The call may have taken effect: it timed out, or its process or connection was lost."""


class SourceError(Exception):
    """A source's functions cannot be listed. The text names the cause and the fix."""


class Command(Struct, omit_defaults=True):
    argv: list[str]
    stdin: str | None = None
    env: tuple[str, ...] = ()  # the names of the variables that it gets beyond the basic ones

    @property
    def program(self) -> str:
        return self.argv[0].rpartition("/")[2]

    @property
    def args(self) -> dict[str, Json]:
        """As the gate sees it."""
        return {"argv": self.argv} | ({} if self.stdin is None else {"stdin": self.stdin})


class People(Protocol):
    def answer(self, key: str, approval: Approval) -> Approval:
        """Answers at once, in a person's place."""
        ...


class Answers(Protocol):
    async def answer(self, approval: str) -> Approval:
        """Waits until it is answered, expired or withdrawn. Raises `Stopped`."""
        ...


Own: TypeAlias = Callable[[dict[str, Json]], Awaitable[ToolResult]]


class Tools(Protocol):
    async def functions(self, source: str) -> Sequence[Listed]:
        """Of a `python` or `mcp` source. Raises `SourceError`."""
        ...

    async def call(
        self, key: str, source: str, function: str, args: dict[str, Json], seconds: float
    ) -> ToolResult:
        """`function` is the whole name. Raises only `UnknownOutcomeError`, or `SetupError` for a
        credential that is missing, before anything is sent."""
        ...

    async def own(self, key: str, function: str, args: dict[str, Json], run: Own) -> ToolResult:
        """A function that the job's caller runs itself, by `run`, unless its result is recorded."""
        ...

    async def command(self, key: str, command: Command, seconds: float) -> ToolResult:
        """Its value is {exit_code, stdout, stderr}; a code other than 0 is an error as well."""
        ...

    async def hook(self, key: str, function: str, call: Json, seconds: float) -> ToolResult:
        """Calls FILE:FUNCTION with one argument. Whatever goes wrong is the result's error."""
        ...
