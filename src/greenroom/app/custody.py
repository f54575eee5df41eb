"""What only someone on the store's machine can do: tenants, and backups."""

from pathlib import Path

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.core.access import ADMINISTER_CONTENT
from greenroom.core.diagnostic import Place
from greenroom.core.errors import ConflictError, ForbiddenError, GreenroomError
from greenroom.store.location import DEFAULT_TENANT, could_be_a_tenant, locate
from greenroom.store.settings import write_setting


class BackedUp(Struct):
    file: str
    bytes: int


def add_tenant(context: Context, folder: Path | None) -> None:
    """Makes the context's tenant. `folder` is the plugin that the edge serves it."""
    _require_owner(context)
    if folder is not None and not folder.is_dir():
        raise GreenroomError.of("no-plugin", "no such folder", at=Place(str(folder)))
    if context.tenant.has_store and folder is None:
        raise ConflictError.of("tenant-exists", f"the tenant {context.tenant.name!r} exists")
    with context.store(create=True).writing() as connection:
        write_setting(connection, "folder", str(folder.resolve()) if folder else None)
        context.audit(connection, "tenant.add", context.tenant.name)


def list_tenants(context: Context, url: str | None) -> list[str]:
    _require_owner(context)
    return locate(context.tenant.named_root, DEFAULT_TENANT, url).tenants()


def _require_owner(context: Context) -> None:
    if not context.person.is_owner:
        raise ForbiddenError.of("forbidden", "only the owner manages tenants")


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
