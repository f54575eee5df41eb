"""All that a plugin's files and servers tell the gate, in a form that can be stored."""

from collections.abc import Collection, Mapping
from functools import cached_property, partial
from posixpath import normpath

from msgspec import Struct
from msgspec.structs import replace

from greenroom.core.codec import digest
from greenroom.core.function import ClassFrom, FunctionClass, SourceKind
from greenroom.core.message import Json
from greenroom.spec.agent import Agent
from greenroom.spec.approval import ApprovalSpec
from greenroom.spec.base import Authored
from greenroom.spec.catalog import Catalog
from greenroom.spec.flow import Flow
from greenroom.spec.listed import Inputs, Listed
from greenroom.spec.plugin import Plugin
from greenroom.spec.program import Program
from greenroom.spec.tools import FunctionSpec, Source, ToolsFile


class KnownSource(Struct, frozen=True):
    kind: SourceKind
    origin: str  # a digest of its file, command or address
    is_listed: bool  # False for one that has to be started, and was not
    code: str = ""  # a digest of a Python source's file, kept until that is first listed


class KnownTool(Struct, frozen=True, omit_defaults=True):
    source: str
    stated: tuple[FunctionClass, ClassFrom] | None = None
    idempotent: bool = False
    marks: tuple[str, ...] = ()  # digests by which it is known again under another name


class KnownCaller(Struct, frozen=True, omit_defaults=True):
    mark: str  # a digest of the agent or flow
    owner: str | None = None
    approval: dict[str, Json] | None = None

    @property
    def settings(self) -> ApprovalSpec | None:
        return None if self.approval is None else ApprovalSpec.model_validate(self.approval)


class Inventory(Struct, frozen=True, kw_only=True, dict=True):
    plugin: str
    sources: dict[str, KnownSource] = {}
    specs: dict[str, dict[str, Json]] = {}  # `functions` of tools.yaml
    tools: dict[str, KnownTool] = {}  # what the sources list
    callers: dict[str, KnownCaller] = {}  # agents and flows
    # What the plugin has dropped is remembered above, so that it cannot come back as something new.
    gone_sources: tuple[str, ...] = ()
    gone_functions: tuple[str, ...] = ()
    gone_callers: tuple[str, ...] = ()

    @cached_property
    def catalog(self) -> Catalog:
        """For deciding: it has no schemas."""
        sources = {
            name: Source.model_construct(None, **{one.kind: ""})
            for name, one in self.sources.items()
        }
        functions = {name: FunctionSpec.model_validate(one) for name, one in self.specs.items()}
        none = partial(Inputs, None)
        listed = tuple(
            Listed(name, one.source, "", None, one.stated, none, idempotent=one.idempotent)
            for name, one in self.tools.items()
        )
        tools = ToolsFile.model_construct(sources=sources, functions=functions)
        return Catalog(Plugin(tools=tools, listed=listed))

    def with_classes(self, classes: Mapping[str, str]) -> "Inventory":
        """As it is once these are confirmed in tools.yaml."""
        specs = dict(self.specs)
        for name, chosen in classes.items():
            rest = {key: one for key, one in specs.get(name, {}).items() if key != "guessed"}
            specs[name] = rest | {"class": chosen}
        return replace(self, specs=specs)

    def own_name(self, name: str) -> str:
        """Without its source's prefix."""
        return name.removeprefix(f"{self.catalog.source_of(name)}.")


def inventory_of(
    name: str, plugin: Plugin, program: Program | None, started: Collection[str] = ()
) -> Inventory:
    """`started` are sources whose listing `plugin` holds, though it may be empty."""
    listed = {*started, *(one.source for one in plugin.listed)}
    sources = {
        source: KnownSource(
            one.kind, _origin(one), source in listed or not one.is_started, _code(one, program)
        )
        for source, one in plugin.tools.sources.items()
    }
    callers = {one: program.runnable(one) for one in program.lines} if program else {}
    return Inventory(
        plugin=name,
        sources=sources,
        specs={function: _dump(spec) for function, spec in plugin.tools.functions.items()},
        tools={
            one.name: KnownTool(one.source, one.stated, one.idempotent, _marks(one, sources))
            for one in plugin.listed
        },
        callers={
            caller: KnownCaller(
                _mark(one), one.owner, _dump(one.approval) if one.approval else None
            )
            for caller, one in callers.items()
        },
    )


def _dump(written: Authored) -> dict[str, Json]:
    return written.model_dump(mode="json", by_alias=True, exclude_defaults=True)


def _origin(source: Source) -> str:
    server = source.mcp and (source.mcp.command or source.mcp.url)
    return digest(source.python or source.listing or source.openapi or server)[:16]


def _code(source: Source, program: Program | None) -> str:
    if source.python is None or program is None:
        return ""
    return digest(program.files.get(normpath(source.python)))[:16]


def _mark(caller: Agent | Flow) -> str:
    return digest(repr(caller.model_copy(update={"description": None})))[:16]


def _marks(listed: Listed, sources: Mapping[str, KnownSource]) -> tuple[str, ...]:
    """Its place in its source; its HTTP endpoint, or else its description with its arguments."""
    marks: list[Json] = [
        [sources[listed.source].origin, listed.name.removeprefix(f"{listed.source}.")]
    ]
    inputs = listed.inputs()
    fields = inputs.schema.get("properties") if isinstance(inputs.schema, dict) else None
    if inputs.endpoint:
        marks.append([inputs.endpoint.server, inputs.endpoint.method, inputs.endpoint.path])
    elif listed.description:
        marks.append([listed.description, sorted(fields) if isinstance(fields, dict) else []])
    return tuple(digest(one)[:16] for one in marks)
