"""The operations on the catalog: list its functions, show one, and confirm classes."""

from collections import Counter
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

from greenroom.app.context import Context
from greenroom.app.nodes.offers import Offer, offers_of_nodes
from greenroom.app.operation import Count, Name, Request, operation
from greenroom.app.plugins.versions import installed_revision
from greenroom.core.access import ADMINISTER, VIEW
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.errors import NotFoundError
from greenroom.core.function import ClassFrom, FunctionClass, ToolSchema
from greenroom.core.message import Json
from greenroom.core.names import matches
from greenroom.coverage.agent_map import AgentMap
from greenroom.reports.wording import shortened
from greenroom.spec.arguments import ArgumentRow, argument_rows, readable
from greenroom.spec.confirm import confirm_classes
from greenroom.spec.doubts import Doubt, doubt_about
from greenroom.spec.listed import Endpoint, Inputs, Listed
from greenroom.spec.listing import class_from_hints
from greenroom.spec.tools import FunctionSpec
from greenroom.store import call_totals
from greenroom.store.call_totals import Totals

SchemaFrom: TypeAlias = Literal["listing", "openapi", "nodes", "traces"]
_SUMMARY_LENGTH = 160


class CatalogQuery(Request):
    search: str | None = None  # in names, aliases and summaries; with a `*`, a pattern of names
    guessed: bool = False  # only the guessed and the doubtful
    function_class: FunctionClass | None = None
    source: str | None = None
    limit: Count = 0  # 0: all
    offset: Count = 0


class FunctionQuery(Request):
    function: Name  # by any of its spellings


class Confirmation(Request):
    # Each function's class, or null for the one that it has now.
    functions: Annotated[dict[Name, FunctionClass | None], Meta(min_length=1, max_length=10_000)]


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


class CatalogList(Struct):
    total: int  # that match; the next three count the whole catalog
    size: int
    guessed: int
    doubtful: int
    sources: list[str]
    pools: list[str]  # that offer any function
    functions: list[CatalogRow]  # the guessed and doubtful, then the rest; each busiest first


class FunctionView(CatalogRow):
    description: str | None
    schema: Json
    schema_from: SchemaFrom | None
    schema_file: str | None
    schema_withheld: bool  # it came from traces, and the reader lacks `content`
    arguments: list[ArgumentRow]
    has_all_arguments: bool
    endpoint: Endpoint | None
    aliases: list[str]  # those of tools.yaml, and the spellings that traces hold
    could_be: list[
        str
    ]  # declared functions that its name also fits, and that it is kept apart from
    capability: str
    outbound: bool
    untrusted: bool
    level: str | None


class ConfirmedClass(Struct):
    name: str
    function_class: FunctionClass
    was: FunctionClass


class Confirmed(Struct):
    file: str
    functions: list[ConfirmedClass]
    status: Literal["applied", "pending"] = "applied"  # pending: the file waits for four eyes
    change: str | None = None
    awaits_install: bool = False  # the gate goes by an installed revision, not by this file


class _Known:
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


@operation("catalog.list", VIEW)
def list_functions(context: Context, query: CatalogQuery) -> CatalogList:
    """Every function that the plugin declares, a node lists or a trace holds, with its class and
    its calls."""
    known = _Known(context)
    rows = [known.row(name) for name in known.spelled]
    rows.sort(key=lambda row: (not row.is_unsure, -row.calls, not row.doubt, row.name))
    found = [row for row in rows if _fits(row, query, known)]
    shown = found[query.offset :][: query.limit or None]
    if any(row.summary and known.taught(row.name) for row in (rows if query.search else shown)):
        context.record("content.view", route="catalog.list")
    return CatalogList(
        total=len(found),
        size=len(rows),
        guessed=sum(row.guessed for row in rows),
        doubtful=sum(row.is_unsure and not row.guessed for row in rows),
        sources=sorted({row.source for row in rows if row.source}),
        pools=sorted({pool for row in rows for pool in row.pools}),
        functions=shown,
    )


def _fits(row: CatalogRow, query: CatalogQuery, known: _Known) -> bool:
    if query.guessed and not row.is_unsure:
        return False
    if query.source not in (None, row.source):
        return False
    if query.function_class not in (None, row.function_class):
        return False
    if not query.search:
        return True
    names = [row.name, *known.aliases(row.name)]
    if "*" in query.search:
        return any(matches(query.search.strip(), name) for name in names)
    text = " ".join([*names, row.summary or ""]).casefold()
    return all(word in text for word in query.search.casefold().split())


@operation("catalog.show", VIEW)
def show_function(context: Context, query: FunctionQuery) -> FunctionView:
    """One function: its class, schema and calls. A schema learnt from traces needs `content`."""
    known = _Known(context)
    name = known.find(query.function)
    listed, taught = known.listed(name), known.taught(name)
    spec = known.catalog.specs.get(name, FunctionSpec())
    inputs = listed.inputs() if listed else Inputs(taught and taught.parameters)
    schema_from: SchemaFrom | None = None
    if listed and name not in known.catalog.listed:
        schema_from = "nodes"
    elif listed:
        schema_from = "openapi" if inputs.endpoint else "listing"
    elif name in known.offered:
        schema_from = "traces"
    if taught:
        context.record("content.view", route="catalog.show", function=name)
    row = known.row(name)
    arguments, has_all = argument_rows(inputs.schema)
    return FunctionView(
        **{field: getattr(row, field) for field in row.__struct_fields__},
        description=known.description(name),
        schema=inputs.schema,
        schema_from=schema_from,
        schema_file=listed.file if listed and schema_from != "nodes" else None,
        schema_withheld=schema_from == "traces" and taught is None,
        arguments=arguments,
        has_all_arguments=has_all,
        endpoint=inputs.endpoint,
        aliases=known.aliases(name),
        could_be=[] if listed else known.catalog.spellings.could_be(name),
        capability=known.map.capability_of(frozenset({name})).name,
        outbound=spec.outbound,
        untrusted=spec.untrusted,
        level=spec.level,
    )


@operation("catalog.confirm", ADMINISTER)
def confirm_functions(context: Context, request: Confirmation) -> Confirmed:
    """Write the functions' classes into tools.yaml, keeping its comments: all of them, or none."""
    from greenroom.app.changes.classes import held_classes  # listing the catalog needs none of it

    with context.tenant.editing:
        known = _Known(context)
        changes: dict[str, ConfirmedClass] = {}
        for spelled, chosen in request.functions.items():
            name = known.find(spelled)
            was = known.catalog.function(name).function_class
            changes[name] = ConfirmedClass(name, chosen or was, was)
        classes = {name: change.function_class for name, change in changes.items()}
        file = context.folder.find("tools") or "tools.yaml"
        text = confirm_classes(context.folder.read_text(file), classes, file, context.limits)
        if waiting := held_classes(context, classes):
            return Confirmed(file, list(changes.values()), "pending", waiting.id)
        context.folder.write_text(file, text)
        context.record(
            "catalog.confirm",
            next(iter(changes)) if len(changes) == 1 else None,
            classes={name: chosen.value for name, chosen in classes.items()},
            were={
                one.name: one.was.value for one in changes.values() if one.was != classes[one.name]
            },
        )
    is_installed = installed_revision(context) is not None
    return Confirmed(file, list(changes.values()), awaits_install=is_installed)
