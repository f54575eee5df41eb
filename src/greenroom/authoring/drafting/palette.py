"""What a draft may be made of: a plugin's functions and agents, within its limits."""

from collections.abc import Mapping
from functools import cache, cached_property

from greenroom.authoring.drafting.ranking import Ranker
from greenroom.core.message import Json
from greenroom.policy.drafting.shapes import Shape
from greenroom.spec.agent import Agent
from greenroom.spec.base import KeyPath
from greenroom.spec.catalog import Catalog
from greenroom.spec.flow import Flow
from greenroom.spec.listed import Listed
from greenroom.spec.plugin import Plugin


class Palette:
    def __init__(
        self,
        plugin: Plugin,
        agents: Mapping[str, Agent] | None = None,
        flows: Mapping[str, Flow] | None = None,
    ) -> None:
        self.limits = plugin.about.limits
        self.agents, self.flows = agents or {}, flows or {}
        self.catalog = Catalog(plugin)
        self._arguments = cache(lambda name: Shape.of(self.catalog.listed[name].inputs().schema))

    @cached_property
    def ranker(self) -> Ranker:
        return Ranker(list(self.catalog.listed.values()), self.catalog.changes, self._arguments)

    def function(self, name: Json) -> Listed | None:
        """By whatever a draft has under `tool`."""
        is_name = isinstance(name, str)
        return self.catalog.listed.get(self.catalog.name_of(name)) if is_name else None

    def argument(self, name: Json, path: KeyPath = ()) -> Shape:
        """All of a function's arguments, or one of them."""
        function = self.function(name)
        whole = self._arguments(function.name) if function else Shape.of({})
        return whole.at(tuple(key if isinstance(key, str) else None for key in path))

    def result(self, name: str) -> Shape:
        return Shape.of(self.catalog.listed[name].result() or {})

    def may_have(self, name: str) -> bool:
        """A source that was never started lists nothing, and may have any function."""
        source = self.catalog.source_of(name)
        return self.function(name) is not None or (source is not None and source in self.unlisted)

    @cached_property
    def unlisted(self) -> list[str]:
        listed = {function.source for function in self.catalog.listed.values()}
        sources = self.catalog.sources.items()
        return [name for name, source in sources if source.is_started and name not in listed]
