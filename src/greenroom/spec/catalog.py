"""The catalog: each function's one name, and its class."""

from collections.abc import Callable, Iterable
from functools import cache

from greenroom.core.function import (
    AGENT_PREFIX,
    ASK_A_PERSON,
    COMMAND_PREFIX,
    NO_SUCH_FUNCTION,
    ClassFrom,
    Function,
    FunctionClass,
)
from greenroom.core.names import guess_class, matches
from greenroom.spec.plugin import Plugin
from greenroom.spec.spellings import Spellings
from greenroom.spec.tools import FunctionSpec

_UNLABELLED = FunctionSpec()


class Catalog:
    """A class comes from tools.yaml, else from MCP annotations or the HTTP method, else from the
    name. Only the plugin's files count: nothing that a trace says reaches it."""

    def __init__(self, plugin: Plugin) -> None:
        self.specs = plugin.tools.functions
        self.sources = plugin.tools.sources
        self.listed = {function.name: function for function in plugin.listed}
        self.declared = frozenset({*self.specs, *self.listed})
        self.spellings = Spellings(self.declared, plugin.tools)
        self._aliases = self.spellings.resolved
        # Cached without a Python call in between: a report asks for each function of each path.
        self.function: Callable[[str], Function] = cache(lambda n: self._classify(self.name_of(n)))
        self.changes: Callable[[str], bool] = cache(lambda name: self.function(name).changes)

    def name_of(self, name: str) -> str:
        return self._aliases.get(name, name)

    def names_of(self, names: Iterable[str]) -> frozenset[str]:
        spelled = frozenset({*names})  # the copy of a set is no larger than it need be
        is_plain = self._aliases.keys().isdisjoint(spelled)
        return spelled if is_plain else frozenset(map(self.name_of, spelled))

    def fits(self, pattern: str, name: str) -> bool:
        """Adding a source gives the traces' functions a prefix, and `update_*` still fits them."""
        if matches(self.name_of(pattern), name):
            return True
        own = name.partition(".")[2]
        return "*" in pattern and self._aliases.get(own) == name and matches(pattern, own)

    def _classify(self, name: str) -> Function:
        spec, listed = self.spec_of(name), self.listed.get(name)
        source = self.source_of(name)
        kind = None if source is None else self.sources[source].kind
        stated: tuple[FunctionClass, ClassFrom]
        if spec.function_class and not spec.guessed:
            stated = (spec.function_class, "tools.yaml")
        elif listed and listed.stated:
            stated = listed.stated
        elif name in (ASK_A_PERSON, NO_SUCH_FUNCTION) or name.startswith(AGENT_PREFIX):
            stated = (FunctionClass.READ, "built-in")  # an agent's own calls pass the gate
        else:
            stated = (spec.function_class or guess_class(name), "name")
        if source is None and name.startswith(COMMAND_PREFIX):
            kind = "command"  # a program can do anything, until tools.yaml says what this one does
            is_stated = stated[1] != "name"
            plain = stated[0].plain if is_stated else FunctionClass.DESTRUCTIVE
            stated = (FunctionClass(f"host.{plain}"), stated[1] if is_stated else "built-in")
        return Function(name, *stated, spec.outbound, spec.untrusted, spec.level, source, kind)

    def spec_of(self, name: str) -> FunctionSpec:
        return self.specs.get(name, _UNLABELLED)

    def source_of(self, name: str) -> str | None:
        if name in self.listed:
            return self.listed[name].source
        return max((s for s in self.sources if name.startswith(f"{s}.")), key=len, default=None)
