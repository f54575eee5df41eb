"""Judges a change of the policy, and a waiting request again, against how things stand now."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from greenroom.app.changes.catalogs import looser_than_approved
from greenroom.app.changes.kinds import kind_of
from greenroom.app.changes.overtaking import base_of, carried_over
from greenroom.app.context import Context
from greenroom.app.plugins.standing import gate_plugin
from greenroom.core.codec import digest
from greenroom.core.errors import ConflictError, PluginError
from greenroom.policy.change_request import ChangeRequest, Weakening
from greenroom.policy.inventory import Inventory, inventory_of
from greenroom.policy.merging import is_entangled
from greenroom.policy.rules import Policy
from greenroom.policy.text_diffs import catalog_diff, policy_diff
from greenroom.policy.weakening import weakenings
from greenroom.store import policies
from greenroom.store.approved_catalog import read_catalog


def weakenings_of(
    context: Context, connection: Connection, old: Policy, new: Policy
) -> list[Weakening]:
    """Under the approved catalog, and then under that of the files, as `policy diff` has it."""
    if not old.four_eyes:
        return []
    now = context.now()
    approved = read_catalog(connection) or Inventory(plugin="")
    if found := weakenings(old, approved, new, approved, now):
        return found
    try:
        plugin, name, _ = gate_plugin(context)
        written = inventory_of(name, plugin, None)
    except PluginError:  # what is proved without a catalog holds under any
        written = Inventory(plugin=approved.plugin)
    return weakenings(old, written, new, written, now)


@dataclass
class Review:
    """A waiting request, were it approved now."""

    version: int  # of the present policy
    old: Policy
    new: Policy
    diff: tuple[str, ...]
    weakenings: list[Weakening]
    is_as_proposed: bool  # nothing that has happened since bears on it
    stale: ConflictError | None = None  # why it can no longer be applied

    @property
    def seen(self) -> str:
        """Changes with anything that an approver is shown."""
        return digest([self.version, self.diff, [one.message for one in self.weakenings]])[:8]


def review(context: Context, connection: Connection, change: ChangeRequest) -> Review:
    version, _, _, old = policies.present(connection)
    try:
        kind_of(change).refuse_if_stale(connection, change)
        if change.policy is not None:
            return _of_policy(context, connection, change, change.policy)
    except ConflictError as error:
        return Review(version, old, old, change.diff, list(change.weakenings), False, error)
    found, diff = [], change.diff
    if change.catalog is not None and (approved := read_catalog(connection)):
        found = looser_than_approved(connection, old, change.catalog, context.now())
        diff = catalog_diff(approved, change.catalog)
    is_same = {*diff} <= {*change.diff} and _messages(found) <= _messages(change.weakenings)
    return Review(version, old, old, diff, found, is_same)


def _of_policy(
    context: Context, connection: Connection, change: ChangeRequest, proposed: Policy
) -> Review:
    (version, _, _, old), base = policies.present(connection), base_of(connection, change)
    new = carried_over(context, base, proposed, old)
    found = weakenings_of(context, connection, old, new)
    unforeseen = _kinds(found) - _kinds(change.weakenings)
    is_same = not unforeseen and not (found and is_entangled(base, proposed, old, new))
    return Review(version, old, new, policy_diff(old, new), found, is_same)


def _messages(found: Sequence[Weakening]) -> set[str]:
    return {one.message for one in found}


def _kinds(found: Sequence[Weakening]) -> set[str]:
    """Another example of the same loosening is nothing new."""
    return {"decisions" if "loosen" in one.code else one.message for one in found}
