"""Where a tenant's database is: its own file or schema, so that no query can forget a filter."""

import glob
import re
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from greenroom.core.errors import GreenroomError

if TYPE_CHECKING:
    from greenroom.store.backend import Layout
    from greenroom.store.database import Store

DEFAULT_TENANT = "default"
TENANT_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
_STATE_FOLDER = ".greenroom"
_POSTGRES_SCHEMES = ("postgresql://", "postgres://", "postgresql+psycopg://")


class Location(Protocol):
    """As text it says where, and never with a password."""

    @property
    def file(self) -> Path | None:
        """None on a server."""

    @property
    def own_folder(self) -> Path:
        """The plugin's folder of a tenant that was given none."""

    def exists(self) -> bool: ...

    def layout(self) -> "Layout":
        """Of one that exists. Opening it would make or upgrade its tables; this does not."""

    def tenants(self) -> list[str]:
        """Those that have a store in the same folder or database."""

    def open(self) -> "Store":
        """Makes it if need be."""

    def close(self) -> None:
        """Gives up the connections that asking about it made."""


def locate(plugin: Path, tenant: str, url: str | None) -> Location:
    """`url` is GREENROOM_DB. Nothing is opened or made yet."""
    if not TENANT_NAME.fullmatch(tenant):
        fix = "use up to 40 lower-case letters, digits, '-' and '_'"
        raise GreenroomError.of("bad-tenant", f"{tenant!r} is not a tenant's name", fix)
    if not url:
        folder = plugin / _STATE_FOLDER
        return FileLocation(folder / f"{tenant}.db", folder / f"{DEFAULT_TENANT}.db", prefix="")
    if is_server(url):
        return _on_server(url, tenant, plugin / _STATE_FOLDER / f"{tenant}-plugin")
    scheme, separator, rest = url.partition(":///")
    if not separator or scheme not in ("sqlite", "sqlite+pysqlite") or rest in ("", ":memory:"):
        message = "GREENROOM_DB is not the URL of an SQLite file or of a PostgreSQL database"
        fix = "write it as sqlite:///path/to/jobs.db or postgresql://user@host:5432/database"
        raise GreenroomError.of("bad-database", message, fix)
    default = Path(rest).expanduser()
    file = default if tenant == DEFAULT_TENANT else default.with_stem(f"{default.stem}.{tenant}")
    return FileLocation(file, default, prefix=f"{default.stem}.")


def is_server(url: str | None) -> bool:
    return (url or "").strip().startswith(_POSTGRES_SCHEMES)


def _on_server(url: str, tenant: str, own_folder: Path) -> Location:
    try:
        import psycopg  # noqa: F401
    except ImportError:
        message = "a PostgreSQL database needs the `cluster` extra"
        raise GreenroomError.of("no-extra", message, "pip install 'greenroom[cluster]'") from None
    from greenroom.store.postgres.location import SchemaLocation

    return SchemaLocation(url, tenant, own_folder)


class FileLocation:
    def __init__(self, file: Path, default: Path, prefix: str) -> None:
        """`default` is the default tenant's file. The others' names start with `prefix`."""
        self.file, self._default, self._prefix = file, default, prefix

    def __str__(self) -> str:
        return str(self.file)

    @property
    def own_folder(self) -> Path:
        return self.file.with_name(f"{self.file.stem}-plugin")

    def exists(self) -> bool:
        return self.file.exists()

    def layout(self) -> "Layout":
        from greenroom.store.sqlite import layout_of

        return layout_of(self.file)

    def tenants(self) -> list[str]:
        prefix, suffix = self._prefix, self._default.suffix
        files = self._default.parent.glob(f"{glob.escape(prefix)}*{glob.escape(suffix)}")
        names = {file.name[len(prefix) :].removesuffix(suffix) for file in files}
        if self._default.exists():
            names.add(DEFAULT_TENANT)
        return sorted(filter(TENANT_NAME.fullmatch, names))

    def open(self) -> "Store":
        from greenroom.store.database import Store

        if not self.file.exists():
            make_room_for(self.file)
        return Store.open(self.file)

    def close(self) -> None:
        """It holds none."""


def could_be_a_tenant(file: Path, store: Path) -> bool:
    is_beside = file.resolve().parent == store.resolve().parent and file.suffix == store.suffix
    shares_name = file.name.partition(".")[0] == store.name.partition(".")[0]
    return is_beside and (shares_name or store.parent.name == _STATE_FOLDER)


def make_room_for(file: Path) -> None:
    try:
        _make_private(file.parent)
        file.touch(mode=0o600)
    except OSError as error:
        fix = "work in a folder that you may write to, or set GREENROOM_DB"
        raise GreenroomError.of("store", f"cannot make {file}: {error.strerror}", fix) from None


def state_folder(plugin: Path) -> Path:
    """It is made if need be."""
    folder = plugin / _STATE_FOLDER
    try:
        _make_private(folder)
    except OSError as error:
        fix = "work in a folder that you may write to, or name another with --out"
        raise GreenroomError.of("store", f"cannot make {folder}: {error.strerror}", fix) from None
    return folder


def _make_private(folder: Path) -> None:
    """The state folder holds customers' data: it is private, and ignores itself in git."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.name == _STATE_FOLDER and not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text("*\n")
