"""Builds what a test may reach. A replay's stage is built without models and without tools."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, TypeAlias

from greenroom.app.context import Context
from greenroom.app.testing.budget import Budgeted
from greenroom.connectors.harness import LiveHarnesses
from greenroom.connectors.models import LiveModels
from greenroom.connectors.tools import LiveTools
from greenroom.core.codec import digest
from greenroom.core.decision import Action
from greenroom.core.function import Function
from greenroom.core.message import Json
from greenroom.evals.cassettes.format import Cassette
from greenroom.evals.cassettes.listings import is_needed, listed_in
from greenroom.evals.running import Stage
from greenroom.evals.staged_tools import Live
from greenroom.policy.call import Caller, ToolCall
from greenroom.policy.decide import Decider
from greenroom.policy.egress import hosts_for
from greenroom.policy.reading import read_policy
from greenroom.policy.rules import Policy
from greenroom.policy.state import JobState
from greenroom.runtime.execution import Execution
from greenroom.runtime.ports import SetupError, SourceError
from greenroom.spec.catalog import Catalog
from greenroom.spec.listed import Listed
from greenroom.spec.program import Program
from greenroom.spec.python_files import with_imports

LiveToolsUse: TypeAlias = Literal["none", "reads", "all"]
Lister: TypeAlias = Callable[[str], Coroutine[Any, Any, Sequence[Listed]]]


class UnlistedError(SetupError):
    pass


def policy_for_tests(context: Context) -> tuple[Policy, str | None]:
    """The plugin's own, and its file; else the default policy. Never the tenant's."""
    folder = context.folder
    file = folder.find("evals/policy")
    if file is None:
        return Policy(), None
    return read_policy(folder.read_text(file) or "", file, context.limits, context.now()), file


class Stages:
    """Use it on one event loop, and close it."""

    def __init__(
        self,
        context: Context,
        program: Program,
        environment: Mapping[str, str],
        *,
        python_files: Iterable[str] = (),
        budget: float | None = None,
        tenants_policy: Policy | None = None,
        models: Budgeted | None = None,
        lister: Lister | None = None,
    ) -> None:
        """`python_files` are the checks'. No live tool runs where `tenants_policy` refuses.
        `models` are for sharing one budget with other stages. `lister` lists a source that is
        started elsewhere."""
        self.program, self._context = program, context
        self._name = context.folder.name_of(program.plugin)
        self.policy, _ = policy_for_tests(context)
        self._decider = Decider(self.policy)
        self.obey(tenants_policy or Policy())
        files = {**with_imports(python_files, context.folder.read_text), **program.files}
        root, limits = context.root.resolve(), context.limits
        self._tools = LiveTools(program.plugin, root, files, environment, limits)
        self._models = models or Budgeted(LiveModels(environment), budget)
        self._lister = lister or self._tools.functions
        self._harnesses = partial(LiveHarnesses, root, environment)
        self._sources: dict[str, list[str]] = {}
        self._listings: dict[str, asyncio.Future[Sequence[Listed]]] = {}
        self._catalogs: dict[tuple[str, str | None], Catalog] = {}

    def obey(self, tenants_policy: Policy) -> None:
        self._tenants = Decider(tenants_policy.enforced())

    async def close(self) -> None:
        await asyncio.gather(self._tools.close(), self._models.live.close())
        await asyncio.gather(*self._listings.values(), return_exceptions=True)

    def sources_of(self, target: str) -> list[str]:
        if target not in self._sources:
            self._sources[target] = self.program.sources_to_start(self.program.reached_from(target))
        return self._sources[target]

    def listing(self, source: str) -> "asyncio.Future[Sequence[Listed]]":
        if source not in self._listings:
            self._listings[source] = asyncio.ensure_future(self._lister(source))
        return self._listings[source]

    async def stage(
        self, target: str, cassette: Cassette | None, *, live_model: bool, tools: LiveToolsUse
    ) -> Stage:
        """Raises `SetupError`. Python sources are imported for their schemas; an MCP server is
        started only for live tools."""
        catalog = await self._catalog(target, cassette, starts_servers=tools != "none")

        def refuses(function: Function, args: dict[str, Json]) -> str | None:
            call = ToolCall(function, args, Caller(target, self._name))
            decided = self._tenants.decide(call, JobState(), time.time_ns())
            if decided.decision is not Action.DENY:
                return None
            return f"the tenant's policy refuses {function.name} ({decided.rule or 'by its class'})"

        def hosts(execution: Execution) -> frozenset[str]:
            is_all_live = live_model and tools == "all"
            policy = self._tenants.policy if is_all_live else Policy()
            return hosts_for(policy, execution.state.levels)

        return Stage(
            self.program,
            self._name,
            catalog,
            self._decider,
            self._tools.hook,
            self._context.limits,
            time.time_ns,
            self._models if live_model else None,
            None if tools == "none" else Live(self._tools, tools == "reads", refuses),
            harnesses=self._harnesses(hosts),
        )

    async def _catalog(
        self, target: str, cassette: Cassette | None, *, starts_servers: bool
    ) -> Catalog:
        plugin, sources = self.program.plugin, self.sources_of(target)
        recorded = [] if starts_servers else [s for s in sources if plugin.tools.sources[s].mcp]
        key = (target, digest(cassette and cassette.listings) if recorded else None)
        if key not in self._catalogs:
            listed = list(plugin.listed)
            for source in sources:
                if source in recorded:
                    listed += self._recorded(source, target, cassette)
                else:
                    listed += await self._live(source)
            catalog = Catalog(replace(plugin, listed=tuple(listed)))
            for problem in self.program.unknown_functions(
                self.program.reached_from(target), catalog
            ):
                raise SetupError(str(problem))
            self._catalogs.setdefault(key, catalog)
        return self._catalogs[key]

    async def _live(self, source: str) -> Sequence[Listed]:
        try:
            return await self.listing(source)
        except SourceError as error:
            raise SetupError(f"the source {source} cannot be listed: {error}") from None

    def _recorded(self, source: str, target: str, cassette: Cassette | None) -> Sequence[Listed]:
        found = listed_in(cassette, source) if cassette else None
        if found is None and (cassette is None or is_needed(source, self.program, target)):
            raise UnlistedError(f"it has no recording of what the MCP source {source} lists")
        return found or ()
