"""The ways in which traces spell a declared function's name."""

from collections.abc import Collection

from greenroom.spec.tools import ToolsFile

# How MCP clients and agent frameworks put a server's name before a tool's.
_PREFIXES = ("", "{}.", "{}__", "{}_", "{}-", "{}/", "mcp__{}__", "mcp_{}_")


class Spellings:
    def __init__(self, declared: Collection[str], tools: ToolsFile) -> None:
        self._fitting: dict[str, set[str]] = {}
        exact: dict[str, set[str]] = {}
        of_sources = set()
        longest_first = sorted(tools.sources, key=len, reverse=True)
        for name in declared:
            source = next((one for one in longest_first if name.startswith(f"{one}.")), None)
            if source is not None:
                of_sources.add(name)
            prefix = source or name.partition(".")[0]
            if own := name[len(prefix) + 1 :]:
                for spelled in _loose(prefix, own):
                    self._fitting.setdefault(spelled, set()).add(name)
                # A model is offered `a.b` as `a__b`.
                for spelled in (name.replace(".", "__"), f"mcp__{prefix}__{own}"):
                    exact.setdefault(spelled, set()).add(name)
        self._fitting.update(exact)

        # A function without a source takes no loose spelling, but still makes one ambiguous.
        self.resolved = {
            spelled: next(iter(names))
            for spelled, names in self._fitting.items()
            if len(names) == 1
            and spelled not in declared
            and (spelled in exact or names <= of_sources)
        }
        for name, spec in tools.functions.items():
            self.resolved.update(dict.fromkeys(spec.aliases, name))

    def could_be(self, name: str) -> list[str]:
        """The other declared functions that a name fits."""
        return sorted(self._fitting.get(name, set()) - {name})


def _loose(source: str, own: str) -> list[str]:
    owns = {own, *(own.replace(".", joint).replace("/", joint) for joint in ("__", "_"))}
    return [prefix.format(source) + one for prefix in _PREFIXES for one in owns]
