"""What a model did at one moment, and how that differs from what was recorded."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple, TypeAlias

from msgspec.structs import replace

from greenroom.core.job import Step, StepKind
from greenroom.core.message import Call, Json, Message
from greenroom.core.turns import TurnCall
from greenroom.evals.checks.values import differences, some_of
from greenroom.evals.stable import Stability
from greenroom.evals.traffic.moments import Moment
from greenroom.spec.catalog import Catalog
from greenroom.traces.calls import PSEUDO_TOOLS

Kind: TypeAlias = Literal["change", "read"]


class Deed(NamedTuple):
    call: Call  # under its catalog name
    stable: Json  # its arguments without free text, timestamps and generated ids
    changes: bool

    def is_like(self, other: "Deed") -> bool:
        return self.call.name == other.call.name and not self.unlike(other)

    def unlike(self, other: "Deed") -> list[str]:
        return list(differences(self.stable, other.stable, exact=True))


Action: TypeAlias = Sequence[Deed]  # with none, it answers; answers' words are not compared


class Difference(NamedTuple):
    kind: Kind
    summary: str  # names functions only
    arguments: list[str]  # quotes values, so it is content
    dropped: Action  # the changing calls that are no longer made so
    added: Action


class Judge:
    """Reads the replies at one moment."""

    def __init__(self, moment: Moment, catalog: Catalog) -> None:
        self._catalog = catalog
        tools = (replace(tool, name=catalog.name_of(tool.name)) for tool in moment.tools)
        self._stability = Stability(tools)
        for message in moment.history:
            if message.role == "user":
                self._stability.user_said(message.text)
            else:
                self._stability.said(message.text, *(call.arguments for call in message.calls))
        self.recorded = self.action(moment.reply)

    def action(self, reply: Message) -> Action:
        return [self._deed(call) for call in reply.calls if call.name not in PSEUDO_TOOLS]

    def _deed(self, call: Call) -> Deed:
        name = self._catalog.name_of(call.name)
        made = TurnCall(Step(StepKind.TOOL, name), call.arguments or {}, None, None)
        is_object = isinstance(made.arguments, dict)
        stable = _without_nulls(self._stability.arguments_of(made)) if is_object else call.arguments
        return Deed(Call(name, call.arguments), stable, self._catalog.changes(name))

    def difference(self, taken: Action, later: Iterable[Moment]) -> Difference:
        """`later` are the job's moments after this one."""
        gone, new = _left_over(self.recorded, taken), _left_over(taken, self.recorded)
        dropped, added = ([deed for deed in deeds if deed.changes] for deeds in (gone, new))
        if not taken:  # an answer ends the turn, and with it the changes that were still to come
            rest = takewhile(bool, (self.action(moment.reply) for moment in later))
            dropped += [deed for action in rest for deed in action if deed.changes]
        twins = [(was, now) for was in gone for now in new if was.call.name == now.call.name]
        arguments = [f"{now.call.name}: {some_of(was.unlike(now))}" for was, now in twins[:5]]
        kind: Kind = "change" if dropped or added else "read"
        return Difference(kind, _summary(gone, new, taken, dropped), arguments, dropped, added)


def is_same(one: Action, other: Action) -> bool:
    """Parallel calls may come in any order."""
    return len(one) == len(other) and not _left_over(one, other)


def _left_over(deeds: Action, others: Action) -> list[Deed]:
    free, left = list(others), []
    for deed in deeds:
        if twin := next(filter(deed.is_like, free), None):
            free.remove(twin)
        else:
            left.append(deed)
    return left


def _summary(gone: Action, new: Action, taken: Action, dropped: Action) -> str:
    if not taken:
        named = {deed.call.name for deed in gone}
        lost = [deed for deed in dropped if deed.call.name not in named]
        ending = f", and so never calls {_names(lost)}" if lost else ""
        return f"answers where it called {_names(gone)}{ending}"
    if not gone:
        was_an_answer = len(taken) == len(new)
        return f"calls {_names(new)} {'where it answered' if was_an_answer else 'as well'}"
    if not new:
        is_fewer = any(one.call.name == deed.call.name for one in taken for deed in gone)
        return f"leaves out {'calls of ' * is_fewer}{_names(gone)}"
    if _names(gone) == _names(new):
        return f"calls {_names(new)} with other arguments"
    return f"calls {_names(new)} where it called {_names(gone)}"


def _names(deeds: Action) -> str:
    return some_of(sorted({f"`{deed.call.name}`" for deed in deeds}))


def _without_nulls(value: Json) -> Json:
    """One model leaves an optional argument out, and another sends null."""
    if isinstance(value, dict):
        return {key: _without_nulls(part) for key, part in value.items() if part is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value
