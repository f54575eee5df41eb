"""The operation that confirms functions' classes."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from greenroom.app.catalog.known import Known
from greenroom.app.context import Context
from greenroom.app.operation import Name, Request, operation
from greenroom.app.plugins.versions import installed_revision
from greenroom.core.access import ADMINISTER
from greenroom.core.function import FunctionClass
from greenroom.spec.edits.confirm_classes import confirm_classes


class Confirmation(Request):
    # Each function's class, or null for the one that it has now.
    functions: Annotated[dict[Name, FunctionClass | None], Meta(min_length=1, max_length=10_000)]


class ConfirmedClass(Struct):
    name: str
    function_class: FunctionClass
    was: FunctionClass


class Confirmed(Struct):
    file: str
    functions: list[ConfirmedClass]
    status: Literal["applied", "pending"] = "applied"  # pending: the file waits for four eyes
    change: str | None = None
    awaits_install: bool = False  # the gate goes by an installed revision, not by this file


@operation("catalog.confirm", ADMINISTER)
def confirm_functions(context: Context, request: Confirmation) -> Confirmed:
    """Write the functions' classes into tools.yaml, keeping its comments: all of them, or none."""
    from greenroom.app.changes.classes import held_classes  # listing the catalog needs none of it

    with context.tenant.editing:
        known = Known(context)
        changes: dict[str, ConfirmedClass] = {}
        for spelled, chosen in request.functions.items():
            name = known.find(spelled)
            was = known.catalog.function(name).function_class
            changes[name] = ConfirmedClass(name, chosen or was, was)
        classes = {name: change.function_class for name, change in changes.items()}
        file = context.folder.find("tools") or "tools.yaml"
        text = confirm_classes(context.folder.read_text(file), classes, file, context.limits)
        if waiting := held_classes(context, classes):
            return Confirmed(file, list(changes.values()), "pending", waiting.id)
        context.folder.write_text(file, text)
        context.record(
            "catalog.confirm",
            next(iter(changes)) if len(changes) == 1 else None,
            classes={name: chosen.value for name, chosen in classes.items()},
            were={
                one.name: one.was.value for one in changes.values() if one.was != classes[one.name]
            },
        )
    is_installed = installed_revision(context) is not None
    return Confirmed(file, list(changes.values()), awaits_install=is_installed)
