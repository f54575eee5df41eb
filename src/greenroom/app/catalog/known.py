"""Every function that a plugin declares, a node lists or a trace holds, each as one row."""

from collections import Counter

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.nodes.offers import Offer, offers_of_nodes
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.errors import NotFoundError
from greenroom.core.function import ClassFrom, FunctionClass, ToolSchema
from greenroom.core.phrasing import shortened
from greenroom.coverage.agent_map import AgentMap
from greenroom.spec.arguments import readable
from greenroom.spec.doubts import Doubt, doubt_about
from greenroom.spec.listed import Listed
from greenroom.spec.listing import class_from_hints
from greenroom.store import call_totals
from greenroom.store.call_totals import Totals

_SUMMARY_LENGTH = 160


class CatalogRow(Struct):
    name: str
    function_class: FunctionClass
    class_from: ClassFrom
    guessed: bool
    doubt: Doubt | None
    source: str | None
    summary: str | None
    calls: int  # these three count all traffic, under every spelling
    failed_calls: int
    jobs: int
    pools: list[str]  # where a node that is up can list it
    disagreement: str | None  # among those nodes

    @property
    def is_unsure(self) -> bool:
        return self.guessed or self.doubt is not None


class Known:
    """The plugin's functions, joined with what the nodes list and the traces hold."""

    def __init__(self, context: Context) -> None:
        self.plugin = context.folder.load()
        self.map = AgentMap(self.plugin)
        self.catalog = catalog = self.map.catalog
        self._may_see_traces = context.person.content
        self.spelled: dict[str, set[str]] = {catalog.name_of(n): set() for n in catalog.declared}
        self.offered: dict[str, ToolSchema] = {}
        with context.store().reading() as connection:
            self._totals = call_totals.totals(connection)
            offers = offers_of_nodes(connection, context.now())
            self._offers = {catalog.name_of(name): offer for name, offer in offers.items()}
            for name in self._offers:
                self.spelled.setdefault(name, set())
            for tool in call_totals.offered(connection):
                self.offered[catalog.name_of(tool.name)] = tool
                self.spelled.setdefault(catalog.name_of(tool.name), set()).add(tool.name)
            for name in self._totals:
                self.spelled.setdefault(catalog.name_of(name), set()).add(name)
            # A job that called a function under two spellings is still one job.
            self._counted_twice: Counter[str] = Counter()
            if len(catalog.names_of(self._totals)) < len(self._totals):
                paths = {
                    number: one.functions
                    for number, one in context.tenant.signatures.all(connection).items()
                    if len(catalog.names_of(one.functions)) < len(one.functions)
                }
                for number, jobs in call_totals.jobs_by_signature(connection, paths).items():
                    for name, times in Counter(map(catalog.name_of, paths[number])).items():
                        self._counted_twice[name] += (times - 1) * jobs

    def find(self, spelled: str) -> str:
        name = self.catalog.name_of(spelled)
        if name in self.spelled:
            return name
        if fitting := self.catalog.spellings.could_be(spelled):
            fix = f"did you mean {' or '.join(map(repr, fitting[:5]))}?"
        else:
            loose = {own: one for one in self.spelled if (own := one.partition(".")[2])}
            fix = (
                did_you_mean(spelled, self.spelled)
                or did_you_mean(spelled, loose)
                or "`greenroom catalog` lists them"
            )
        raise NotFoundError.of("no-function", f"unknown function {spelled!r}", fix)

    def listed(self, name: str) -> Listed | None:
        """By a source, or else by a node. A node's word gives no function its class."""
        return self.catalog.listed.get(name) or self._offers.get(name, Offer()).listed

    def taught(self, name: str) -> ToolSchema | None:
        """A trace's definition, where no source has one. It is part of a job's content."""
        is_shown = self._may_see_traces and not self.listed(name)
        return self.offered.get(name) if is_shown else None

    def description(self, name: str) -> str | None:
        described = self.listed(name) or self.taught(name)
        return readable(described.description) if described and described.description else None

    def aliases(self, name: str) -> list[str]:
        spec = self.catalog.specs.get(name)
        return sorted({*self.spelled[name], *(spec.aliases if spec else ())} - {name})

    def row(self, name: str) -> CatalogRow:
        function, listed = self.catalog.function(name), self.listed(name)
        offer = self._offers.get(name, Offer())
        counted = (self._totals.get(one, Totals()) for one in self.spelled[name])
        calls, failed, jobs = map(sum, zip(Totals(), *counted, strict=True))
        doubt = doubt_about(function, self.catalog.listed.get(name))
        if function.guessed and name in self.offered:
            hinted = class_from_hints(self.offered[name].annotations)
            if hinted and hinted is not function.function_class:
                doubt = Doubt(f"MCP annotations in the traces say {hinted}", hinted)
        first_line = (self.description(name) or "").strip().partition("\n")[0]
        sources = (one for one in self.plugin.tools.sources if name.startswith(f"{one}."))
        return CatalogRow(
            name,
            function.function_class,
            function.class_from,
            function.guessed,
            doubt,
            listed.source if listed else next(sources, None),
            shortened(first_line, _SUMMARY_LENGTH) or None,
            calls,
            failed,
            jobs - self._counted_twice[name],
            offer.pools,
            offer.disagreement,
        )
