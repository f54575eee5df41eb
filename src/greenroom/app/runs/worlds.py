"""The live models and tools of the revisions that a process runs."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

from greenroom.app.changes.admission import Admission
from greenroom.app.tenant import Tenant
from greenroom.connectors.harness import LiveHarnesses
from greenroom.connectors.models import LiveModels
from greenroom.connectors.tools import LiveTools
from greenroom.connectors.tools.processes import without_database
from greenroom.core.access import ITSELF
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import PluginError
from greenroom.core.job import Origin
from greenroom.policy.egress import hosts_for
from greenroom.runtime.execution import Execution, World
from greenroom.runtime.ports import SourceError
from greenroom.spec.catalog import Catalog
from greenroom.spec.listed import Listed
from greenroom.spec.listing import from_stored, stored_listing
from greenroom.spec.program import Program
from greenroom.store.audit import append_entry
from greenroom.store.installs import installed_listings
from greenroom.store.listings import store_listing, stored_listings
from greenroom.store.promptly import promptly

_IDLE_SECONDS = 300


def _hosts_now(execution: Execution) -> frozenset[str]:
    if execution.start.origin is not Origin.LIVE:
        return frozenset()
    return hosts_for(execution.decider.policy, execution.state.levels)


class Worlds:
    """Use it on one event loop."""

    def __init__(self, tenant: Tenant, environment: Mapping[str, str]) -> None:
        self._tenant, self._environment = tenant, environment
        self._models = LiveModels(environment)
        self._admission = Admission(tenant)
        self._tools: dict[str, LiveTools] = {}
        self._worlds: dict[tuple[str, tuple[str, ...], tuple[bytes, ...]], World] = {}
        self._listed_after: WeakKeyDictionary[Catalog, int] = WeakKeyDictionary()
        self._users: Counter[str] = Counter()
        self._used_at: dict[str, float] = {}

    @asynccontextmanager
    async def of(
        self,
        program: Program,
        sources: Sequence[str],
        *,
        is_live: bool = True,
        is_resumed: bool = False,
        plugin: str | None = None,
    ) -> AsyncIterator[World]:
        """With these sources started and listed. Raises `PluginError` for those that cannot be,
        and, where its tools are to be called, for a catalog that four eyes holds back.

        `plugin` is its name, where that may not be this folder's."""
        revision, stored = program.revision, self._installed(program, sources)
        key = (revision, tuple(sources), tuple(stored.values()))
        self._users[revision] += 1
        try:
            if key not in self._worlds or self.is_outdated(self._worlds[key]):
                self._worlds[key] = await self._make(program, sources, stored)
            world = self._worlds[key]
            if is_live:
                check = self._admission.check
                await promptly(partial(check, world, sources, plugin, is_resumed=is_resumed))
            yield world
        finally:
            self._users[revision] -= 1
            self._used_at[revision] = time.monotonic()

    def at_hand(self, program: Program, sources: Sequence[str], *, is_live: bool) -> World | None:
        """As `of`, where nothing needs starting, and only to be looked at. For any thread."""
        stored = self._installed(program, sources)
        world = self._worlds.get((program.revision, tuple(sources), tuple(stored.values())))
        if world is None or self.is_outdated(world):
            return None
        if is_live:
            self._admission.check(world, sources, None, is_resumed=False)
        return world

    def is_outdated(self, world: World) -> bool:
        """An MCP server has said since that its tools have changed."""
        tools = self._tools.get(world.program.revision)
        return tools is None or tools.list_changes != self._listed_after.get(world.catalog)

    def _installed(self, program: Program, sources: Sequence[str]) -> dict[str, bytes]:
        """An installed revision keeps the functions that its install listed, whatever a server
        says later."""
        if not (sources and self._tenant.has_store):
            return {}
        with self._tenant.store().reading() as connection:
            return installed_listings(connection, program.revision) or {}

    async def _make(
        self, program: Program, sources: Sequence[str], stored: Mapping[str, bytes]
    ) -> World:
        tenant, plugin = self._tenant, program.plugin
        if program.revision not in self._tools:
            root = tenant.root.resolve()
            live = LiveTools(plugin, root, program.files, self._environment, tenant.limits)
            self._tools[program.revision] = live
        tools = self._tools[program.revision]
        changes = tools.list_changes
        answers = await asyncio.gather(*map(tools.functions, sources), return_exceptions=True)
        listed: dict[str, Sequence[Listed]] = {}
        problems = []
        for source, answer in zip(sources, answers, strict=True):
            if isinstance(answer, SourceError):
                place = plugin.tools_lines.place("sources", source)
                problems.append(Diagnostic("source", f"{source}: {answer}", place))
            elif isinstance(answer, BaseException):
                raise answer
            else:
                listed[source] = answer
        if problems:
            raise PluginError(*problems)
        if listed and tenant.location is not None and not (stored and program.part_of):
            await asyncio.to_thread(self._remember, listed)
        listed |= {name: from_stored(name, stored[name]) for name in listed if name in stored}
        whole = (*plugin.listed, *(one for functions in listed.values() for one in functions))
        catalog = Catalog(replace(plugin, listed=whole))
        self._listed_after[catalog] = changes
        environment = without_database(self._environment)
        harnesses = LiveHarnesses(tenant.root.resolve(), environment, _hosts_now)
        ports = (self._models, tools, tenant.limits, time.time_ns)
        return World(program, catalog, *ports, harnesses=harnesses)

    def _remember(self, listed: Mapping[str, Sequence[Listed]]) -> None:
        """So that the catalog, the lint and backtests know them without starting them."""
        with self._tenant.store(create=True).writing() as connection:
            known = stored_listings(connection)
            for source, functions in listed.items():
                if (body := stored_listing(functions)) != known.get(source):
                    store_listing(connection, source, body)
                    details = {"functions": len(functions)}
                    append_entry(
                        connection, time.time_ns(), ITSELF, "catalog.list", source, details
                    )

    async def close_idle(self) -> None:
        before = time.monotonic() - _IDLE_SECONDS
        idle = [r for r in self._tools if not self._users[r] and self._used_at[r] < before]
        closing = [self._tools.pop(revision) for revision in idle]
        self._worlds = {key: one for key, one in self._worlds.items() if key[0] in self._tools}
        await asyncio.gather(*(tools.close() for tools in closing))

    async def close(self) -> None:
        await asyncio.gather(self._models.close(), *(one.close() for one in self._tools.values()))
