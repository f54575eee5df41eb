"""Copies a store that is in use."""

from pathlib import Path

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.core.access import ADMINISTER_CONTENT
from greenroom.core.diagnostic import Place
from greenroom.core.errors import ConflictError, GreenroomError
from greenroom.store.location import could_be_a_tenant


class BackedUp(Struct):
    file: str
    bytes: int


def back_up(context: Context, file: Path) -> BackedUp:
    """A consistent copy, while others go on writing."""
    context.require(ADMINISTER_CONTENT, "a backup")
    location = context.tenant.location
    if location is None or not context.tenant.has_store:
        raise GreenroomError.of("no-store", "there is no store here to back up")
    if file.exists():
        raise ConflictError.of("exists", "the file exists", "name a new one", Place(str(file)))
    if location.file and could_be_a_tenant(file, location.file):
        message = "the edge would take a file of this name, here, for a tenant"
        raise GreenroomError.of("bad-backup", message, "use another folder", Place(str(file)))
    context.record("store.backup")
    context.store().copy_to(file)
    return BackedUp(str(file), file.stat().st_size)
