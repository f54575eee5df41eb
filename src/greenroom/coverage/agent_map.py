"""Which capability a job belongs to, and the failure types that depend on the map."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from greenroom.core.failure import FailureType, Flag
from greenroom.core.job import Record
from greenroom.core.names import looks_like_escalation
from greenroom.coverage.flags import excerpt, flag, own_flags
from greenroom.coverage.money import Field
from greenroom.coverage.traffic import MARKED
from greenroom.spec.catalog import Catalog
from greenroom.spec.map import CapabilitySpec, CustomFlag, Risk
from greenroom.spec.plugin import Plugin

LOOK_UPS = "Look-ups"
CONVERSATION = "Conversation"
RISK_WEIGHTS: dict[Risk, int] = {"high": 3, "medium": 2, "low": 1}
_OWN_TYPES = frozenset(kind.value for kind in FailureType)

Path = frozenset[str]  # paths compare as sets


class _Claim(NamedTuple):
    """One function's claim on a job for its capability. The least wins."""

    position: int  # in map.yaml
    lightness: int
    function: str
    capability: CapabilitySpec


class AgentMap:
    def __init__(self, plugin: Plugin) -> None:
        self.catalog = Catalog(plugin)
        self.declared = {spec.name: spec for spec in plugin.map.capabilities}
        self.detected: frozenset[str] = frozenset(plugin.map.failures.detect)
        self.custom = plugin.map.failures.custom
        self._escalation_tools = plugin.map.failures.escalation_tools
        self._specs = plugin.map.capabilities
        self._inferred: dict[str, CapabilitySpec] = {}
        self._claim = cache(self._claim_of)
        self._intents = cache(self._intents_of)
        self.escalates: Callable[[str], bool] = cache(self._is_escalation)
        self._tells = cache(self._bears_on_types)

    def path(self, functions: Iterable[str]) -> Path:
        return self.catalog.names_of(functions)

    def capability_of(self, path: Path) -> CapabilitySpec:
        """The first capability of map.yaml with a function on the path; failing that, one named
        after the gravest changing function; else Look-ups, or with no calls Conversation."""
        return (
            min(map(self._claim, path)).capability if path else self._named(CONVERSATION, [], "low")
        )

    def _claim_of(self, name: str) -> _Claim:
        gravity = self.catalog.function(name).function_class.gravity
        listing = (i for i, spec in enumerate(self._specs) if self.lists(spec.tools, name))
        position = next(listing, len(self._specs))
        if position < len(self._specs):
            spec = self._specs[position]
        elif gravity:
            spec = self._named(name, [name], "high" if gravity == 3 else "medium")
        else:
            spec = self._named(LOOK_UPS, [], "low")
        return _Claim(position, -gravity, name, spec)

    def _named(self, name: str, tools: list[str], risk: Risk) -> CapabilitySpec:
        if name not in self._inferred:
            inferred = CapabilitySpec(name=name, tools=tools, risk=risk)
            self._inferred[name] = self.declared.get(name, inferred)
        return self._inferred[name]

    def lists(self, patterns: Sequence[str], name: str) -> bool:
        return any(self.catalog.fits(pattern, name) for pattern in patterns)

    def money_field(self, capability: CapabilitySpec) -> Field | None:
        money = capability.money
        return (self.catalog.name_of(money.tool), money.field) if money else None

    def counts_as_money(self, field: Field) -> bool:
        named = (self.catalog.name_of(field[0]), field[1])
        return any(self.money_field(spec) == named for spec in self._specs)

    def _is_escalation(self, name: str) -> bool:
        tools = self._escalation_tools
        return looks_like_escalation(name) if tools is None else self.lists(tools, name)

    def failure_types(self, path: Path, marks: Collection[str]) -> set[str]:
        """Every type that such a job has, whether or not map.yaml counts it."""
        types = {*_OWN_TYPES.intersection(marks)}
        if path:  # one turn's refusal, in a conversation that went on to call something
            types.discard(FailureType.UNMATCHED_REQUEST)
        if any(map(self.escalates, path)):
            types.add(FailureType.ESCALATION.value)
        if len(self._intents(self.changing(path))) > 1:
            types.add(FailureType.MULTI_INTENT.value)
        return types | self.user_types(path, marks)

    def counted_types(self, path: Path, marks: Collection[str]) -> set[str]:
        types = self.failure_types(path, marks)
        return (
            types
            if types <= self.detected
            else types & self.detected | self.user_types(path, marks)
        )

    def user_types(self, path: Path, marks: Collection[str]) -> set[str]:
        """Those that a person marked or defined. They count whatever `detect` lists."""
        types = {mark.removeprefix(MARKED) for mark in marks if mark.startswith(MARKED)}
        for custom in self.custom:
            if self._holds(custom, path, marks):
                types.add(custom.name)
        return types

    def _holds(self, custom: CustomFlag, path: Path, marks: Collection[str]) -> bool:
        rules = custom.text_rules
        return (
            bool(rules or custom.calls or custom.never_calls)
            and all(rule.mark in marks for rule in rules)
            and all(any(self.lists([wanted], name) for name in path) for wanted in custom.calls)
            and not any(self.lists(custom.never_calls, name) for name in path)
        )

    def changing(self, path: Path) -> Path:
        return frozenset(filter(self.catalog.changes, path))

    def telling(self, path: Path) -> Path:
        """The functions on which its failure types depend, beyond its having any."""
        return frozenset(filter(self._tells, path))

    def _bears_on_types(self, name: str) -> bool:
        named = (self.lists([*one.calls, *one.never_calls], name) for one in self.custom)
        return self.catalog.changes(name) or self.escalates(name) or any(named)

    def _intents_of(self, changing: Path) -> set[str]:
        """The capabilities in which something is changed, an escalation aside."""
        return {self._claim(name).capability.name for name in changing if not self.escalates(name)}

    def flags(self, records: Sequence[Record]) -> list[Flag]:
        """The failure types of a job, or of one conversation's jobs, with their evidence."""
        path = self.path(name for record in records for name in record.job.path)
        found = [one for record in records for one in own_flags(record)]
        types = self.failure_types(path, [one.type for one in found])
        if FailureType.ESCALATION in types:
            called = ", ".join(sorted(filter(self.escalates, path)))
            found.append(flag(FailureType.ESCALATION, f"called {called}"))
        if FailureType.MULTI_INTENT in types:
            intents = " and ".join(sorted(self._intents(self.changing(path))))
            found.append(flag(FailureType.MULTI_INTENT, f"made changes in {intents}"))
        return [one for one in found if one.type in types] + list(self._user_flags(records, path))

    def _user_flags(self, records: Sequence[Record], path: Path) -> Iterator[Flag]:
        for name in sorted({name for record in records for name in record.job.marks}):
            yield Flag(name, "marked by hand", by_user=True)
        for custom in self.custom:
            matched = ((r, r.find(one.content)) for r in custom.text_rules for one in records)
            said = {rule: text for rule, text in matched if text is not None}
            if self._holds(custom, path, [rule.mark for rule in said]):
                facts = [
                    f"{r.voice.replace('_', ' ')} “{excerpt(text)}”" for r, text in said.items()
                ]
                facts += [f"called {name}" for name in custom.calls]
                facts += [f"did not call {name}" for name in custom.never_calls]
                yield Flag(custom.name, "; ".join(facts), by_user=True)
