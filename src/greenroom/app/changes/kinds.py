"""The kinds of change request. A new one is a module's `KIND`, and a line here."""

from importlib import import_module

from sqlalchemy import Connection

from greenroom.app.context import Context
from greenroom.core.access import ADMINISTER, Access
from greenroom.core.message import Json
from greenroom.policy.change_request import ChangeRequest
from greenroom.policy.rules import Policy

_MODULES = {
    "policy": __name__,
    "catalog": "greenroom.app.changes.catalogs",
    "classes": "greenroom.app.changes.classes",
    "install": "greenroom.app.changes.installs",
    "draft": "greenroom.app.drafting.plans",
}


class Kind:
    """What approving does besides saving the request's policy, if it has one."""

    access: Access = ADMINISTER  # of whoever approves

    def refuse_if_stale(self, connection: Connection, change: ChangeRequest) -> None:
        """Raises `ConflictError` if it can never be applied now."""

    def check(self, context: Context, change: ChangeRequest, old: Policy, new: Policy) -> None:
        """Raises if it cannot be applied now. `old` is the present policy. Opens no transaction."""

    def apply(self, context: Context, connection: Connection, change: ChangeRequest) -> None:
        """Inside the transaction that approves it."""

    def afterwards(self, context: Context, change: ChangeRequest) -> dict[str, Json]:
        """Once that is committed, as the approver. What it returns is kept as `change.result`."""
        return {}


KIND = Kind()


def kind_of(change: ChangeRequest) -> Kind:
    kind: Kind = import_module(_MODULES[change.kind]).KIND
    return kind
