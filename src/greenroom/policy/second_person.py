"""Who counts as a second person."""

from collections.abc import Collection

from greenroom.core.access import OWNER, Person, Role

# The owner, as the issuer of the tokens that first give four eyes two admins. No user has the name.
FOUNDER = "owner (founding)"


def why_not_second(approver: Person, proposer: str, counts_as: Collection[str]) -> str | None:
    """`counts_as` are the others who may hold the proposer's token."""
    name, own = approver.name, {*approver.counts_as}
    if not approver.has_role(Role.ADMIN):
        return "approving needs the admin role"
    if name == OWNER.name:
        return "the owner cannot approve, as anyone who can open the store is the owner"
    if name == proposer:
        return f"{name} proposed it"
    if OWNER.name in own:
        return "this token counts as the owner too, who issued it after four eyes began"
    if proposer in own or (FOUNDER in own and proposer == OWNER.name):
        return f"this token counts as {proposer} too, who issued it and proposed the change"
    if name in counts_as:
        return f"it was proposed with a token that {name} issued, which counts as {name} too"
    if shared := sorted(own.intersection(counts_as) - {FOUNDER}):
        return f"this token and the proposer's both count as {shared[0]}, who issued them"
    return None
