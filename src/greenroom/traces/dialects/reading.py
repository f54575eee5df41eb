"""What a span means, whichever conventions it follows."""

from collections.abc import Iterable
from enum import Enum, auto

from msgspec import Struct, field

from greenroom.core.function import ToolSchema
from greenroom.core.message import Json, Message
from greenroom.traces.messages import History
from greenroom.traces.span import Event, Span


class Kind(Enum):
    MODEL = auto()
    TOOL = auto()
    HANDOFF = auto()  # to another agent: a model asks for it as a call, yet no function runs
    AGENT = auto()
    OTHER = auto()


class Reading(Struct, eq=False):
    """Each dialect in turn fills what is still empty, since one span may follow several."""

    span: Span
    events: Iterable[Event]  # the span's own, then its log records
    parent_span: Span | None = None
    history: History = field(default_factory=History)  # shared by the spans of a trace
    kind: Kind | None = None
    name: str | None = None  # of the model or the function
    agent: str | None = None
    conversation: str | None = None
    # A model call, or the whole of an agent's run.
    instructions: list[Message] = []
    sent: list[Message] = []
    replied: list[Message] = []
    tools: list[ToolSchema] = []
    response_id: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    score: float | None = None
    stopped_for_tools: bool = False
    callable_as: str | None = None  # the function that this run is, if another agent started it
    # A tool call.
    call_id: str | None = None
    arguments: Json = None
    result: str | None = None
    failed: bool = False
    # Set when the trace's tree is known.
    parent: "Reading | None" = None
    inside: "Reading | None" = None  # the nearest model, tool or agent span around it

    def absorb(self, other: "Reading") -> None:
        """Takes what another record of the same call has and this one lacks."""
        for name in _ABSORBED:
            if getattr(self, name) is None or getattr(self, name) == []:
                setattr(self, name, getattr(other, name))
        self.failed = self.failed or other.failed
        self.stopped_for_tools = self.stopped_for_tools or other.stopped_for_tools

    def add_usage(self, input_tokens: int | None, output_tokens: int | None) -> None:
        if self.input_tokens is None:
            self.input_tokens = input_tokens
        if self.output_tokens is None:
            self.output_tokens = output_tokens

    @property
    def error(self) -> str | None:
        """The span's own words on why it failed."""
        for event in self.events:
            if event.name.endswith("exception") and event.attributes.get("exception.message"):
                return str(event.attributes["exception.message"])
        kind = self.span.attributes.get("error.type")
        return self.span.status_message or (str(kind) if kind else None)


_ABSORBED = (
    *("name", "agent", "instructions", "sent", "replied", "tools", "response_id"),
    *("input_tokens", "output_tokens", "cost", "call_id", "arguments", "result"),
)
