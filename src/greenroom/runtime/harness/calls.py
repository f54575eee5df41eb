"""The calls that a harness's model asks for. Each becomes one step: the gate's if the call passes
it, and otherwise an ungated one, with the result that the model is sent."""

from collections.abc import Collection
from dataclasses import dataclass, fields

from msgspec.structs import replace

from greenroom.core.function import NO_SUCH_FUNCTION
from greenroom.core.job import StepKind
from greenroom.core.message import Call, Json, Message
from greenroom.runtime.doing import Outcome
from greenroom.runtime.harness.writing import Writer
from greenroom.runtime.journal import Entry, State
from greenroom.runtime.place import Place
from greenroom.traces.calls import PSEUDO_TOOLS, OpenCalls

_LONGEST_NAME = 100


class SessionPlace(Place):
    """Its steps are inside the harness's, and a call keeps the place that the model gave it."""

    def __init__(self, place: Place, session: str) -> None:
        super().__init__(*(getattr(place, one.name) for one in fields(Place)))
        self._session = session
        self.reserved: dict[str, int] = {}

    def new_entry(
        self, key: str, kind: StepKind, name: str, state: State, inside: str | None = None
    ) -> Entry:
        entry = super().new_entry(key, kind, name, state, inside or self._session)
        entry.place = self.reserved.pop(key, entry.place)
        return entry


@dataclass(eq=False)
class _Asked:
    turn: int
    call: Call
    entry: Entry


class ModelsCalls:
    def __init__(self, place: SessionPlace, writer: Writer) -> None:
        self._place, self._execution, self._writer = place, place.execution, writer
        self._catalog = place.execution.world.catalog
        self._open: OpenCalls[_Asked] = OpenCalls()
        self._unsettled: dict[str, _Asked] = {}  # by key: neither gated nor answered so far
        self._turns: dict[str | None, int] = {}  # by a call's id
        self._early: list[tuple[str, Json]] = []  # gated while a reply was still streaming

    def asked_for(self, turn: int, reply: Message, known: Collection[str]) -> None:
        """`known` are the names that are no model's own text."""
        opened = []
        for number, call in enumerate(reply.calls):
            self._turns[call.id] = turn
            name = self._catalog.name_of(call.name)
            if (name, call.arguments) in self._early:
                self._early.remove((name, call.arguments))
            elif call.name not in PSEUDO_TOOLS:
                is_known = call.name in known or name in self._catalog.declared
                shown = name[:_LONGEST_NAME] if is_known else NO_SUCH_FUNCTION
                key = self._place.key_of(f"turn{turn}.{number}")
                entry = self._place.new_entry(key, StepKind.TOOL, shown, "intent")
                entry.step = replace(entry.step, ungated=True)
                entry.input, entry.call_id = call.arguments, call.id
                self._unsettled[key] = _Asked(turn, call, entry)
                opened.append((call, self._unsettled[key]))
        self._open.add(opened)

    def turn_of(self, result: Message) -> int | None:
        return self._turns.get(result.call_id)

    def answered(self, result: Message) -> None:
        asked = self._open.answer(result)
        if asked is None or self._unsettled.pop(asked.entry.key, None) is None:
            return
        failed = Outcome(None, result.text or "the call failed", "failed")
        outcome = failed if result.failed else Outcome(result.text)
        self._execution.state.read(self._catalog.function(asked.entry.step.name), result.text)
        self._writer.add(self._execution.ended(asked.entry, outcome))

    def claim(self, function: str, args: Json, *, is_replying: bool) -> Entry | None:
        """The model's call that has now come to the gate, if the model asked for this one."""
        name = self._catalog.name_of(function)
        same = [one for one in self._unsettled.values() if _may_mean(one, name)]
        # A decorated function adds its defaults, and a framework may convert a value.
        found = min(same, key=lambda one: _distance(one.call.arguments, args), default=None)
        if found is None:
            self._early += [(name, args)] if is_replying else []
            return None
        for key, earlier in self._unsettled.items():
            if key == found.entry.key:
                break
            if earlier.turn == found.turn:  # parallel calls count the ones before them
                self._execution.state.recall(self._catalog.function(earlier.entry.step.name), None)
        del self._unsettled[found.entry.key]
        self._place.reserved[found.entry.key] = found.entry.place
        return found.entry

    def no_reply_is_under_way(self) -> None:
        self._early.clear()

    def close(self) -> None:
        """No result was seen, yet the harness may have run them."""
        for asked in self._unsettled.values():
            self._execution.state.read(self._catalog.function(asked.entry.step.name))
            self._writer.add(asked.entry)
        self._unsettled.clear()


def _may_mean(asked: _Asked, function: str) -> bool:
    """A model may know `orders.lookup` as `lookup`, or as `orders_lookup`."""
    own = function.rpartition(".")[2]
    spelled = asked.call.name
    ends_so = spelled.endswith(f"__{own}") and "." not in asked.entry.step.name
    return (
        asked.entry.step.name == function or spelled in (own, function.replace(".", "_")) or ends_so
    )


def _distance(asked: Json, given: Json) -> tuple[int, int]:
    if not isinstance(asked, dict) or not isinstance(given, dict):
        return (asked != given, 0)
    return sum(given.get(key) != value for key, value in asked.items()), len(given) - len(asked)
