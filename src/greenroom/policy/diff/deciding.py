"""The real decision function, run on all of a space at once.

Whenever it asks whether a rule applies, and both answers are possible, it is run for each.
"""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cache, partial
from typing import Any, TypeVar, cast

from greenroom.cel.tree import Name
from greenroom.core.decision import Action, ConditionError
from greenroom.core.function import Function
from greenroom.policy.call import ToolCall
from greenroom.policy.conditions import Condition
from greenroom.policy.decide import Decider, holds
from greenroom.policy.diff.effects import formula_in, on_tool
from greenroom.policy.diff.facts import address_of, origin_of, tainted
from greenroom.policy.diff.formulas import JOB, Outcome, Path, spliced
from greenroom.policy.diff.sets import ALL, NONE, Set, Sets
from greenroom.policy.diff.sides import Catalogs
from greenroom.policy.diff.space import Setting, Space
from greenroom.policy.plan import Compiled, Plan
from greenroom.policy.rules import Earlier, Policy, Rule
from greenroom.policy.state import JobState

Result = TypeVar("Result", bound=Hashable)


class _Questions:
    """Runs a function once for each way in which its questions can be answered."""

    def __init__(self, sets: Sets) -> None:
        self._sets = sets
        self._pending: list[tuple[list[bool], Set]] = [([], ALL)]
        self._answers: list[bool] = []
        self._asked = 0
        self._here = ALL

    def is_in(self, where: Set) -> bool:
        if where in (NONE, ALL):
            return where == ALL
        if self._asked == len(self._answers):
            inside = self._sets.both(self._here, where)
            if inside not in (NONE, self._here):
                self._pending.append(([*self._answers, True], inside))
                self._here = self._sets.without(self._here, where)
            self._answers.append(inside == self._here)
        self._asked += 1
        return self._answers[self._asked - 1]

    def results(self, run: Callable[[], Result]) -> dict[Result, Set]:
        found: dict[Result, Set] = {}
        while self._pending:
            (self._answers, self._here), self._asked = self._pending.pop(), 0
            result = run()
            self._sets.budget.spend(4 + self._asked // 2)
            found[result] = self._sets.either(found.get(result, NONE), self._here)
        return found


@cache
def _applies_on(action: Action, outcome: Outcome) -> bool:
    rule = Rule(id="", match="*", action=action, when="$0")
    return holds(Compiled(rule, lambda _: Condition.of(Name("$0"))), spliced(outcome), [])


class _AnyJob:
    """Stands in for a job's state and its origins."""

    def __init__(self, space: Space, side: int, catalogs: Catalogs) -> None:
        self.space, self.side, self.catalogs = space, side, catalogs
        self.origins = self
        self.questions = _Questions(space.sets)
        self._tainted = tainted(space, side)

    @property
    def taint(self) -> bool:
        return self.questions.is_in(self._tainted)

    def follows(self, steps: tuple[Earlier, ...], policy: Policy) -> bool:
        pasts = self.space.variables[JOB]
        where = self.space.where(pasts, lambda past: past.states[self.side].follows(steps, policy))
        return self.questions.is_in(where)

    def of_argument(self, args: object, path: str) -> set[str]:
        variable = origin_of(self.space, path, self.catalogs)
        for at, pair in enumerate(variable.values):
            if self.questions.is_in(self.space.sets.where(variable.number, 1 << at)):
                return {pair[self.side]} - {None}
        raise AssertionError("a variable has one of its values")

    def has_untrusted_address(self, args: object) -> bool:
        variable = address_of(self.space, self.catalogs)
        return self.questions.is_in(self.space.where(variable, lambda pair: pair[self.side]))


class SpaceDecider(Decider):
    """Each rule costs it one question, however many ways there are for the rule not to apply."""

    def __init__(self, policy: Policy) -> None:
        super().__init__(policy)
        for one in self.rules:
            if one.condition is not None:
                one.condition = replace(one.condition, run=partial(self._holds, one))

    def ranks(
        self,
        call: ToolCall,
        at: int,
        space: Space,
        side: int,
        general: tuple[Path, ...],
        catalogs: Catalogs,
    ) -> dict[int, Set]:
        """Where each decision is made, by its rank."""
        self._job_state = job = _AnyJob(space, side, catalogs)
        self._general = general
        self._holding: dict[tuple[Compiled, Function], Set] = {}
        self._raising: dict[tuple[Compiled, Function], Set] = {}
        state = cast(JobState, job)
        return job.questions.results(lambda: self.decide(call, state, at).decision.rank)

    def variables(self, plan: Plan, call: ToolCall, state: JobState) -> dict[str, Any]:
        self._plan_in_use = plan
        return plan.fixed

    def raises(
        self,
        one: Compiled,
        call: ToolCall,
        state: JobState,
        variables: dict[str, Any],
        errors: list[ConditionError],
    ) -> bool:
        job, key = self._job_state, (one, self._plan_in_use.function)
        if key not in self._raising:
            outer, job.questions = job.questions, _Questions(job.space.sets)
            run = partial(super().raises, one, call, state, variables, errors)
            self._raising[key] = job.questions.results(run).get(True, NONE)
            job.questions = outer
        return job.questions.is_in(self._raising[key])

    def _holds(self, one: Compiled, variables: object) -> bool:
        key = (one, self._plan_in_use.function)
        if (where := self._holding.get(key)) is None:
            where = self._holding[key] = self._where(one.rule, self._plan_in_use)
        return self._job_state.questions.is_in(where)

    def _where(self, rule: Rule, plan: Plan) -> Set:
        formula, is_true = formula_in(rule), on_tool(rule, plan.function).holds
        if formula is None or is_true is not None:
            return ALL if is_true else NONE
        space, where = self._job_state.space, NONE
        setting = Setting(self._job_state.side, plan.fixed, self._general)
        for outcome, part in space.split(formula.top, setting).items():
            if _applies_on(rule.action, outcome):
                where = space.sets.either(where, part)
        return where
