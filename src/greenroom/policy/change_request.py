"""A change that waits for a person's approval."""

from typing import Literal, TypeAlias

from msgspec import Struct

from greenroom.core.decision import Decision
from greenroom.core.message import Json
from greenroom.policy.inventory import Inventory
from greenroom.policy.rules import Policy
from greenroom.policy.situation import Situation

Status: TypeAlias = Literal["pending", "applied", "rejected", "withdrawn", "overtaken"]
DRAFT = "draft"  # the kind of a plan that adds a rule drafted from a sentence


def status_word(status: Status) -> str:
    """As people read it: a person denies, though the stored status is `rejected`."""
    return "denied" if status == "rejected" else status


class Weakening(Struct, frozen=True, omit_defaults=True):
    """One reason why a change needs a second admin."""

    code: str
    message: str
    example: Situation | None = None  # a made-up call that is decided more loosely
    old: Decision | None = None  # of the example
    new: Decision | None = None


class ChangeRequest(Struct, kw_only=True):
    id: str
    kind: str  # a key of `app/changes/kinds.py`
    status: Status = "pending"
    summary: str  # names and ids only: it is audited, and sent in notifications
    reason: str | None = None  # in the proposer's words
    proposed_by: str
    counts_as: tuple[str, ...] = ()  # who else may hold the token that proposed it
    proposed_at: str
    based_on: int  # the version of the policy that it was made against
    policy: Policy | None = None  # that version as the change would leave it
    catalog: Inventory | None = None  # or the catalog that it would let the gate use
    diff: tuple[str, ...] = ()  # as it was proposed, and later as it was applied
    body: dict[str, Json] = {}  # what else its kind needs
    weakenings: tuple[Weakening, ...] = ()  # with any, its proposer cannot approve it
    decided_by: str | None = None
    decided_at: str | None = None
    note: str | None = None  # in the decider's words, or what overtook it
    version: int | None = None  # of the policy, once it is applied
    result: dict[str, Json] = {}  # what its kind did afterwards; `backtest` is a report's id
