"""The catalog: each function's one name, and its class."""

from collections.abc import Callable, Iterable
from functools import cache

from greenroom.core.function import Function, FunctionClass
from greenroom.core.message import Json
from greenroom.core.names import guess_class
from greenroom.spec.plugin import Plugin


class Catalog:
    """A class comes from tools.yaml, else from MCP annotations, else from the name."""

    def __init__(self, plugin: Plugin) -> None:
        self._specs = plugin.tools.functions
        self._annotations = {tool.name: tool.annotations for tool in plugin.listed}
        self.declared = frozenset({*self._specs, *self._annotations})
        # A model is offered `a.b` as `a__b`, and traces hold that spelling.
        self._aliases = {
            spelled: name
            for name in self.declared
            if (spelled := name.replace(".", "__")) not in self.declared
        }
        for name, spec in self._specs.items():
            self._aliases.update(dict.fromkeys(spec.aliases, name))
        # Cached without a Python call in between: a report asks for each function of each path.
        self.function: Callable[[str], Function] = cache(lambda n: self._classify(self.name_of(n)))
        self.changes: Callable[[str], bool] = cache(lambda name: self.function(name).changes)

    def name_of(self, name: str) -> str:
        return self._aliases.get(name, name)

    def names_of(self, names: Iterable[str]) -> frozenset[str]:
        spelled = frozenset(names)
        is_plain = self._aliases.keys().isdisjoint(spelled)
        return spelled if is_plain else frozenset(map(self.name_of, spelled))

    def _classify(self, name: str) -> Function:
        spec = self._specs.get(name)
        if spec and spec.function_class and not spec.guessed:
            return Function(name, spec.function_class, "tools.yaml")
        if annotated := _class_from(self._annotations.get(name)):
            return Function(name, annotated, "annotations")
        return Function(name, (spec and spec.function_class) or guess_class(name), "name")


def _class_from(annotations: Json) -> FunctionClass | None:
    """By MCP's defaults, a tool that is not read-only is destructive unless it says otherwise."""
    if (
        type(annotations) is not dict
        or not {"readOnlyHint", "destructiveHint"} & annotations.keys()
    ):
        return None
    if annotations.get("readOnlyHint") is True:
        return FunctionClass.READ
    is_additive = annotations.get("destructiveHint") is False
    return FunctionClass.WRITE if is_additive else FunctionClass.DESTRUCTIVE
