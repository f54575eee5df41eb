"""What a flow's interpreter can do. Each deed is a durable step of the job.

A job resumes by running again from its start: a step whose key is in the journal gives its recorded
outcome at once. So the code between steps must depend on nothing but the input and those outcomes,
and a key must be unique in the job and the same in every run.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Literal, Protocol, TypeAlias, TypeVar

from msgspec import Struct

from greenroom.core.message import Json
from greenroom.runtime.ports import Command
from greenroom.spec.approval import ApprovalSpec

T = TypeVar("T")
Failure: TypeAlias = Literal[
    "failed",  # the tool, command or child job says so
    "invalid",  # the arguments or the input do not fit the schema
    "blocked",  # by a hook
    "refused",  # by the policy
    "denied",  # by a person, or at the deadline
    "unknown",  # it may have taken effect, and a person chose not to repeat it
]


class Outcome(Struct, omit_defaults=True):
    value: Json = None
    error: str | None = None
    failure: Failure | None = None
    may_retry: bool = False  # never for a changing call that may have taken effect


class Asking(Struct, kw_only=True):
    """An approval or a question that a flow or an agent puts to a person itself."""

    prompt: str
    details: Json = None  # shown with it; `settings.confirm` names one of its keys
    settings: ApprovalSpec | None = None
    deciders: tuple[str, ...] = ()
    not_starter: bool = False
    schema: Json = None  # of a question's answer; None takes any text


class JobFailedError(Exception):
    """Ends the job, or the child job, as failed. The text is its error."""


class LoopRuleError(JobFailedError):
    def __init__(self, rule: str, message: str) -> None:
        super().__init__(f"{message} (loop.{rule})")
        self.rule = rule


class BranchError(Exception):
    """A failure that is part of the job's own course, such as a flow's step's."""


class Interrupted(BaseException):
    """This run of the job stops here. Let it through."""


class Waiting(Interrupted):
    """For a person, or for a time."""


class Stopped(Interrupted):
    """The job was cancelled, another process has its lease, or it is to be taken up anew."""


class Doing(Protocol):
    """One job of a tree. Keys are relative to it, and hold no `/`."""

    job_id: str

    async def call(
        self, key: str, function: str, args: Json, *, seconds: float | None = None
    ) -> Outcome:
        """Through the schema, the gate, and a person if need be."""
        ...

    async def command(self, key: str, command: Command, *, seconds: float | None = None) -> Outcome:
        """The same, as the host function `command.<program>`."""
        ...

    async def child(
        self, key: str, kind: Literal["agent", "flow"], name: str, given: Json
    ) -> Outcome:
        """Its value is the child job's answer: text, or JSON where it has an output schema."""
        ...

    async def approval(self, key: str, asking: Asking) -> Outcome:
        """Its value is {approved, by, note}. Without a yes, its failure is `denied`."""
        ...

    async def question(self, key: str, asking: Asking) -> Outcome:
        """Its value is the answer. Without one, its failure is `denied`."""
        ...

    async def pause(self, key: str, seconds: float) -> None:
        """A long pause holds no worker."""
        ...


async def together(branches: Sequence[Callable[[], Awaitable[T]]], most: int = 16) -> list[T]:
    """Starts them in order, `most` at a time, and lets each run as far as it can.

    If one must wait, the job waits. Only when none does is the first failure raised, so that the
    outcome never depends on which finished first.
    """
    slots = asyncio.Semaphore(most)

    async def run(branch: Callable[[], Awaitable[T]]) -> T | BaseException:
        async with slots:
            try:
                return await branch()
            except (Exception, Interrupted) as error:
                return error

    ends = (
        [await run(branches[0])]
        if len(branches) == 1
        else await asyncio.gather(*map(run, branches))
    )
    stops = [end for end in ends if isinstance(end, BaseException)]
    if stops:
        raise min(stops, key=_precedence)
    return [end for end in ends if not isinstance(end, BaseException)]


def _precedence(stop: BaseException) -> int:
    """A job that only waits is not taken up again, so all that calls for that comes first."""
    if isinstance(stop, JobFailedError | BranchError):
        return 3
    return 0 if isinstance(stop, Stopped) else 2 if isinstance(stop, Waiting) else 1
