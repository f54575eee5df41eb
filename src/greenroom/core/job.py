"""The one record of a job, imported or run here: its shape, and its content apart from that.

Times are nanoseconds since the epoch. What the source does not say is None, never zero.
"""

from bisect import bisect_left
from collections.abc import Iterator
from enum import StrEnum

from msgspec import Struct

from greenroom.core.access import Person
from greenroom.core.approval import Answer
from greenroom.core.decision import Action, WouldHave
from greenroom.core.function import ToolSchema
from greenroom.core.message import Json, Message

REPLAY_PREFIX = "replay-"  # of a replay's id, and of no other


class Origin(StrEnum):
    IMPORTED = "imported"
    LIVE = "live"
    REPLAY = "replay"
    TRIAL = "trial"
    TEST = "test"

    @property
    def is_traffic(self) -> bool:
        return self in (Origin.IMPORTED, Origin.LIVE)

    @property
    def id_prefix(self) -> str:
        return REPLAY_PREFIX if self is Origin.REPLAY else ""


class Status(StrEnum):
    RUNNING = "running"
    WAITING = "waiting"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"


_UNDER_WAY = (Status.RUNNING, Status.WAITING)


class StepKind(StrEnum):
    WAIT = "wait"
    MODEL = "model"
    TOOL = "tool"
    HOOK = "hook"
    APPROVAL = "approval"
    QUESTION = "question"
    HARNESS = "harness"
    CHILD = "child"


class Gated(Struct, omit_defaults=True, gc=False):
    """What the gate decided for a call that Greenroom ran."""

    decision: Action
    policy: int  # its version; 0 before any was saved
    rule: str | None = None  # None for the default of the function's class
    would_have: tuple[WouldHave, ...] = ()
    ran: bool = True  # False when it was refused, or a person denied it


class Step(Struct, omit_defaults=True, gc=False):
    """The shape of one thing that a job did."""

    kind: StepKind
    name: str  # the function, or the model
    failed: bool = False
    unanswered: bool = False  # a call whose result the source does not hold
    started_at: int | None = None
    ended_at: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    agent: str | None = None  # only where it is not the job's own
    parent: int | None = None  # the index of the tool step that this ran inside
    child: str | None = None  # the id of the job that this step started
    gated: Gated | None = None
    key: str | None = None  # in a job that Greenroom ran, the same in every run of it
    approval: str | None = None  # the id of what this step put to a person
    answered: Answer | None = None
    may_retry: bool = False  # it failed in a way that trying again can mend
    ungated: bool = False  # a call that a harness made by itself, known from its model's traffic
    pool: str | None = None  # of a wait for a node
    node: str | None = None  # the one that ended that wait


class Job(Struct, omit_defaults=True, gc=False):
    """A job's shape: all that may be shown to someone who may not see content."""

    id: str
    steps: list[Step]
    agent: str | None = None
    status: Status = Status.COMPLETED
    origin: Origin = Origin.IMPORTED
    source: str | None = None  # the format that it was imported from
    started_at: int | None = None
    ended_at: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    score: float | None = None
    case: str | None = None
    trial: str | None = None  # which of the case's runs it is
    conversation: str | None = None
    parent: str | None = None  # the id of the job that started this one, whose path holds its calls
    marks: tuple[str, ...] = ()  # the failure types that people gave it by hand
    plugin: str | None = None  # these are known only of a job that Greenroom ran
    starter: Person | None = None
    revision: str | None = None
    is_flow: bool = False  # `agent` names a flow

    @property
    def is_traffic(self) -> bool:
        """A child's calls are on its parent's path, and a job run here counts once it ends."""
        is_under_way = self.origin is Origin.LIVE and self.status in _UNDER_WAY
        return self.origin.is_traffic and self.parent is None and not is_under_way

    def is_own(self, step: Step) -> bool:
        """Whether its own agent took the step, and not a sub-agent or a child job."""
        around = None if step.parent is None else self.steps[step.parent]
        return around is None or (around.kind is StepKind.HARNESS and around.parent is None)

    @property
    def path(self) -> list[str]:
        return [step.name for step in self.steps if step.kind is StepKind.TOOL]


class StepContent(Struct, omit_defaults=True, gc=False):
    """A step's input and output. Messages are indexes into `Content.messages`."""

    input: Json = None  # a tool's arguments
    output: Json = None  # unless `message` holds it
    error: str | None = None
    call_id: str | None = None
    sent: tuple[tuple[int, int], ...] = ()  # a model's input, as [start, stop) runs of messages
    message: int | None = None  # a model's reply, or a tool's result
    offered: tuple[str, ...] | None = None  # only where a model was not offered every tool


class Content(Struct, omit_defaults=True, gc=False):
    """What was said in a job. Each message is here once, however often it was sent."""

    steps: list[StepContent]  # one for each of `Job.steps`
    messages: list[Message]
    request: str | None = None
    answer: str | None = None
    error: str | None = None
    subject: str | None = None  # the person whose data this is
    tools: tuple[ToolSchema, ...] = ()
    given: Json = None  # the input and the answer as values, where they are not text
    result: Json = None

    def output_of(self, step: StepContent) -> Json:
        """A tool's result, or the text of a model's reply."""
        return step.output if step.message is None else self.messages[step.message].text

    def sent_by(self, step: StepContent) -> list[Message]:
        return [message for start, stop in step.sent for message in self.messages[start:stop]]

    @property
    def instructions(self) -> str | None:
        """The system messages of the first model call that has any."""
        # Found once: going through what each step was sent is quadratic in a long conversation.
        said = {n: m.text for n, m in enumerate(self.messages) if m.role == "system" and m.text}
        places = list(said)
        for step in self.steps if said else ():
            texts = [
                said[place]
                for start, stop in step.sent
                for place in places[bisect_left(places, start) : bisect_left(places, stop)]
            ]
            if texts:
                return "\n\n".join(texts)
        return None


class Record(Struct, gc=False):
    job: Job
    content: Content

    def calls(self) -> Iterator[tuple[Step, StepContent]]:
        """The tool steps, in the order of the path."""
        for step, content in zip(self.job.steps, self.content.steps, strict=True):
            if step.kind is StepKind.TOOL:
                yield step, content
