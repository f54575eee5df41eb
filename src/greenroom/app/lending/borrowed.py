"""One loan in a node's memory, which it leaves within a second of its end."""

import asyncio
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from sqlalchemy import Connection

from greenroom.app.comparing.cases import Version
from greenroom.app.context import Context
from greenroom.app.lending import folders
from greenroom.app.lending.benches import Bench, bench_for
from greenroom.app.lending.lending import LIFE, require_unbound
from greenroom.app.lending.terms import LentVersion, Task, Terms
from greenroom.app.plugins.versions import Opened, context_of
from greenroom.app.tenant import Tenant
from greenroom.app.testing.budget import Budgeted, Spending
from greenroom.connectors.models import LiveModels
from greenroom.core.codec import encoded
from greenroom.core.durations import SECOND
from greenroom.core.errors import UnavailableError
from greenroom.runtime.ports import SetupError
from greenroom.spec.plugin import Plugin
from greenroom.store import loans, policies
from greenroom.store.files.held_folder import HeldFolder
from greenroom.store.files.snapshots import Snapshot
from greenroom.store.programs import Programs

T = TypeVar("T")
_LOOK_SECONDS = 0.5


async def in_store(tenant: Tenant, work: Callable[[Connection], T], *, writes: bool = False) -> T:
    """Waits out a store that is away, for as long as a loan can last without it."""

    def once() -> T:
        with tenant.store().writing() if writes else tenant.store().reading() as connection:
            return work(connection)

    deadline = time.monotonic() + LIFE / SECOND
    while time.monotonic() < deadline:
        with suppress(UnavailableError):
            return await asyncio.to_thread(once)
        await asyncio.sleep(_LOOK_SECONDS)
    return await asyncio.to_thread(once)


class _SharedBudget(Budgeted):
    """What all the nodes have spent stands in the loan, and so outlives any of them."""

    def __init__(self, live: LiveModels, budget: float | None, tenant: Tenant, loan: str) -> None:
        super().__init__(live, budget)
        self._tenant, self._loan = tenant, loan

    async def _apply(self, change: Callable[[Spending], T]) -> T:
        def apply(connection: Connection) -> T:
            standing = loans.standing_of(connection, self._loan, time.time_ns())
            if standing is None:
                raise SetupError("the loan has ended")
            spending = msgspec.json.decode(standing.spending, type=Spending)
            outcome = change(spending)
            if (changed := encoded(spending)[1]) != standing.spending:
                loans.write_spending(connection, self._loan, changed)
            return outcome

        return await in_store(self._tenant, apply, writes=True)


class _LentFolder(HeldFolder):
    def __init__(self, tenant: Tenant, lent: LentVersion) -> None:
        super().__init__(tenant.root, tenant.limits, lent.files)
        self._name = lent.name

    def name_of(self, plugin: Plugin) -> str:
        return self._name


class Borrowed:
    """Make it on the event loop that uses it."""

    def __init__(self, tenant: Tenant, loan: str, environment: Mapping[str, str]) -> None:
        self._tenant, self._loan, self._environment = tenant, loan, environment
        self._live = LiveModels(environment)
        self._folders: list[Path] = []
        self._opening = asyncio.ensure_future(self._open())
        self._tasks: set[asyncio.Task[msgspec.Struct]] = set()
        self.ended = asyncio.ensure_future(self._watch())

    def begin(self, task: Task, attempt: int) -> "asyncio.Task[msgspec.Struct]":
        """The loan's end cancels it."""
        work = asyncio.ensure_future(self._do(task, attempt))
        self._tasks.add(work)
        work.add_done_callback(self._tasks.discard)
        return work

    async def _do(self, task: Task, attempt: int) -> msgspec.Struct:
        terms, bench = await asyncio.shield(self._opening)
        if attempt > 1 and terms.tools == "all":
            raise SetupError("its node was lost while its tools were live, so it is not run again")
        policy = (await in_store(self._tenant, policies.present)).policy
        require_unbound(policy, terms.tools)
        return await bench.do(task, policy)

    async def _open(self) -> tuple[Terms, Bench]:
        tenant, loan = self._tenant, self._loan
        body, standing = await in_store(
            tenant, lambda c: (loans.terms_of(c, loan), loans.standing_of(c, loan, time.time_ns()))
        )
        if body is None or standing is None:
            raise SetupError("the loan has ended")
        budget = msgspec.json.decode(standing.spending, type=Spending).budget
        models = _SharedBudget(self._live, budget, tenant, loan)

        def build() -> tuple[Terms, Bench]:
            terms = msgspec.json.decode(body, type=Terms)
            versions = list(map(self._version, terms.versions))
            return terms, bench_for(terms, versions, models, self._environment)

        return await asyncio.to_thread(build)

    def _version(self, lent: LentVersion) -> Version:
        tenant, snapshot = self._tenant, Snapshot.of(lent.files)
        folder = _LentFolder(tenant, lent)
        programs = Programs(tenant.root, tenant.limits, folder)
        root = tenant.root
        if folders.needs_a_folder(programs.draft()):
            self._folders.append(folders.new_folder(tenant, self._loan))
            root = folders.root_with(tenant, lent.files, self._folders[-1])
        opened = Opened(lent.label, folder, programs, lambda: snapshot, root)
        return Version(context_of(Context(tenant), opened), lent.label, snapshot.revision, snapshot)

    async def _watch(self) -> None:
        try:
            with suppress(UnavailableError):
                while await in_store(self._tenant, self._stands):
                    await asyncio.sleep(_LOOK_SECONDS)
        finally:
            await self._close()

    def _stands(self, connection: Connection) -> bool:
        return loans.standing_of(connection, self._loan, time.time_ns()) is not None

    async def _close(self) -> None:
        for work in self._tasks:
            work.cancel()
        opened, *_ = await asyncio.gather(self._opening, *self._tasks, return_exceptions=True)
        if isinstance(opened, tuple):
            await opened[1].close()
        await self._live.close()
        for folder in self._folders:
            folders.remove_folder(folder)
