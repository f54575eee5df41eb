"""One flow's steps as a chart, from top to bottom."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from greenroom.core.figures import count
from greenroom.reports.explain import wording
from greenroom.reports.explain.facts import FlowFact, FunctionFact, StepFact, every_step
from greenroom.reports.explain.mermaid import Chart, wrapped

_ROOMY = 30  # steps, above which runs of plain ones are drawn as one
_MOST_NODES = 90
_DEEPEST = 8
_LOOKS = {
    **dict.fromkeys(("approval", "question"), "person"),
    **dict.fromkeys(("agent", "flow"), "runnable"),
    **dict.fromkeys(("if", "switch", "parallel", "for_each", "loop"), "choice"),
    **dict.fromkeys(("fail", "return"), "terminal"),
}


class _Way(NamedTuple):
    """An edge that has yet to find its end."""

    start: str
    label: str = ""
    dashed: bool = False


def flow_chart(flow: FlowFact, functions: Mapping[str, FunctionFact]) -> str:
    drawer = _Drawer(flow, functions)
    chart = drawer.chart
    ways = drawer.steps(flow.steps, [_Way(chart.node("terminal", flow.name, "starts"))], 0)
    if ways:
        drawer.join(ways, chart.node("terminal", "ends"))
    return chart.source()


class _Drawer:
    """Each method takes the ways that lead in, and gives those that lead on."""

    def __init__(self, flow: FlowFact, functions: Mapping[str, FunctionFact]) -> None:
        self.chart = Chart("TD")
        self._flow, self._functions = flow.name, functions
        self._is_crowded = sum(1 for _ in every_step(flow.steps)) > _ROOMY

    def join(self, ways: list[_Way], end: str) -> None:
        for way in ways:
            self.chart.edge(way.start, end, way.label, dashed=way.dashed)

    def steps(self, steps: list[StepFact], ways: list[_Way], depth: int) -> list[_Way]:
        done = 0
        for run in self._runs(steps):
            if depth > _DEEPEST or self.chart.size > _MOST_NODES:
                return self._folded(steps[done:], ways)
            ways = self._step(run[0], ways, depth) if len(run) == 1 else self._folded(run, ways)
            done += len(run)
        return ways

    def _runs(self, steps: list[StepFact]) -> Iterator[list[StepFact]]:
        for is_plain, grouped in groupby(steps, lambda s: not (s.blocks or s.kind in _LOOKS)):
            run = list(grouped)
            is_one = is_plain and self._is_crowded and len(run) > 2
            yield from [run] if is_one else ([step] for step in run)

    def _folded(self, steps: list[StepFact], ways: list[_Way]) -> list[_Way]:
        inside = list(every_step(steps))
        called = list(filter(None, map(self._function_of, inside)))
        asking = sum(step.terms is not None for step in inside)
        node = self.chart.node(
            "person" if asking else "changes" if any(one.changes for one in called) else "plain",
            count(len(inside), "step"),
            *wrapped(f"{inside[0].id} to {inside[-1].id}"),
            *wrapped(wording.classes(called)),
            f"{asking} for a person" if asking else "",
        )
        self.join(ways, node)
        return [_Way(node)]

    def _step(self, step: StepFact, ways: list[_Way], depth: int) -> list[_Way]:
        passing = []
        if step.condition:
            guard = self.chart.node("choice", "if", *wrapped(step.condition))
            self.join(ways, guard)
            ways, passing = [_Way(guard, "yes")], [_Way(guard, "no")]
        if step.kind in ("loop", "for_each", "parallel", "group"):
            with self.chart.group():
                node = self._node(step, ways)
                onward = self._inside(step, node, depth + 1)
        else:
            node = self._node(step, ways)
            onward = self._inside(step, node, depth + 1)
        for handler in (block for block in step.blocks if block.role == "on_error"):
            failing = _Way(node, f"on error {handler.condition or ''}", dashed=True)
            if not handler.steps and onward == [_Way(node)]:
                onward = [_Way(node, f"also {failing.label}")]
            else:
                onward += self.steps(handler.steps, [failing], depth + 1)
        return onward + passing

    def _inside(self, step: StepFact, node: str, depth: int) -> list[_Way]:
        blocks = [block for block in step.blocks if block.role != "on_error"]
        match step.kind:
            case "fail" | "return":
                return []
            case "approval":
                return [_Way(node, "approved")]
            case "loop" | "for_each":
                ends = self.steps(blocks[0].steps, [_Way(node)], depth)
                self.join([_Way(way.start, way.label or "again", True) for way in ends], node)
                return [_Way(node, "done")]
            case "parallel":
                branches = blocks[0].steps
                if len(branches) > _DEEPEST:
                    return self._folded(branches, [_Way(node)])
                return [way for one in branches for way in self.steps([one], [_Way(node)], depth)]
            case "if" | "switch":
                otherwise = "no" if step.kind == "if" else "otherwise"
                onward = [] if blocks[-1].role == "else" else [_Way(node, otherwise)]
                if len(blocks) > _MOST_NODES:
                    inside = [one for block in blocks for one in block.steps]
                    return onward + self._folded(inside, [_Way(node, count(len(blocks), "case"))])
                for block in blocks:
                    label = "yes" if block.role == "then" else block.condition or otherwise
                    onward += self.steps(block.steps, [_Way(node, label)], depth)
                return onward
        return self.steps(blocks[0].steps if blocks else [], [_Way(node)], depth)

    def _node(self, step: StepFact, ways: list[_Way]) -> str:
        look = _LOOKS.get(step.kind, "plain")
        said = f"if {step.blocks[0].condition}" if step.kind == "if" else wording.does(step)
        lines = [*wrapped(step.id, 2), *wrapped(said)]
        if function := self._function_of(step):
            look = "changes" if function.changes else "plain"
            notes = (wording.class_of(function), wording.gate(function, self._flow))
            lines += wrapped(" · ".join(filter(None, notes)))
        elif step.terms is not None or step.kind == "fail":
            lines += wrapped(f"“{step.detail}”")
        node = self.chart.node(look, *lines)
        self.join(ways, node)
        return node

    def _function_of(self, step: StepFact) -> FunctionFact | None:
        return self._functions[step.target or ""] if step.kind in ("tool", "command") else None
