"""A running job's durable state: how it began, and each step so far."""

from collections.abc import Sequence
from typing import Literal, Protocol, TypeAlias

from msgspec import Struct

from greenroom.core.access import Person
from greenroom.core.approval import Approval
from greenroom.core.function import ToolSchema
from greenroom.core.job import Origin, Record, Step
from greenroom.core.message import Json, Message
from greenroom.policy.decide import Decider
from greenroom.policy.shadow import ShadowCall, Watch
from greenroom.policy.state import JobState
from greenroom.runtime.doing import Failure, Outcome

Kind: TypeAlias = Literal["agent", "flow"]
# intent: it may be under way. ready: it may run, and has not begun. open: steps run inside it.
State: TypeAlias = Literal["intent", "ready", "open", "waiting", "done"]


class Start(Struct, kw_only=True, omit_defaults=True):
    job: str
    kind: Kind
    name: str
    given: Json
    plugin: str
    revision: str
    starter: Person
    started_at: int
    origin: Origin = Origin.LIVE
    subject: str | None = None
    conversation: str | None = None
    history: tuple[Message, ...] = ()
    earlier: tuple[str, ...] = ()  # the ids of the conversation's earlier jobs
    is_open: bool = False  # its calls come from outside, so no other process can carry it on


class Entry(Struct, kw_only=True, omit_defaults=True):
    """One step. A child job's steps have keys that start with its own step's key and a `/`."""

    key: str
    place: int  # in the order that the steps began
    step: Step
    state: State
    inside: str | None = None  # the key of the step that it runs in
    input: Json = None
    output: Json = None
    error: str | None = None
    failure: Failure | None = None
    may_retry: bool = False
    call_id: str | None = None
    tries: int = 0  # how often a call's intent was written
    asked: int = 0  # how often it was put to a person
    watch: Watch | None = None  # what shadow rules said of a call, until it begins or is stopped
    wake_at: int | None = None  # of a pause
    is_flow: bool = False  # of a child job
    # Of a model step:
    sent: tuple[Message, ...] = ()  # what its job's last model step had not sent or said
    is_anew: bool = False  # `sent` is all that was sent
    reply: Message | None = None
    tools: tuple[ToolSchema, ...] | None = None  # None: as for that last step

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.output, self.error, self.failure, self.may_retry)


class Audited(Struct):
    action: str
    details: dict[str, Json]  # never content


class Commit(Struct):
    """All of it is written, or none."""

    entries: Sequence[Entry]
    begins: bool = False  # something is about to happen, which a cancelled job may not do
    decided_under: int | None = None  # the policy's version, which must still be the present one
    opens: Approval | None = None
    uses: str | None = None  # an approval, which must be approved and not yet used
    audit: Sequence[Audited] = ()
    shadowed: ShadowCall | None = None


class Resumed(Struct):
    start: Start
    entries: list[Entry]
    approvals: dict[str, Approval]
    earlier: list[Record]
    carried: JobState | None = None  # what its caller had read in earlier jobs


class PolicyChangedError(Exception):
    pass


class Journal(Protocol):
    async def commit(self, commit: Commit) -> None:
        """Raises `Stopped`, `PolicyChangedError`, or `JobFailedError` for a job too large."""
        ...

    async def policy(self) -> tuple[int, Decider]:
        """The present version."""
        ...
