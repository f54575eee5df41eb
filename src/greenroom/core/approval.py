"""What a job has put to a person: a call, a flow's step, a question, or an unknown outcome."""

from enum import StrEnum
from typing import Literal, TypeAlias

from msgspec import Struct

from greenroom.core.access import Person, Role
from greenroom.core.approval_settings import rungs_of
from greenroom.core.message import Json

ApprovalKind: TypeAlias = Literal["call", "step", "question", "repeat"]


class Answer(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    DENIED = "denied"
    ANSWERED = "answered"  # a question; or a call of unknown outcome, which did run
    EXPIRED = "expired"  # denied at its deadline
    WITHDRAWN = "withdrawn"  # its job ended first


class Approval(Struct, kw_only=True, omit_defaults=True):
    id: str
    job: str  # the outermost, which waits
    kind: ApprovalKind
    function: str  # or the flow's step
    agent: str  # or flow, that asks
    starter: str
    created_at: int
    deadline_at: int
    rule: str | None = None
    reason: str | None = None  # the rule's
    asking: tuple[str, ...] = ()  # every ask rule that applied, whichever decided
    ladder: tuple[str, ...] = ()
    climbed: int = 0  # how many of the ladder's steps are past
    owner: str | None = None  # of the agent
    confirm: str | None = None
    deciders: tuple[tuple[str, ...], ...] = ()  # a person must be among each of these
    not_starter: bool = False
    status: Answer = Answer.PENDING
    answered_by: str | None = None
    answered_at: int | None = None
    # The rest is content.
    prompt: str | None = None
    details: Json = None  # a call's arguments
    schema: Json = None  # of a question's answer
    answer: Json = None
    note: str | None = None

    @property
    def rung_times(self) -> list[int]:
        length = self.deadline_at - self.created_at
        return [self.created_at + round(length * rung.fraction) for rung in rungs_of(self.ladder)]

    @property
    def wake_at(self) -> int | None:
        """When it next escalates or expires."""
        if self.status is not Answer.PENDING:
            return None
        return [*self.rung_times, self.deadline_at][self.climbed]

    @property
    def escalated_to(self) -> list[str]:
        """With `owner` spelled out: the agent's, else the admins."""
        past = rungs_of(self.ladder)[: self.climbed]
        return [self.spelled_out(rung.who) for rung in past]

    def spelled_out(self, who: str) -> str:
        if who != "owner":
            return who
        return (
            "admins"
            if not self.owner
            else self.owner
            if ":" in self.owner
            else f"user:{self.owner}"
        )

    def bars(self, person: Person, *, approving: bool) -> str | None:
        """Why this person may not answer, if so. The job's starter may always say no."""
        is_starter = person.name == self.starter
        if not person.has_role(Role.OPERATOR):
            return "answering needs the operator role"
        if is_starter and not approving:
            return None
        if is_starter and self.not_starter:
            return "whoever started the job may not approve this"
        for group in self.deciders:
            named = [self.spelled_out(who) for who in group]
            if not any(is_among(person, who) for who in named):
                return f"only {' or '.join(named)} may answer this"
        return None


def is_among(person: Person, who: str) -> bool:
    """`admins`, `role:ROLE` (or above), `team:NAME` or `user:NAME`."""
    kind, _, name = ("role:admin" if who == "admins" else who).partition(":")
    if kind == "role":
        return person.has_role(Role(name))
    return name in person.teams if kind == "team" else name == person.name
