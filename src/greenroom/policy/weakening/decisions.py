"""`policy diff`'s verdict, as a reason to wait."""

from collections.abc import Iterator

from greenroom.policy.change_request import Weakening
from greenroom.policy.diff import compare
from greenroom.policy.inventory import Inventory
from greenroom.policy.rules import Policy


def looser_decisions(
    old: Policy, old_catalog: Inventory, new: Policy, new_catalog: Inventory, now: int
) -> Iterator[Weakening]:
    found = compare(
        old,
        new,
        old_catalog.catalog,
        plugin=new_catalog.plugin,
        now=now,
        from_now=True,
        new_catalog=new_catalog.catalog,
    )
    if found.verdict in ("same", "tightens"):
        return
    if found.example and found.old and found.new:
        moved = f"from {found.old.decision.word} to {found.new.decision.word}"
        message = f"a call of {found.example.function} goes {moved}"
        yield Weakening("loosens", message, found.example, found.old, found.new)
    else:
        yield Weakening("may-loosen", f"it may loosen the policy: {found.reason}")
