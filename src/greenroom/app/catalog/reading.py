"""The operations that list the catalog's functions, and show one."""

from typing import Literal, TypeAlias

from msgspec import Struct

from greenroom.app.catalog.known import CatalogRow, Known
from greenroom.app.context import Context
from greenroom.app.operation import Count, Name, Request, operation
from greenroom.core.access import VIEW
from greenroom.core.function import FunctionClass
from greenroom.core.message import Json
from greenroom.core.names import matches
from greenroom.spec.arguments import ArgumentRow, argument_rows
from greenroom.spec.listed import Endpoint, Inputs
from greenroom.spec.tools import FunctionSpec

SchemaFrom: TypeAlias = Literal["listing", "openapi", "nodes", "traces"]


class CatalogQuery(Request):
    search: str | None = None  # in names, aliases and summaries; with a `*`, a pattern of names
    guessed: bool = False  # only the guessed and the doubtful
    function_class: FunctionClass | None = None
    source: str | None = None
    limit: Count = 0  # 0: all
    offset: Count = 0


class FunctionQuery(Request):
    function: Name  # by any of its spellings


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
    could_be: list[str]  # declared functions that its name also fits, and is kept apart from
    capability: str
    outbound: bool
    untrusted: bool
    level: str | None


@operation("catalog.list", VIEW)
def list_functions(context: Context, query: CatalogQuery) -> CatalogList:
    """Every function that the plugin declares, a node lists or a trace holds, with its class and
    its calls."""
    known = Known(context)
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


def _fits(row: CatalogRow, query: CatalogQuery, known: Known) -> bool:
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
    known = Known(context)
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
