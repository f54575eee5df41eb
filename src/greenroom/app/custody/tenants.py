"""Adds and lists tenants, which only the owner may."""

from pathlib import Path

from greenroom.app.context import Context
from greenroom.core.diagnostic import Place
from greenroom.core.errors import ConflictError, ForbiddenError, GreenroomError
from greenroom.store.location import DEFAULT_TENANT, locate
from greenroom.store.settings import write_setting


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
