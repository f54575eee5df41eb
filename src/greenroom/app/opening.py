"""Opens a context on this machine: on the tenant's store, or on some files alone."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from greenroom.app.context import Context
from greenroom.app.lending.expiring import remove_ended_loans
from greenroom.app.notifications.ends import tell_ends
from greenroom.app.people.identity import authenticate, claimed_tenant
from greenroom.app.progress import Progress, Silent
from greenroom.app.runs.expiring import remove_old_replays
from greenroom.app.tenant import Tenant, limits_from
from greenroom.core.diagnostic import Place, warning
from greenroom.core.errors import GreenroomError, UnauthenticatedError
from greenroom.store import sql
from greenroom.store.location import DEFAULT_TENANT, locate


@contextmanager
def open_context(
    plugin: Path,
    tenant: str = DEFAULT_TENANT,
    environment: Mapping[str, str] | None = None,
    progress: Progress | None = None,
    files: Sequence[str] = (),
    columns: Sequence[str] = (),
) -> Iterator[Context]:
    """GREENROOM_TOKEN says who acts, and in which tenant; without one it is the owner."""
    environment = environment or {}
    require_folder(plugin)
    token = None if files else environment.get("GREENROOM_TOKEN", "").strip()
    name = tenant_to_use(tenant, token)
    location = locate(plugin, name, environment.get("GREENROOM_DB"))
    opened = Tenant(name, plugin, None if files else location, limits_from(environment))
    with closing(opened):
        context = Context(
            opened, progress=progress or Silent(), files=list(files), columns=list(columns)
        )
        if token and not opened.has_store and not environment.get("GREENROOM_DB"):
            message = f"GREENROOM_TOKEN is set, and {plugin.resolve()} has no store that knows it"
            fix = "set GREENROOM_URL to the edge's address, or give --plugin the store's folder"
            raise UnauthenticatedError.of("bad-token", message, fix)
        if token:
            context.person = authenticate(opened, token, context.now())
        if files:
            from greenroom.app.ingest.standing_in import load_files

            load_files(context)
        elif opened.has_store:
            opened.use_given_folder(otherwise=plugin)
            _finish_receiving(opened)
            remove_old_replays(opened)
            remove_ended_loans(opened)
        elif environment.get("GREENROOM_DB"):
            said = f"GREENROOM_DB names {location}, which is new"
            context.warnings.append(warning("no-store", said))
        try:
            yield context
        finally:  # last, as the command may have given a rule its end
            if opened.has_store:
                with suppress(GreenroomError):
                    tell_ends(opened.store())


def require_folder(plugin: Path) -> None:
    if not plugin.is_dir():
        fix = "--plugin takes the folder that holds map.yaml and evals/"
        raise GreenroomError.of("no-plugin", "no such folder", fix, Place(str(plugin)))


def tenant_to_use(named: str, token: str | None) -> str:
    if not token:
        return named
    own = claimed_tenant(token)
    if named not in (DEFAULT_TENANT, own):
        message = f"GREENROOM_TOKEN is of the tenant {own!r}, not of {named!r}"
        raise UnauthenticatedError.of("bad-token", message, "leave out --tenant")
    return own


def _finish_receiving(tenant: Tenant) -> None:
    """Most commands find no spans waiting, and are spared importing the readers of traces."""
    with tenant.store().reading() as connection:
        if sql.inbox.newest_waiting(connection) is None:
            return
    from greenroom.app.ingest.receiving import catch_up

    catch_up(tenant)
