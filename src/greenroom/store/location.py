"""Where a tenant's database is."""

import glob
import re
from pathlib import Path

from greenroom.core.errors import GreenroomError

DEFAULT_TENANT = "default"
_STATE_FOLDER = ".greenroom"
_TENANT = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")


def database_file(plugin: Path, tenant: str, url: str | None) -> Path:
    """Each tenant has a file of its own, so that no query can forget a filter."""
    if not _TENANT.fullmatch(tenant):
        fix = "use up to 40 lower-case letters, digits, '-' and '_'"
        raise GreenroomError.of("bad-tenant", f"{tenant!r} is not a tenant's name", fix)
    if not url:
        return plugin / _STATE_FOLDER / f"{tenant}.db"
    scheme, separator, rest = url.partition(":///")
    if not separator or scheme not in ("sqlite", "sqlite+pysqlite") or rest in ("", ":memory:"):
        message = "GREENROOM_DB is not the URL of an SQLite file"
        raise GreenroomError.of("bad-database", message, "write it as sqlite:///path/to/jobs.db")
    file = Path(rest).expanduser()
    return file if tenant == DEFAULT_TENANT else file.with_stem(f"{file.stem}.{tenant}")


def tenants_beside(default_file: Path, url: str | None) -> list[str]:
    """The tenants that have a store, given where the default one's is."""
    prefix = f"{default_file.stem}." if url else ""
    files = default_file.parent.glob(f"{glob.escape(prefix)}*{glob.escape(default_file.suffix)}")
    names = {file.name[len(prefix) :].removesuffix(default_file.suffix) for file in files}
    if default_file.exists():
        names.add(DEFAULT_TENANT)
    return sorted(filter(_TENANT.fullmatch, names))


def could_be_a_tenant(file: Path, store: Path) -> bool:
    is_beside = file.resolve().parent == store.resolve().parent and file.suffix == store.suffix
    shares_name = file.name.partition(".")[0] == store.name.partition(".")[0]
    return is_beside and (shares_name or store.parent.name == _STATE_FOLDER)


def own_folder(file: Path) -> Path:
    """The plugin's folder of a tenant that was given none."""
    return file.with_name(f"{file.stem}-plugin")


def make_room_for(file: Path) -> None:
    """The state folder holds customers' data: it is private, and ignores itself in git."""
    folder = file.parent
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.name == _STATE_FOLDER and not (folder / ".gitignore").exists():
            (folder / ".gitignore").write_text("*\n")
        file.touch(mode=0o600)
    except OSError as error:
        fix = "work in a folder that you may write to, or set GREENROOM_DB"
        raise GreenroomError.of("store", f"cannot make {file}: {error.strerror}", fix) from None
