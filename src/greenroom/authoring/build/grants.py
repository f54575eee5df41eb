"""Which steps of a flow can begin before any approval has been granted.

It follows only the runs in which none has been so far. A run leaves that set when an approval step
succeeds, so what it never reaches is behind a granted approval.
"""

from collections.abc import Iterable
from typing import NamedTuple, get_args

from greenroom.authoring.build.guards import MOST_VALUES, Ungranted, can_give, values_of
from greenroom.spec.base import KeyPath
from greenroom.spec.flow import steps as kinds
from greenroom.spec.flow.fields import Condition, ErrorKind
from greenroom.spec.flow.scopes import lasting_ids
from greenroom.spec.flow.steps import Step
from greenroom.spec.flow.walking import blocks_of
from greenroom.spec.program import Program
from greenroom.spec.templates import Template

_ANY_ERROR: frozenset[ErrorKind] = frozenset(get_args(ErrorKind))
_DEEPEST = 10  # as child jobs go


class Exposed(NamedTuple):
    flow: str
    path: KeyPath
    step: kinds.ToolStep | kinds.CommandStep | kinds.AgentStep


def exposed_steps(program: Program, flow: str) -> list[Exposed]:
    """The calls, commands and agents, in it or in the flows that it starts."""
    walks: dict[str, _Walk] = {}
    waiting = [flow]
    for name in waiting:  # which grows
        walk = walks.get(name) or _Walk(program, name, walks, 0)
        waiting += [child for child in walk.children if child not in waiting]
    return [one for name in waiting for one in walks[name].exposed]


class _Walk:
    """Each method gives the values with which its part can end. `[]` says that no run goes on."""

    def __init__(self, program: Program, name: str, walks: dict[str, "_Walk"], depth: int) -> None:
        self._program, self._name, self._walks, self._depth = program, name, walks, depth
        self.exposed: list[Exposed] = []
        self.children: dict[str, None] = {}
        self.can_end = True  # until it is known, for a flow that starts itself
        self._values: dict[str, Ungranted] = {}
        self._errors: set[ErrorKind] = set()  # that the nearest handler can see
        self._can_return = False
        walks[name] = self
        last = self._sequence(program.flows[name].steps, ("steps",))
        self.can_end = last != [] or self._can_return

    def _sequence(self, steps: list[Step] | None, path: KeyPath) -> Ungranted:
        values: Ungranted = [None]
        for index, step in enumerate(steps or ()):
            values = self._values[step.id] = self._step(step, (*path, index))
            if values == []:
                self._values |= {name: [] for name in lasting_ids((steps or [])[index + 1 :])}
                break
        return values

    def _can(self, condition: Condition | None, wanted: bool) -> bool:
        if condition is None or condition.whole is None:
            return wanted
        self._errors.add("expression")
        return can_give(condition.whole.tree, wanted, self._values)

    def _step(self, step: Step, path: KeyPath) -> Ungranted:
        holds, fails = self._can(step.condition, True), self._can(step.condition, False)
        inner = [name for name in lasting_ids([step]) if name != step.id]
        self._values |= {name: [] for name in inner}
        outer, self._errors = self._errors, set()
        ends = [self._performed(step, path)] if holds else []
        if fails:
            otherwise = step.otherwise if isinstance(step, kinds.IfStep) else None
            ends.append(self._sequence(otherwise, (*path, "else")))
        handled = self._errors & set(step.error_kinds or _ANY_ERROR)
        handled = set() if step.on_error is None else handled
        self._errors = outer | (self._errors - handled)
        # A step inside it that has not run is null.
        is_straight = isinstance(step, kinds.GroupStep | kinds.ParallelStep)
        may_skip = fails or bool(handled) or not is_straight
        if handled:
            self._may_be_null(lasting_ids([one for _, block in blocks_of(step) for one in block]))
            ends.append(self._sequence(step.on_error, (*path, "on_error")))
        self._may_be_null(inner if may_skip else lasting_ids(step.on_error or []))
        return _joined(ends)

    def _may_be_null(self, names: Iterable[str]) -> None:
        self._values |= {name: _joined([self._values.get(name), [None]]) for name in names}

    def _performed(self, step: Step, path: KeyPath) -> Ungranted:
        match step:
            case kinds.GroupStep():
                last = self._sequence(step.steps, (*path, "steps"))
                if last == [] or "result" not in step.model_fields_set:
                    return last
                return self._computed(step.result) if step.result else [None]
            case kinds.IfStep():
                return self._sequence(step.then, (*path, "then"))
            case kinds.SwitchStep():
                return self._switch(step, path)
            case kinds.ParallelStep():
                ends = []
                for index, branch in enumerate(step.parallel):
                    ends.append(self._step(branch, (*path, "parallel", index)))
                    self._values[branch.id] = ends[-1]
                return [] if [] in ends else None
            case kinds.ForEachStep():  # its list may be empty
                self._errors.add("expression")
                self._sequence(step.steps, (*path, "steps"))
                return None
            case kinds.LoopStep():
                return self._loop(step, path)
        return self._single(step, path)

    def _switch(self, step: kinds.SwitchStep, path: KeyPath) -> Ungranted:
        ends = []
        for index, case in enumerate(step.switch):
            if self._can(case.condition, True):
                ends.append(self._sequence(case.then, (*path, "switch", index, "then")))
            if not self._can(case.condition, False):
                return _joined(ends)
        return _joined([*ends, self._sequence(step.otherwise, (*path, "else"))])

    def _loop(self, step: kinds.LoopStep, path: KeyPath) -> Ungranted:
        """Nothing is known of what it carries, so one round stands for all."""
        self._errors.add("expression")
        can_end = self._can(step.while_, False)
        if self._can(step.while_, True) and self._sequence(step.steps, (*path, "steps")) != []:
            self._errors.add("max_rounds")
            can_end |= step.at_max == "continue"
            can_end |= step.until is not None and self._can(step.until, True)
        return None if can_end else []

    def _single(self, step: Step, path: KeyPath) -> Ungranted:
        self._errors.add("expression")
        match step:
            case kinds.ApprovalStep():
                self._errors.add("denied")
                return []
            case kinds.FailStep():
                self._errors.add("failed")
                return []
            case kinds.ReturnStep():
                self._can_return = True
                return []
            case kinds.ValueStep():
                return self._computed(step.value)
            case kinds.WaitStep():
                return [None]
            case kinds.FlowStep():
                self._errors |= {"failed", "invalid"}
                return None if self._child_can_end(step.flow) else []
            case kinds.ToolStep() | kinds.CommandStep() | kinds.AgentStep():
                self.exposed.append(Exposed(self._name, path, step))
        self._errors |= _ANY_ERROR
        return None

    def _computed(self, template: Template) -> Ungranted:
        self._errors.add("expression")
        return values_of(template, self._values)

    def _child_can_end(self, name: str) -> bool:
        self.children[name] = None
        if name not in self._walks and self._depth < _DEEPEST:
            _Walk(self._program, name, self._walks, self._depth + 1)
        return name not in self._walks or self._walks[name].can_end


def _joined(ends: list[Ungranted]) -> Ungranted:
    """Values are told apart by their text, since Python takes 1 for true."""
    values = {repr(value): value for end in ends for value in end or ()}
    return None if None in ends or len(values) > MOST_VALUES else list(values.values())
