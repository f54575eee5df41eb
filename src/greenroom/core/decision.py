"""What a tool policy can say of a call."""

from enum import StrEnum

from msgspec import Struct


class Action(StrEnum):
    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"

    @property
    def rank(self) -> int:
        """allow < ask < deny."""
        return _RANKS[self]

    @property
    def word(self) -> str:
        """As people read it. JSON keeps the stored name."""
        return "Refuse" if self is Action.DENY else self.title()


_RANKS = {action: rank for rank, action in enumerate(Action)}


class WouldHave(Struct, frozen=True, gc=False):
    """A shadow rule that would have been the deciding rule, were it alone enforced."""

    rule: str
    decision: Action


class ConditionError(Struct, frozen=True, gc=False):
    """The message never quotes an argument's value."""

    rule: str
    message: str


class Decision(Struct, frozen=True, gc=False):
    decision: Action
    rule: str | None  # None for the default of the function's class
    would_have: tuple[WouldHave, ...] = ()
    errors: tuple[ConditionError, ...] = ()
    by_error: bool = False  # an error made the deciding rule apply, or an allow rule not apply
    shadow_errors: tuple[ConditionError, ...] = ()  # the same, of the rules in `would_have`
