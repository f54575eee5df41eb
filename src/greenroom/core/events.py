"""What a notification can tell: names, ids and times, and never content."""

from typing import Literal, Self, TypeAlias, get_args

from msgspec import Struct

from greenroom.core.approval import Approval
from greenroom.core.figures import to_the_second

EventType: TypeAlias = Literal[
    "approval.asked", "approval.escalated", "tool_rule.expiring", "change.pending"
]
EVENT_TYPES: tuple[EventType, ...] = get_args(EventType)


class _Event(Struct, frozen=True, kw_only=True, tag_field="type"):
    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)


class ApprovalAsked(_Event, frozen=True, kw_only=True, tag="approval.asked"):
    approval: str
    job: str
    kind: str
    function: str  # or the flow's step
    agent: str
    rule: str | None
    deadline: str

    @classmethod
    def of(cls, one: Approval, **more: str) -> Self:
        return cls(
            approval=one.id,
            job=one.job,
            kind=one.kind,
            function=one.function,
            agent=one.agent,
            rule=one.rule,
            deadline=to_the_second(one.deadline_at),
            **more,
        )


class ApprovalEscalated(ApprovalAsked, frozen=True, kw_only=True, tag="approval.escalated"):
    to: str


class RuleExpiring(_Event, frozen=True, kw_only=True, tag="tool_rule.expiring"):
    rule: str
    match: str
    action: str
    mode: str
    expires: str


class ChangePending(_Event, frozen=True, kw_only=True, tag="change.pending"):
    change: str
    proposer: str


class Probe(_Event, frozen=True, kw_only=True, tag="notification.test"):
    """Sent on request, to one rule's address."""

    by: str


Event: TypeAlias = ApprovalAsked | ApprovalEscalated | RuleExpiring | ChangePending | Probe
