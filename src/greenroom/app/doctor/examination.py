"""What a check is given, and what it gives back."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TypeAlias

from msgspec import Struct
from sqlalchemy import Connection

from greenroom.app.commands import Commands
from greenroom.app.context import Context
from greenroom.app.selection import Selection
from greenroom.policy.rules import Policy
from greenroom.store import policies
from greenroom.store.location import Location

Severity: TypeAlias = Literal["error", "warning", "note"]


class Finding(Struct):
    code: str
    severity: Severity
    message: str
    fix: str  # one command
    check: str = ""


class NotCheckedError(Exception):
    """Its text says why."""


class Examination:
    def __init__(
        self, context: Context, *, thorough: bool, unopened: Finding | None = None
    ) -> None:
        """With `unopened`, which says why, the context stands for a plugin without its store."""
        self.context, self.thorough, self.unopened = context, thorough, unopened
        self.now = context.now()
        self.commands = Commands(context, Selection())
        self.left_out: list[str] = []  # what the present check did not look at

    def need_store(self) -> None:
        if self.unopened:
            raise NotCheckedError("The store was not opened.")

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        self.need_store()
        with self.context.store().reading() as connection:
            yield connection

    def policy(self) -> Policy:
        with self.reading() as connection:
            return policies.present(connection).policy

    @property
    def location(self) -> Location | None:
        """None until there is a store."""
        self.need_store()
        return self.context.tenant.location if self.context.tenant.has_store else None

    @property
    def store_file(self) -> Path | None:
        """None until there is one, and for a store on a server."""
        return self.location.file if self.location else None


def files_of_store(file: Path) -> list[Path]:
    """The database, and its log where it has one."""
    named = (file.with_name(file.name + end) for end in ("", "-wal", "-shm"))
    return [one for one in named if one.exists()]


def damaged(location: Location, what: str) -> Finding:
    if (file := location.file) is None:
        message = f"{what}. Stop the edges, restore the schema from a backup, and check again."
        return Finding("store_damaged", "error", message, "greenroom doctor --thorough")
    message = f"{what}. Stop the edge, set the file aside, and copy a backup into its place."
    aside = shlex.quote(str(file.with_name("damaged")))
    move = f"mkdir {aside} && mv {shlex.quote(str(file))}* {aside}"  # its log goes with it
    return Finding("store_damaged", "error", message, move)
