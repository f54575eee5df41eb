"""Who may approve a change request, and whether anyone could."""

from itertools import permutations

from msgspec.structs import replace
from sqlalchemy import Connection

from greenroom.core.access import ITSELF, OWNER, Person, Role
from greenroom.core.token import TokenKind
from greenroom.policy.change_request import ChangeRequest
from greenroom.policy.rules import Policy
from greenroom.policy.second_person import why_not_second
from greenroom.store import changes, people
from greenroom.store.tokens import all_tokens

ADD_TWO = "the owner adds two with `greenroom user add NAME --role admin`"


def why_barred(
    connection: Connection, person: Person, change: ChangeRequest, old: Policy, new: Policy
) -> str | None:
    """For a change that needs a second admin. One that no person has proposed needs a first."""
    if change.proposed_by == ITSELF:
        return None
    if why := why_not_second(person, change.proposed_by, change.counts_as):
        return why
    enforced = {rule.id for rule in new.enforced().rules}
    for rule in old.rules:
        if rule.drafted and rule.is_shadow and rule.id in enforced:
            plan = changes.find_change(connection, rule.drafted)
            if why_not_second(person, rule.proposed_by or "", plan.counts_as if plan else ()):
                return f"{rule.proposed_by} drafted {rule.id}, and cannot approve enforcing it"
    return None


def approvers_of(
    connection: Connection, change: ChangeRequest, old: Policy, new: Policy, now: int
) -> list[str]:
    admins = _admins(connection, now)
    return sorted({one.name for one in admins if not why_barred(connection, one, change, old, new)})


def who_may_approve(approvers: list[str]) -> str:
    if approvers:
        return f"It can be approved by {' or '.join(approvers)}."
    return (
        "Nobody can approve it: every other admin's token counts as the proposer or the owner. "
        f"Let another admin propose it; where there are not two, {ADD_TWO}."
    )


def shortage_of_admins(connection: Connection, now: int) -> str | None:
    """What to say under four eyes when no two admins could approve each other's changes."""
    admins = _admins(connection, now)
    if any(not why_not_second(a, b.name, b.counts_as) for a, b in permutations(admins, 2)):
        return None
    alone = sorted({one.name for one in admins if not why_not_second(one, OWNER.name, ())})
    can = f"only the owner's changes can be approved, by {alone[0]}" if alone else None
    return (
        "Four eyes is on, and no two admins can approve each other's changes: "
        f"{can or 'nothing can be loosened, nor four eyes turned off'}, until {ADD_TWO}."
    )


def _admins(connection: Connection, now: int) -> list[Person]:
    """Once for each way in which they can sign in."""
    admins = {one.name: one for one in people.all_people(connection) if one.role is Role.ADMIN}
    held = (
        replace(admins[token.holder], counts_as=token.counts_as)
        for token in all_tokens(connection)
        if token.holder in admins and token.kind is TokenKind.USER and token.is_live(now)
    )
    return list(dict.fromkeys(held))
