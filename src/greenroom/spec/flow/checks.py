"""The mistakes that only a whole flow shows. Each has its path from the top of the file."""

from collections.abc import Iterator

from greenroom import cel
from greenroom.cel.tree import Has, Macro, Name, Node
from greenroom.core.diagnostic import did_you_mean
from greenroom.spec.base import KeyPath, MistakeError
from greenroom.spec.flow.fields import Condition
from greenroom.spec.flow.scopes import Scope, scoped_templates
from greenroom.spec.flow.steps import Flow, ForEachStep, ParallelStep, ReturnStep, Step
from greenroom.spec.flow.walking import blocks_of, walk
from greenroom.spec.templates import Expression
from greenroom.spec.yaml.document import Document


class FlowChecker:
    def __init__(self, flow: Flow, document: Document) -> None:
        self._flow = flow
        self._document = document
        self._steps: dict[KeyPath, Step] = dict(walk(flow.steps))
        self._paths = {step.id: path for path, step in reversed(self._steps.items())}

    def mistakes(self) -> Iterator[tuple[KeyPath, MistakeError]]:
        for path, step in self._steps.items():
            if (first := self._paths[step.id]) != path:
                line = self._document.place(*first, "id").line
                message = f"the id {step.id!r} is already used on line {line}"
                yield path, MistakeError("repeated-name", message, "rename one of them", "id")
            if isinstance(step, ReturnStep) and (fork := self._fork_around(path)):
                message = f"`return` cannot end the flow while other parts of {fork.id!r} run"
                fix = f"give a `value` here, and return after {fork.id!r}"
                yield path, MistakeError("misplaced", message, fix, "return")
        for path, template, scope in scoped_templates(self._flow):
            for expression in template.expressions:
                is_condition = isinstance(template, Condition)
                for error in self._errors(expression, is_condition, path, scope):
                    yield path, expression.mistake(error)

    def _around(self, path: KeyPath) -> Iterator[tuple[KeyPath, Step]]:
        """The steps whose body holds a path, outermost first."""
        for length in range(len(path)):
            if (step := self._steps.get(path[:length])) and path[length] != "on_error":
                yield path[:length], step

    def _fork_around(self, path: KeyPath) -> Step | None:
        for _, step in self._around(path):
            if isinstance(step, ParallelStep):
                return step
            if isinstance(step, ForEachStep) and step.concurrency > 1:
                return step
        return None

    def _errors(
        self, expression: Expression, is_condition: bool, path: KeyPath, scope: Scope
    ) -> Iterator[cel.CelSourceError]:
        for node, step_id in _steps_read(expression.tree):
            if step_id is None:
                yield cel.CelSourceError("`steps` is no value", node.start, "write steps.ID")
            elif not scope.sees(step_id):
                message, fix = self._why_unseen(step_id, path, scope)
                yield cel.CelSourceError(message, node.start, fix)
            elif isinstance(node, Has):
                fix = f"a step that did not run is null: write steps.{step_id} != null"
                yield cel.CelSourceError("this is always true", node.start, fix)
        try:
            found = cel.check(expression.tree, scope.variables)
        except cel.CelSourceError as error:
            yield self._about_variable(error, expression)
        else:
            if is_condition and found not in (cel.BOOL, cel.DYN):
                message = f"a condition needs true or false, not {found}"
                yield cel.CelSourceError(message, 0, "compare it with something")

    def _about_variable(
        self, error: cel.CelSourceError, expression: Expression
    ) -> cel.CelSourceError:
        """The checker's error, with a better fix where the flow knows one."""
        for node in cel.walk(expression.tree):
            if isinstance(node, Name) and error.message == f"unknown variable {node.name!r}":
                if node.name in self._paths:
                    error.fix = f"write steps.{node.name}"
                elif node.name == "error":
                    error.fix = "only the steps under `on_error` have it"
        return error

    def _why_unseen(self, step_id: str, reader: KeyPath, scope: Scope) -> tuple[str, str | None]:
        if step_id not in self._paths:
            seen = [known for known in self._paths if scope.sees(known)]
            fix = did_you_mean(step_id, seen) or did_you_mean(step_id, self._paths)
            listed = f"the last steps before this are {', '.join(seen[-8:])}" if seen else None
            return f"there is no step {step_id!r}", fix or listed
        path = self._paths[step_id]
        if reader[: len(path)] == path:
            return f"the step {step_id!r} has no value until it ends", None
        for around, step in self._around(path):
            parts = [(*around, *below) for below, _ in blocks_of(step)]
            part = next((part for part in parts if reader[: len(part)] == part), None)
            if isinstance(step, ForEachStep) and part is None:
                fix = f"read steps.{step.id}, the list of each item's result"
                return f"{step_id!r} runs once for each item of {step.id!r}", fix
            if part is None:
                continue
            length = len(part) + isinstance(step, ParallelStep)
            if reader[:length] != path[:length]:
                return f"{step_id!r} is in another branch of {step.id!r}", "read it after that step"
        fix = "move that step up; in a loop, carry its value with `next`"
        return f"the step {step_id!r} cannot have run yet", fix


def _steps_read(node: Node) -> Iterator[tuple[Node, str | None]]:
    """Each `steps.ID`, and with None each use of `steps` that names no step."""
    path = cel.path_of(node)
    if path and path[0] == "steps":
        yield node, path[1] if len(path) > 1 else None
    elif isinstance(node, Has) and cel.path_of(node.operand) == ("steps",):
        yield node, node.field
    elif isinstance(node, Macro) and node.variable == "steps":
        yield from _steps_read(node.over)
    else:
        for child in cel.children(node):
            yield from _steps_read(child)
