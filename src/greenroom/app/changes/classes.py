"""Confirmed classes that wait: with nothing installed, tools.yaml is what the gate goes by."""

from collections.abc import Mapping

from greenroom.app.changes.catalogs import hold_if_looser, inventory_with
from greenroom.app.changes.kinds import Kind
from greenroom.app.context import Context
from greenroom.app.plugins.versions import installed_revision
from greenroom.core.errors import PluginError
from greenroom.core.function import FunctionClass
from greenroom.core.message import Json
from greenroom.core.phrasing import few
from greenroom.policy.change_request import ChangeRequest
from greenroom.policy.rules import Policy
from greenroom.spec.edits.confirm_classes import confirm_classes
from greenroom.store.approved_catalog import catalog_number

_MOST_NAMED = 5


def held_classes(context: Context, classes: Mapping[str, FunctionClass]) -> ChangeRequest | None:
    """None when they may be written now."""
    with context.store().reading() as connection:
        is_on = catalog_number(connection) > 0
    if not is_on or installed_revision(context):
        return None
    try:
        known = inventory_with(context.tenant, context.tenant.programs.draft(), {})
    except PluginError:  # no job can run, and the first that does is checked
        return None
    named = [f"{name} as {chosen}" for name, chosen in classes.items()]
    summary = f"confirmed {few(named, _MOST_NAMED)}"
    body: dict[str, Json] = {"classes": {name: one.value for name, one in classes.items()}}
    with context.store().writing() as connection:
        proposed = known.with_classes(body["classes"])
        return hold_if_looser(context, connection, proposed, "classes", summary, body)


class _Classes(Kind):
    def check(self, context: Context, change: ChangeRequest, old: Policy, new: Policy) -> None:
        _confirmed(context, change)

    def afterwards(self, context: Context, change: ChangeRequest) -> dict[str, Json]:
        with context.tenant.editing:
            file, text = _confirmed(context, change)
            context.folder.write_text(file, text)
        context.record("catalog.confirm", classes=change.body["classes"], change=change.id)
        return {"file": file}


def _confirmed(context: Context, change: ChangeRequest) -> tuple[str, str]:
    classes = {name: FunctionClass(one) for name, one in change.body["classes"].items()}
    file = context.folder.find("tools") or "tools.yaml"
    return file, confirm_classes(context.folder.read_text(file), classes, file, context.limits)


KIND = _Classes()
