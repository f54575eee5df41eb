"""What a `Store` asks of its database."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Protocol

from sqlalchemy import Connection


class Layout(NamedTuple):
    revision: str | None
    has_tables: bool


class Backend(Protocol):
    """`Store` says what each of these means."""

    @property
    def name(self) -> str: ...

    @property
    def connections_made(self) -> int: ...

    def reading(self) -> AbstractContextManager[Connection]: ...

    def writing(self, *, flush: bool) -> AbstractContextManager[Connection]: ...

    def appending(self) -> AbstractContextManager[Connection]: ...

    def prepare(self) -> None:
        """Makes the tables, or brings them to this version."""

    def note_bulk_load(self) -> None: ...

    def empty_log(self) -> bool: ...

    def copy_to(self, file: Path) -> None:
        """Into an empty file."""

    def close(self) -> None: ...
