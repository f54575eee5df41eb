"""What a draft may be made of: a plugin's functions and agents, within its limits."""

from collections.abc import Sequence
from functools import cache, cached_property

from greenroom.authoring.drafting.ranking import Ranker
from greenroom.core.message import Json
from greenroom.policy.drafting.shapes import Shape
from greenroom.spec.base import KeyPath
from greenroom.spec.catalog import Catalog
from greenroom.spec.listed import Listed
from greenroom.spec.plugin import Plugin


class Palette:
    def __init__(self, plugin: Plugin, agents: Sequence[str] = ()) -> None:
        self.plugin = plugin
        self.agents = agents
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
