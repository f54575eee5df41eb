"""A node from its start to its end: it serves each tenant that its database has, or gains."""

import asyncio
import logging
import signal
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from temporalio.client import Client

from greenroom.app.runs.holders import Post
from greenroom.connectors.temporal.client import check, connect
from greenroom.connectors.temporal.settings import TemporalSettings
from greenroom.core.errors import GreenroomError, UnavailableError
from greenroom.node.serving import Serving
from greenroom.node.station import Station
from greenroom.node.tenants import Tenants

_LOOK_SECONDS = 1
_log = logging.getLogger(__name__)


class Node:
    def __init__(self, tenants: Tenants, post: Post, settings: TemporalSettings) -> None:
        self._tenants, self._post, self._settings = tenants, post, settings
        self._started_at = time.time_ns()
        self._serving: dict[str, tuple[Serving, asyncio.Task[None]]] = {}
        self._complaints: dict[str | None, str] = {}  # by tenant; None is the database
        self._threads = ThreadPoolExecutor(4, "workflow")

    async def live(self, on_ready: Callable[[list[str]], None], on_end: Callable[[], None]) -> None:
        """Until SIGTERM or Ctrl-C. It must reach Temporal and the database to begin; after that
        it outlasts the loss of either."""
        ending = asyncio.Event()
        for stop in (signal.SIGTERM, signal.SIGINT):
            with suppress(NotImplementedError):  # on Windows
                asyncio.get_running_loop().add_signal_handler(stop, ending.set)
        await asyncio.to_thread(self._tenants.database.tenants)
        client = await connect(self._settings, self._post.node)
        await check(client, self._settings)
        try:
            await self._look_around(client)
            on_ready(list(self._serving))
            while not ending.is_set():
                try:
                    await asyncio.wait_for(ending.wait(), _LOOK_SECONDS)
                except TimeoutError:
                    await self._look_around(client)
        finally:
            on_end()
            await asyncio.gather(*(serving.stop() for serving, _ in self._serving.values()))

    async def _look_around(self, client: Client) -> None:
        for _, working in self._serving.values():
            if working.done():
                await check(client, self._settings)
                message = f"Temporal gives this node no more work: {working.exception()}"
                raise UnavailableError.of("temporal", message, "start it again")
        names = []
        try:
            names = await asyncio.to_thread(self._tenants.database.tenants)
        except GreenroomError as error:
            self._complain(None, error)
        for name in (name for name in names if name not in self._serving):
            try:
                await check(client, self._settings)  # a worker that starts without it ends at once
                tenant = await asyncio.to_thread(self._tenants.named, name)
                station = Station(tenant, self._post, self._settings, self._started_at)
                serving = Serving(station, client, self._threads)
                self._serving[name] = (serving, await serving.start())
            except GreenroomError as error:  # one tenant's trouble must not stop the others
                self._complain(name, error)

    def _complain(self, tenant: str | None, error: GreenroomError) -> None:
        if self._complaints.get(tenant) != str(error):
            _log.warning("cannot serve %s: %s", tenant or "new tenants", error)
        self._complaints[tenant] = str(error)
