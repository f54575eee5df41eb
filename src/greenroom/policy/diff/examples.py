"""From a gap to a call that shows it. Each is checked as `policy check` would decide it."""

from collections.abc import Iterator
from functools import cached_property
from itertools import count, islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from greenroom.core.decision import Decision
from greenroom.core.figures import timestamp
from greenroom.policy.decide import Decider
from greenroom.policy.diff.facts import ADDRESS, ORIGIN
from greenroom.policy.diff.formulas import JOB, SIZE_OF_ARGS, is_data
from greenroom.policy.diff.pasts import Past
from greenroom.policy.diff.patterns import FILLERS, GAP
from greenroom.policy.diff.search import Gap
from greenroom.policy.diff.sides import NEW, OLD, Catalogs
from greenroom.policy.diff.values import assembled
from greenroom.policy.origins import values_at
from greenroom.policy.rules import Policy, ValueOrigin
from greenroom.policy.situation import Situation
from greenroom.spec.catalog import Catalog

_MOST_POINTS = 24
_MOST_ARGUMENTS = 1_000
_SETTINGS = [name for name in Situation.__struct_fields__ if name not in ("function", "args", "at")]
_BARE = Situation(function="", args={})


class Example(NamedTuple):
    situation: Situation
    decisions: tuple[Decision, Decision]

    @property
    def oddness(self) -> tuple[int, int]:
        """How much it needs besides a function and arguments, then the errors that it meets."""
        set_ = sum(getattr(self.situation, name) != getattr(_BARE, name) for name in _SETTINGS)
        return set_, sum(len(one.errors) for one in self.decisions)


class Examples:
    def __init__(
        self,
        policies: tuple[Policy, Policy],
        catalogs: Catalogs,
        plugin: str,
        now: int,
    ) -> None:
        self._policies, self._catalogs = policies, catalogs
        self._plugin, self._now = plugin, now

    @cached_property
    def _deciders(self) -> list[Decider]:
        return [Decider(policy) for policy in self._policies]

    def of(self, gap: Gap, stricter: int) -> Example | None:
        best = None
        for point in islice(gap.space.sets.points(gap.where), _MOST_POINTS):
            situations = self._variants(self._situation(gap, gap.space.chosen(point)))
            checked = (self._checked(one, gap.case.at, stricter) for one in situations)
            if found := next(filter(None, checked), None):
                best = found if best is None or found.oddness < best.oddness else best
                if not any(best.oddness):
                    break
        return best and self._trimmed(best, gap.case.at, stricter)

    @cached_property
    def _untrusted(self) -> tuple[str, ...]:
        catalog = self._catalogs.each[OLD]
        return tuple(name for name, spec in catalog.specs.items() if spec.untrusted)

    def _variants(self, situation: Situation) -> Iterator[Situation]:
        """A condition may look at which functions tainted the job."""
        yield situation
        for names in dict.fromkeys([*zip(self._untrusted[:3]), self._untrusted[:10]]):
            yield replace(situation, tainted=False, after=situation.after + names)

    def _checked(self, situation: Situation, at: int, stricter: int) -> Example | None:
        old, new = (
            decider.decide(situation.call(catalog, self._plugin), situation.state(catalog), at)
            for decider, catalog in zip(self._deciders, self._catalogs.each, strict=True)
        )
        ranks = {OLD: old.decision.rank, NEW: new.decision.rank}
        return Example(situation, (old, new)) if ranks[stricter] > ranks[1 - stricter] else None

    def _trimmed(self, example: Example, at: int, stricter: int) -> Example:
        """Without what it does not need."""
        for name in _SETTINGS:
            if getattr(example.situation, name) != (bare := getattr(_BARE, name)):
                less = replace(example.situation, **{name: bare})
                example = self._checked(less, at, stricter) or example
        for name in list(example.situation.args)[:100]:
            args = {key: value for key, value in example.situation.args.items() if key != name}
            found = self._checked(replace(example.situation, args=args), at, stricter)
            if found and found.oddness <= example.oddness:
                example = found
        return example

    def _situation(self, gap: Gap, chosen: dict[Any, Any]) -> Situation:
        case = gap.case
        paths = {key: one for key, one in chosen.items() if type(key) is tuple and is_data(key)}
        args, person = assembled(paths)
        origins = _with_origins(args, chosen)
        for name in islice(_unused(args, gap), _MOST_ARGUMENTS):
            if len(args) >= chosen.get(SIZE_OF_ARGS, 0):
                break
            args[name] = True
        plugin = _plain(case.caller.plugin)
        situation = Situation(
            function=_plain(case.name),
            args=args,
            at=None if case.at == self._now else timestamp(case.at),
            agent=_plain(case.caller.agent) or None,
            plugin=None if plugin == self._plugin else plugin,
            user=person.get("user") or None,
            role=person.get("role") or None,
            teams=tuple(team for team in person.get("teams", ()) if type(team) is str),
            origins=origins,
        )
        return (
            _with_past(situation, chosen[JOB], self._catalogs.each[OLD])
            if JOB in chosen
            else situation
        )


def _plain(name: str) -> str:
    return name.replace(GAP, FILLERS[-1])


def _unused(args: dict[str, Any], gap: Gap) -> Iterator[str]:
    names = (f"other{number}" for number in count(1))
    return (
        name for name in names if name not in args and ("args", name) not in gap.space.variables
    )


def _with_origins(args: dict[str, Any], chosen: dict[Any, Any]) -> dict[str, ValueOrigin]:
    """Gives `args` a value for each origin that lacks one."""
    origins: dict[str, ValueOrigin] = {}
    for key, pair in chosen.items():
        if type(key) is tuple and key[0] == ORIGIN and pair[OLD] is not None:
            if not list(values_at(args, key[1])):
                _put(args, key[1], f"some {key[1]}")
            if pair[OLD] != "model":
                origins[key[1]] = pair[OLD]
    if any(chosen.get(ADDRESS, ())):
        name = next(name for name in ("url", "link", f"url{len(args)}") if name not in args)
        args[name], origins[name] = "https://example.net/", "untrusted"
    return origins


def _put(args: dict[str, Any], path: str, value: str) -> None:
    first, _, rest = path.partition(".")
    if rest and type(args.setdefault(first, {})) is dict:
        args[first] = dict(args[first])  # it may be a hint, which other examples share
        _put(args[first], rest, value)
    else:
        args[path] = value


def _with_past(situation: Situation, past: Past, catalog: Catalog) -> Situation:
    bare = [one.functions[OLD] for one in past.readings if one.name is None]
    levels = [one.level for one in bare if one.level is not None]
    after = [_plain(one.name) for one in past.readings if one.name is not None]
    if len(levels) > 1:  # a situation states one level, so any other must come from a call
        holders = {spec.level: name for name, spec in catalog.specs.items()}
        levels.sort(key=holders.__contains__)
        after += [holders[level] for level in levels[1:] if level in holders]
    return replace(
        situation,
        after=tuple(after),
        tainted=any(one.untrusted for one in bare),
        level=next(iter(levels), None),
    )
