"""Lines a plugin's inventory up with the approved one, so that only what changed is judged."""

from functools import cached_property

from msgspec.structs import replace

from greenroom.core.message import Json
from greenroom.policy.inventory import Inventory, KnownSource, KnownTool
from greenroom.policy.rules import Policy


class Succession:
    """`before` and `after` hold the same functions: the really new as they are now, and the
    dropped as they were. `after` is what to keep if the change goes ahead."""

    def __init__(self, old: Inventory, new: Inventory, policy: Policy) -> None:
        self.new = _with_listings(new, old)
        self._named = {rule.match for rule in policy.rules}
        listed = _with_first_listings(old, self.new)
        # Of a file that was rewritten before it was ever listed, only tools.yaml and the rules say
        # what it had. Any other of its functions may be one of those, renamed.
        codes = {one.code for one in self.new.sources.values()}
        rewritten = {
            name
            for name, one in old.sources.items()
            if listed.sources[name] != one and one.code and one.code not in codes
        }
        named = {
            name: KnownTool(source)
            for name in self._named
            if "*" not in name and (source := old.catalog.source_of(name) or "") in rewritten
        }
        self.old = replace(listed, tools=named | listed.tools)
        self.unvouched = {name for name, one in listed.tools.items() if one.source in rewritten} - {
            *named,
            *old.specs,
        }

    @cached_property
    def before(self) -> Inventory:
        old, new = self.old, self.new
        known = {*old.catalog.declared, *old.catalog.spellings.resolved}

        def without_known_aliases(spec: dict[str, Json]) -> dict[str, Json]:
            return spec | {"aliases": [one for one in spec.get("aliases", ()) if one not in known]}

        specs = {
            name: without_known_aliases(spec)
            for name, spec in new.specs.items()
            if self._is_really_new(name)
        }
        return replace(
            old,
            sources=new.sources | old.sources,
            specs=specs | old.specs,
            tools=new.tools | old.tools,
        )

    @cached_property
    def after(self) -> Inventory:
        old, new = self.old, self.new
        gone = sorted(name for name in old.catalog.declared if self._is_gone(name))
        aliases = {alias for spec in new.specs.values() for alias in spec.get("aliases", ())}
        kept = [name for name in gone if name not in aliases]
        return replace(
            new,
            sources=old.sources | {name: self._kept(name) for name in new.sources},
            specs={name: old.specs[name] for name in kept if name in old.specs} | new.specs,
            tools={name: old.tools[name] for name in gone if name in old.tools} | new.tools,
            callers=old.callers | new.callers,
            gone_sources=tuple(sorted(old.sources.keys() - new.sources.keys())),
            gone_functions=tuple(gone),
            gone_callers=tuple(sorted(old.callers.keys() - new.callers.keys())),
        )

    @cached_property
    def approved(self) -> Inventory:
        """`after`, without the sources that the approver has seen go for new ones."""
        after = self.after
        renamed = {one for source in self.new.sources for one in self.predecessors(source)}
        renamed &= {*after.gone_sources}
        names = {name for name in after.gone_functions if after.catalog.source_of(name) in renamed}
        return replace(
            after,
            sources={name: one for name, one in after.sources.items() if name not in renamed},
            specs={name: one for name, one in after.specs.items() if name not in names},
            tools={name: one for name, one in after.tools.items() if name not in names},
            gone_sources=tuple(name for name in after.gone_sources if name not in renamed),
            gone_functions=tuple(name for name in after.gone_functions if name not in names),
        )

    def predecessors(self, source: str) -> list[str]:
        return _predecessors(self.old, self.new, source)

    def _kept(self, source: str) -> KnownSource:
        one = self.new.sources[source]
        return replace(one, code="" if one.is_listed else self.old.sources.get(source, one).code)

    def _is_really_new(self, name: str) -> bool:
        """No job could call it, and no rule names it."""
        source = self.new.catalog.source_of(name)
        if source is None or name in self.old.catalog.declared or name in self._named:
            return False
        return source not in self.old.sources or self.old.sources[source].is_listed

    def _is_gone(self, name: str) -> bool:
        source = self.old.catalog.source_of(name)
        if source is None or name in self.new.tools:
            return False
        return source not in self.new.sources or self.new.sources[source].is_listed


def _predecessors(old: Inventory, new: Inventory, source: str) -> list[str]:
    """The sources that this one may be under another name."""
    origin = new.sources[source].origin
    was = None if source in old.gone_sources else old.sources.get(source)
    if was is not None and was.origin == origin and was.is_listed:
        return []
    left = old.sources.keys() - new.sources.keys() - {*old.gone_sources}
    return [
        name
        for name, one in old.sources.items()
        if name != source and (one.origin == origin or (was is None and name in left))
    ]


def _with_listings(new: Inventory, old: Inventory) -> Inventory:
    """A source that was not started this time lists what it did before."""
    filled = {
        name: replace(one, is_listed=True)
        for name, one in new.sources.items()
        if not one.is_listed and name in old.sources and old.sources[name].is_listed
    }
    gone = {*old.gone_functions}
    if returned := filled.keys() & {*old.gone_sources}:
        gone -= {name for name, one in old.tools.items() if one.source in returned}
    tools = {n: one for n, one in old.tools.items() if one.source in filled and n not in gone}
    return replace(new, sources=new.sources | filled, tools=tools | new.tools)


def _with_first_listings(old: Inventory, new: Inventory) -> Inventory:
    """A source that had never been started is taken to have listed what its successor does."""
    tools: dict[str, KnownTool] = {}
    sources = {}
    for source in (name for name, one in new.sources.items() if one.is_listed):
        for was in (source, *_predecessors(old, new, source)):
            if was in old.sources and not old.sources[was].is_listed:
                sources[was] = replace(old.sources[was], is_listed=True)
                tools |= {
                    f"{was}.{new.own_name(name)}": replace(one, source=was)
                    for name, one in new.tools.items()
                    if one.source == source
                    and (was == source or source not in old.sources or was in old.gone_sources)
                }
    return replace(old, sources=old.sources | sources, tools=old.tools | tools)
