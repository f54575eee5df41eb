"""All that some rules can tell apart in a call's arguments, its starter and its job."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from greenroom import cel
from greenroom.policy.diff.budget import Budget
from greenroom.policy.diff.formulas import (
    AGENT,
    ARGS,
    JOB,
    OWN_NAME,
    PLUGIN,
    SIZE_OF_ARGS,
    TAINT,
    TARGET,
    Formula,
    Joint,
    Mark,
    Outcome,
    Path,
    Test,
    is_data,
    outcome_of,
    spliced,
)
from greenroom.policy.diff.hints import hints_for
from greenroom.policy.diff.pasts import Past
from greenroom.policy.diff.patterns import GAP
from greenroom.policy.diff.sets import ALL, NONE, Point, Set, Sets
from greenroom.policy.diff.values import assembled, distinct, values_of_path, values_of_term

Split: TypeAlias = dict[Outcome, Set]
_NAMES = (OWN_NAME, TARGET, AGENT, PLUGIN)
_MOST_TRIES = 2_500  # combinations of hints, for one test


class Setting(NamedTuple):
    """What one case settles, as one side sees it."""

    side: int
    fixed: dict[str, Any]  # the variables of the plan
    general: tuple[Path, ...]  # the names among them that stand for many

    def key(self, paths: Iterable[Path]) -> str:
        """Equal where these paths have the same values."""
        seen = [
            self.fixed[path[0]] if path not in _NAMES else self._name(path)
            for path in paths
            if isinstance(path[0], str) and path[0] != "job" and not is_data(path)
        ]
        return repr(seen) if seen else ""

    def _name(self, path: Path) -> object:
        holder = self.fixed["caller"] if path[0] == "caller" else self.fixed["mcp"]["tool"]
        return holder[path[-1]], path in self.general


class Variable(NamedTuple):
    number: int
    values: Sequence[Any]


def is_exact_on_names(test: Test) -> bool:
    """Names are split by the constants that they are held equal to."""
    odd = any(type(one) is str and {"*", GAP} & set(one) for one in test.constants)
    return test.subject in _NAMES and not test.is_ordering and not odd


class Space:
    """For a proof, a test that is not split by its constants may have any outcome. With `trying`,
    it is run on likely values instead: that proves nothing, but finds examples."""

    def __init__(
        self,
        formulas: Sequence[Formula],
        pasts: Sequence[Past],
        budget: Budget,
        *,
        jobs_differ: bool,
        trying: bool,
    ) -> None:
        self.sets = Sets(budget)
        self.trying = trying
        self.variables: dict[Hashable, Variable] = {}
        self.unknown: dict[int, str] = {}  # the text of each term, by its variable
        self._jobs_differ = jobs_differ
        self._tests = [test for formula in formulas for test in formula.tests]
        self._on: dict[Hashable, list[Test]] = {}  # by path, and by a term's key
        for test in self._tests:
            self._on.setdefault(test.subject, []).append(test)
            self._on.setdefault(test.term.key, []).append(test)
        self._splits: dict[Hashable, Split] = {}
        self.variable(JOB, lambda: pasts)

    def variable(self, key: Hashable, values: Callable[[], Sequence[Any]]) -> Variable:
        """Made at its first use, which keeps one rule's variables together in the diagrams."""
        if key not in self.variables:
            made = values()
            self.variables[key] = Variable(self.sets.variable(len(made)), made)
        return self.variables[key]

    def path(self, path: Path) -> Variable:
        return self.variable(path, lambda: self._values(path))

    def where(self, variable: Variable, holds: Callable[[Any], object]) -> Set:
        self.sets.budget.spend(1 + len(variable.values) // 8)
        mask = sum(1 << at for at, value in enumerate(variable.values) if holds(value))
        return self.sets.where(variable.number, mask)

    def chosen(self, point: Point) -> dict[Any, Any]:
        return {
            key: variable.values[point.get(variable.number, 0)]
            for key, variable in self.variables.items()
            if variable.number in point or len(variable.values) == 1
        }

    def split(self, part: Test | Joint, setting: Setting) -> Split:
        """Where a condition, or a part of one, has each outcome."""
        if isinstance(part, Joint):
            return self._joined(part, setting)
        key = (part, self._view(part, setting))
        if key not in self._splits:
            self._splits[key] = self._tested(part, setting)
        return self._splits[key]

    def _view(self, test: Test, setting: Setting) -> Hashable:
        sees_job = self._jobs_differ and any(path[:1] == JOB for path in test.reads)
        return setting.key(test.reads), sees_job and setting.side

    def _joined(self, joint: Joint, setting: Setting) -> Split:
        found: Split = {}
        for parts in product(*(self.split(part, setting).items() for part in joint.parts)):
            within = ALL
            for _, where in parts:
                within = self.sets.both(within, where)
            if within:
                outcome = outcome_of(joint.run, spliced(*(value for value, _ in parts)))
                found[outcome] = self.sets.either(found.get(outcome, NONE), within)
        return found

    def _tested(self, test: Test, setting: Setting) -> Split:
        def run(chosen: dict[Path, Any]) -> Outcome:
            return outcome_of(test.run, _variables(chosen, setting))

        if test.term.key == SIZE_OF_ARGS:
            return self._of_term(test, self.variable(SIZE_OF_ARGS, self._sizes))
        if test.subject and is_data(test.subject):
            return self._over(_down_to(test.subject), {}, run)
        free = [
            path
            for path in test.reads
            if path[0] != "tool" and (path not in _NAMES or path in setting.general)
        ]
        if not free or is_exact_on_names(test):
            return {run({}): ALL}
        is_named_taint = test.subject is not None and test.subject[:-1] == TAINT
        if is_named_taint or all(path[:1] == JOB and path[:2] not in (JOB, TAINT) for path in free):
            return self._over([JOB], {}, run)
        if self.trying:
            steps = [step for path in free for step in _down_to(path)]
            return self._over(list(dict.fromkeys(steps)), {}, run, _MOST_TRIES)
        return self._unknown(test, setting, free, run)

    def _unknown(
        self,
        test: Test,
        setting: Setting,
        free: list[Path],
        run: Callable[[dict[Path, Any]], Outcome],
    ) -> Split:
        """A term over one argument is known after all where that is missing, or a constant."""
        found: Split = {Mark.UNKNOWN: ALL}
        if len(free) == 1 and is_data(path := free[0]) and path != ARGS:
            texts = {c for one in self._on.get(path, ()) for c in one.constants if type(c) is str}

            def known(chosen: dict[Path, Any]) -> Outcome:
                value = chosen.get(path, Mark.MISSING)
                is_one = value is Mark.MISSING or value is None or type(value) is bool
                return run(chosen) if is_one or value in texts else Mark.UNKNOWN

            found = self._over(_down_to(path), {}, known)
        term = test.term
        key = (term.key, self._view(test, setting))
        variable = self.variable(key, lambda: values_of_term(term, self._on[term.key]))
        self.unknown[variable.number] = cel.unparse(term.node)
        rest = found.pop(Mark.UNKNOWN, NONE)
        for outcome, where in self._of_term(test, variable).items():
            found[outcome] = self.sets.either(found.get(outcome, NONE), self.sets.both(rest, where))
        return found

    def _of_term(self, test: Test, variable: Variable) -> Split:
        self.sets.budget.spend(len(variable.values))
        masks: dict[Outcome, int] = {}
        for at, value in enumerate(variable.values):
            outcome = outcome_of(test.term.test, spliced(value))
            masks[outcome] = masks.get(outcome, 0) | 1 << at
        return {outcome: self.sets.where(variable.number, mask) for outcome, mask in masks.items()}

    def _over(
        self,
        paths: list[Path],
        chosen: dict[Path, Any],
        run: Callable[[dict[Path, Any]], Outcome],
        most: int | None = None,
    ) -> Split:
        """Runs it on each value of each path, as far down as there is something to hold them."""
        if not paths:
            return {run(chosen): ALL}
        path, *below = paths
        beside = [other for other in below if other[: len(path)] != path]
        variable = self.path(path)
        values = variable.values
        if most is not None:
            values = values[: max(2, int(most ** (1 / len(paths))))]
            most //= len(values)
        self.sets.budget.spend(len(values))
        masks: dict[tuple[Outcome, Set], int] = {}
        for at, value in enumerate(values):
            rest = below if value is Mark.MAP or value is Mark.LIST else beside
            for end in self._over(rest, chosen | {path: value}, run, most).items():
                masks[end] = masks.get(end, 0) | 1 << at
        found: Split = {}
        for (outcome, further), mask in masks.items():
            where = self.sets.both(self.sets.where(variable.number, mask), further)
            found[outcome] = self.sets.either(found.get(outcome, NONE), where)
        return found

    def _values(self, path: Path) -> list[Any]:
        reading = [test for test in self._tests if path in test.reads] if self.trying else []
        beyond = [t for t in reading if not (t.subject and is_data(t.subject))]
        hints = hints_for(reading) if beyond else []
        return values_of_path(path, self._on.get(path, ()), self._holders.get(path, ()), hints)

    @cached_property
    def _holders(self) -> dict[Path, list[Mark]]:
        """What each path with others below it is most likely meant to be."""
        found: dict[Path, list[Mark]] = {}
        for test in self._tests:
            for path in (*test.reads, *filter(None, [test.subject])):
                found |= {path[:length]: [Mark.MAP] for length in range(2, len(path))}
        for test in self._tests:
            if test.subject and getattr(test.node, "operator", None) == "in" and not test.constants:
                found[test.subject[:-1]] = [Mark.LIST, Mark.MAP]
        return found

    def _sizes(self) -> list[int]:
        """Each count that the arguments named here can reach, and those around the constants."""
        tests = self._on[SIZE_OF_ARGS]
        paths = [p for test in self._tests for p in (*test.reads, test.subject or ())]
        named = {path[1] for path in paths if path[:1] == ARGS and path[1:]}
        around = [size for size in values_of_term(tests[0].term, tests) if size is not Mark.ERROR]
        return sorted(distinct([*range(len(named) + 4), *around]))


def _down_to(path: Path) -> list[Path]:
    """The variables on the way to a path."""
    if path[:1] == JOB:
        return [JOB]
    return [path[:length] for length in range(2, len(path) + 1)] if is_data(path) else []


def _variables(chosen: dict[Path, Any], setting: Setting) -> dict[str, Any]:
    args, person = assembled(chosen)
    fixed = setting.fixed
    return {
        "args": args,
        "tool": fixed["tool"],
        "caller": fixed["caller"] | person if person else fixed["caller"],
        "mcp": {"tool": {**fixed["mcp"]["tool"], "arguments": args}},
        "job": chosen[JOB].jobs[setting.side] if JOB in chosen else None,
    }
