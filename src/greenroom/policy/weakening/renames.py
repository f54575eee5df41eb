"""A known function under a new name, which the rules about the old one no longer reach."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from greenroom.core.decision import Action
from greenroom.core.names import matches
from greenroom.policy.change_request import Weakening
from greenroom.policy.diff.patterns import GAP
from greenroom.policy.inventory import Inventory
from greenroom.policy.rules import Policy, Rule
from greenroom.policy.weakening.decisions import looser_decisions
from greenroom.policy.weakening.functions import lowered
from greenroom.policy.weakening.succession import Succession
from greenroom.policy.weakening.terms import acting

_MOST_FORMER_NAMES = 8  # each costs a comparison of the two policies


def weakenings(old: Policy, new: Policy, step: Succession, now: int) -> Iterator[Weakening]:
    guards = [rule for rule in acting(old, now) if rule.action is not Action.ALLOW]
    formerly = _former_names(step)
    found = list(_of_unlisted_sources(step, guards))
    for name, were in formerly.items():
        for was in were[:_MOST_FORMER_NAMES]:
            hows = [f"escapes {rule.id}" for rule in guards if escapes(rule, was, name)]
            hows += lowered(new, step.old, was, step.after, name)
            found += [Weakening("rename", f"{name} may be {was} renamed, and {h}") for h in hows]
        if len(were) > _MOST_FORMER_NAMES:
            message = f"{name} may be any of {len(were)} dropped functions renamed"
            found.append(Weakening("rename", message))
    yield from found
    for choice in range(min(max(map(len, formerly.values()), default=0), _MOST_FORMER_NAMES)):
        aliases = {name: were[choice] for name, were in formerly.items() if choice < len(were)}
        for one in looser_decisions(old, _aliased(step.before, aliases), new, step.after, now):
            if one.example and (former := aliases.get(one.example.function)):
                yield replace(one, message=f"{one.message}, if it is {former} renamed")
            elif not found:
                yield one


def escapes(rule: Rule, was: str, name: str) -> bool:
    patterns = (rule.match, *(step.match for step in rule.sequence if step.match))
    return any(matches(one, was) and not matches(one, name) for one in patterns)


def _former_names(step: Succession) -> dict[str, list[str]]:
    """By its marks; by its own name, among the dropped and in a source that it may have had; and
    any other function that leaves its source in the same change."""
    old, new = step.old, step.new
    by_mark = defaultdict(list)
    for name, tool in old.tools.items():
        for mark in tool.marks:
            by_mark[mark].append(name)
    dropped = defaultdict(list)
    for name in step.after.gone_functions:
        dropped[old.own_name(name)].append(name)
    staying = old.tools.keys() - {*old.gone_functions}
    formerly = {}
    sources_of: dict[str, tuple[str, ...]] = {}
    for name in sorted(new.catalog.declared):
        source = new.catalog.source_of(name)
        if source is None or (name not in new.tools and name in old.specs):
            continue
        had = old.tools[name].marks if name in staying else ()
        marks = [m for m in (new.tools[name].marks if name in new.tools else ()) if m not in had]
        were = [one for mark in marks for one in by_mark[mark]]
        if name in step.unvouched:
            sources_of[name] = (source,)
        elif name not in staying:
            sources_of[name] = (source, *step.predecessors(source))
            same = (f"{one}.{new.own_name(name)}" for one in sources_of[name])
            were += [one for one in same if one in old.catalog.declared]
            were += dropped[new.own_name(name)]
        formerly[name] = [one for one in dict.fromkeys(were) if one != name]
    paired = {one for were in formerly.values() for one in were}
    left = sorted({*step.after.gone_functions} - {*old.gone_functions} - paired)
    for name, sources in sources_of.items():
        formerly[name] += [one for one in left if old.catalog.source_of(one) in sources]
    return {name: were for name, were in formerly.items() if were}


def _of_unlisted_sources(step: Succession, guards: Sequence[Rule]) -> Iterator[Weakening]:
    """Until a new source is started, only the rules and the old listing name its functions."""
    old = step.old
    staying = old.sources.keys() - {*old.gone_sources}
    for source, one in step.new.sources.items():
        for was in () if one.is_listed or source in staying else step.predecessors(source):
            listed = [old.own_name(name) for name, tool in old.tools.items() if tool.source == was]
            for rule in guards:
                named = rule.match.removeprefix(f"{was}.").replace("*", GAP)
                if any(escapes(rule, f"{was}.{n}", f"{source}.{n}") for n in (named, *listed)):
                    message = f"the source {source} may be {was} renamed, and escapes {rule.id}"
                    yield Weakening("rename", message)


def _aliased(known: Inventory, aliases: Mapping[str, str]) -> Inventory:
    """With each new name standing for its former function."""
    specs = dict(known.specs)
    for name, was in aliases.items():
        spec = specs.get(was, {})
        specs[was] = spec | {"aliases": [*spec.get("aliases", ()), name]}
    return replace(known, specs=specs)
