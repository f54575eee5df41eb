"""A call and the job around it, described in a few words: what `policy check` takes, and what
`policy diff` gives as its example."""

from msgspec import Struct

from greenroom.core.message import Json
from greenroom.policy.call import Caller, ToolCall
from greenroom.policy.origins import values_at
from greenroom.policy.rules import ValueOrigin
from greenroom.policy.state import JobState
from greenroom.spec.catalog import Catalog

UNNAMED_TAINT = "(an untrusted function)"


class Situation(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    function: str
    args: dict[str, Json]
    at: str | None = None  # RFC 3339; None is now
    agent: str | None = None
    plugin: str | None = None  # None is the plugin at hand
    user: str | None = None
    role: str | None = None
    teams: tuple[str, ...] = ()
    tainted: bool = False
    level: str | None = None
    after: tuple[str, ...] = ()  # the functions that the job called before, in order
    origins: dict[str, ValueOrigin] = {}  # by argument; the others' values are the model's

    def call(self, catalog: Catalog, plugin: str) -> ToolCall:
        plugin = plugin if self.plugin is None else self.plugin
        caller = Caller(self.agent or "", plugin, self.user or "", self.role or "", self.teams)
        return ToolCall(catalog.function(self.function), self.args, caller)

    def state(self, catalog: Catalog) -> JobState:
        state = JobState()
        for name in self.after:
            state.read(catalog.function(name))
        for argument, origin in self.origins.items():
            state.origins.note(origin, list(values_at(self.args, argument)))
        if (self.tainted or "untrusted" in self.origins.values()) and not state.taint:
            state.taint = (UNNAMED_TAINT,)
        if self.level is not None:
            state.levels += (self.level,)
        return state
