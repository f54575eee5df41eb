"""Who someone is, and what an operation asks of them."""

from enum import StrEnum

from msgspec import Struct


class Role(StrEnum):
    VIEWER = "viewer"
    OPERATOR = "operator"
    ADMIN = "admin"

    @property
    def rank(self) -> int:
        return list(Role).index(self)


class Person(Struct, frozen=True):
    """`role` is None for a token that can only send traces, or only read metrics."""

    name: str
    role: Role | None
    content: bool = False
    governance: bool = False
    teams: tuple[str, ...] = ()
    counts_as: tuple[str, ...] = ()  # under four eyes, who else may hold the token in use
    monitors: bool = False  # with no role: it reads metrics, and sends no traces

    @property
    def is_owner(self) -> bool:
        return self == OWNER

    def has_role(self, role: Role) -> bool:
        return self.role is not None and self.role.rank >= role.rank


ITSELF = "greenroom"  # the actor of what no person did
# Whoever can open the database.
OWNER = Person("owner", Role.ADMIN, content=True, governance=True)


class Access(Struct, frozen=True):
    role: Role = Role.VIEWER
    content: bool = False
    governance: bool = False
    or_sender: bool = False  # a token that can only send traces may do this too
    or_monitor: bool = False  # and so may one that can only read metrics

    def lacks(self, person: Person) -> str | None:
        """What the person would need besides, in words; None when they may go ahead."""
        if person.monitors:
            return None if self.or_monitor else "more than a token that can only read metrics"
        if person.role is None:
            return None if self.or_sender else "more than a token that can only send traces"
        missing = (
            (not person.has_role(self.role), f"the {self.role} role"),
            (self.content and not person.content, "the `content` permission"),
            (self.governance and not person.governance, "the `governance.read` permission"),
        )
        return " and ".join(words for is_missing, words in missing if is_missing) or None


VIEW = Access()
VIEW_CONTENT = Access(content=True)
VIEW_GOVERNANCE = Access(governance=True)
BACKTEST = Access(content=True, governance=True)
SEND = Access(Role.OPERATOR, or_sender=True)
MONITOR = Access(or_monitor=True)
OPERATE = Access(Role.OPERATOR)
KEEP = Access(Role.OPERATOR, content=True)
ADMINISTER = Access(Role.ADMIN)
ADMINISTER_CONTENT = Access(Role.ADMIN, content=True)
