"""Who runs an operation, and on whose jobs."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from greenroom.app.progress import Progress, Silent
from greenroom.app.tenant import Tenant
from greenroom.core.access import OWNER, VIEW_CONTENT, Access, Person
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import ForbiddenError
from greenroom.core.limits import Limits
from greenroom.core.message import Json
from greenroom.store import sql

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from greenroom.app.ingest.batches import Skipped
    from greenroom.store.database import Store
    from greenroom.store.files.plugin_folder import PluginFolder

_MOST_IDS_AUDITED = 1000


@dataclass
class Context:
    tenant: Tenant
    person: Person = OWNER
    progress: Progress = field(default_factory=Silent)
    is_edge: bool = False  # the caller is on the other side of a request
    files: list[str] = field(default_factory=list)  # what stands in for the store, if anything
    columns: list[str] = field(default_factory=list)  # of the tables among them: ROLE=HEADER
    warnings: list[Diagnostic] = field(default_factory=list)  # from reading those
    skipped: "list[Skipped]" = field(default_factory=list)  # the records of them that are unread

    @property
    def limits(self) -> Limits:
        return self.tenant.limits

    @property
    def root(self) -> Path:
        return self.tenant.root

    @property
    def folder(self) -> "PluginFolder":
        return self.tenant.folder

    def store(self, *, create: bool = False) -> "Store":
        return self.tenant.store(create=create)

    def now(self) -> int:
        return time.time_ns()

    def may(self, access: Access) -> bool:
        return access.lacks(self.person) is None

    def require(self, access: Access, doing: str) -> None:
        if lacking := access.lacks(self.person):
            message = f"{doing} needs {lacking}"
            raise ForbiddenError.of("forbidden", message, "ask an admin, or use another token")

    def audit(
        self, connection: "Connection", action: str, target: str | None = None, **details: Json
    ) -> None:
        """Records a change in its own transaction. Names and ids only: never content."""
        sql.audit.append_entry(connection, self.now(), self.person.name, action, target, details)

    def record(self, action: str, target: str | None = None, **details: Json) -> None:
        """Records what changes no table, if there is a store to record it in."""
        if self.tenant.has_store:
            with self.store().writing() as connection:
                self.audit(connection, action, target, **details)

    def look(self, route: str, jobs: Collection[str], **details: Json) -> None:
        """Call this before content is shown: what cannot be recorded is not shown."""
        self.require(VIEW_CONTENT, "seeing content")
        self.note_look(route, jobs, **details)

    def note_look(self, route: str, jobs: Collection[str], **details: Json) -> None:
        """The same, for content that the person may see for another reason."""
        if len(jobs) == 1:
            self.record("content.view", next(iter(jobs)), route=route, **details)
        elif jobs:
            named = sorted(jobs)[:_MOST_IDS_AUDITED]
            self.record("content.view", route=route, count=len(jobs), jobs=named, **details)
