"""How a node keeps its row in the table of nodes, with the functions that it can list."""

import asyncio
import socket
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version

from msgspec.structs import replace

from greenroom.app.context import Context
from greenroom.app.plugins.versions import installed_revision, running_version
from greenroom.app.runs.holders import Post
from greenroom.app.tenant import Tenant
from greenroom.connectors.tools import LiveTools
from greenroom.core.errors import GreenroomError
from greenroom.runtime.ports import SourceError
from greenroom.spec.listed import Listed
from greenroom.spec.listing import stored_listing
from greenroom.spec.program import Program
from greenroom.store import nodes
from greenroom.store.nodes import Listings, Report

_SECONDS_TO_RELIST, _SECONDS_TO_RETRY = 600, 60


class Reporter:
    """It writes nothing that the gate reads."""

    def __init__(
        self, tenant: Tenant, post: Post, started_at: int, environment: Mapping[str, str]
    ) -> None:
        self._tenant, self._environment = tenant, environment
        self._lock = threading.Lock()
        self._lister: threading.Thread | None = None
        self._listings, self._are_written = Listings(), True
        self._listed: str | None = None  # the revision
        self._due = 0.0
        self._report = Report(
            id=post.node,
            pool=post.pool,
            host=socket.gethostname(),
            version=version("greenroom"),
            started_at=started_at,
            heard_at=started_at,
            capacity=post.jobs_at_once,
            takes_drafts=post.takes_drafts,
        )

    def report(self, running: int) -> None:
        self._write(running=running)
        # A source can take a minute to start, and the node must not fall silent meanwhile.
        if not (self._lister and self._lister.is_alive()):
            self._lister = threading.Thread(target=self._list_if_due, daemon=True)
            self._lister.start()

    def report_stop(self) -> None:
        self._write(has_stopped=True)

    def _list_if_due(self) -> None:
        with suppress(GreenroomError):  # the store is away, or `plugin check` has the reason
            context = Context(self._tenant)
            installed, program = installed_revision(context), running_version(context).program()
            if (installed or program.revision) == self._listed and time.monotonic() < self._due:
                return
            started, failures = asyncio.run(self._start_sources(program))
            sources = program.plugin.tools.sources
            listings = Listings(
                {source: stored_listing(some).decode() for source, some in started.items()},
                [one.name for one in program.plugin.listed if sources[one.source].openapi],
            )
            with self._lock:
                self._listings, self._are_written = listings, False
            self._listed = installed or program.revision
            self._due = time.monotonic() + (_SECONDS_TO_RETRY if failures else _SECONDS_TO_RELIST)
            self._write(has_listed=True, revision=installed, failures=failures)

    async def _start_sources(
        self, program: Program
    ) -> tuple[dict[str, Sequence[Listed]], dict[str, str]]:
        plugin, root, started, failures = program.plugin, self._tenant.root.resolve(), {}, {}
        tools = LiveTools(plugin, root, program.files, self._environment, self._tenant.limits)

        async def start(source: str) -> None:
            try:
                started[source] = await tools.functions(source)
            except SourceError as error:
                failures[source] = str(error)

        try:
            sources = plugin.tools.sources.items()
            await asyncio.gather(*(start(name) for name, one in sources if one.is_started))
        finally:
            await tools.close()
        return started, dict(sorted(failures.items()))

    def _write(self, **news: object) -> None:
        with self._lock:
            self._report = report = replace(self._report, heard_at=time.time_ns(), **news)
            with self._tenant.store().writing(flush=not self._are_written) as connection:
                if nodes.write_report(connection, report) or not self._are_written:
                    nodes.write_listings(connection, report.id, self._listings)
                nodes.forget_nodes(connection, report.heard_at)
            self._are_written = True
