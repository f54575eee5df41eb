"""The four files of an explanation."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import msgspec
from markupsafe import Markup

from greenroom.reports.catalog_wording import CLASS_FROM
from greenroom.reports.explain import wording
from greenroom.reports.explain.facts import Block, Facts, FunctionFact, StepFact
from greenroom.reports.explain.flow_chart import flow_chart
from greenroom.reports.explain.overview_chart import overview_chart
from greenroom.reports.explain.svg import drawn
from greenroom.reports.templating import standalone

DRAWING, SOURCE, SUMMARY, FACTS = "drawing.svg", "drawing.mmd", "summary.html", "facts.json"
_MOST_SINGLE_ROWS = 60


class _Row(NamedTuple):
    """Of a flow's table: a step, or the start of a branch."""

    depth: int
    step: StepFact | None
    block: Block | None


def files_of(facts: Facts) -> dict[str, str]:
    functions = {one.name: one for one in facts.functions}
    charts = {flow.name: flow_chart(flow, functions) for flow in facts.flows}
    drawings = {name: drawn(chart, f"The flow {name}") for name, chart in charts.items()}
    flow, title = facts.subject.flow, wording.title(facts.subject)
    source = charts[flow] if flow else overview_chart(facts)
    summary = standalone(
        "explain/summary.html",
        facts=facts,
        wording=wording,
        class_from=CLASS_FROM,
        functions=functions,
        rules={rule.id: rule for rule in facts.policy.rules} if facts.policy else {},
        overview=None if flow else Markup(drawn(source, title)),
        drawings={name: Markup(svg) for name, svg in drawings.items()},
        step_rows={one.name: list(_rows(one.steps, 0)) for one in facts.flows},
        function_rows=_alike(facts.functions),
    )
    as_json = msgspec.json.format(msgspec.json.encode(facts)).decode()
    # Alone, the drawing and its source must say what they are of, and what they lack.
    caption = f"From {wording.version(facts.subject)}."
    caption += "".join(f" Left out: the {one.section} ({one.needs})." for one in facts.left_out)
    drawing, source = drawn(source, title, caption), f"{source}  %% {caption}\n"
    return {DRAWING: drawing, SOURCE: source, SUMMARY: summary, FACTS: f"{as_json}\n"}


def _rows(steps: list[StepFact], depth: int) -> Iterator[_Row]:
    for step in steps:
        yield _Row(depth, step, None)
        for block in step.blocks:
            is_named = block.role != "body"
            yield from [_Row(depth + 1, None, block)] * is_named
            yield from _rows(block.steps, depth + 1 + is_named)


def _alike(functions: list[FunctionFact]) -> list[list[FunctionFact]]:
    """Among many functions, those that differ only in name share a row."""
    rows: dict[Hashable, list[FunctionFact]] = {}
    for one in functions:
        labels = (one.source, one.function_class, one.class_from, one.outbound, one.untrusted)
        same = (*labels, one.level, tuple(one.callers), tuple(one.rulings or ()))
        rows.setdefault(same if len(functions) > _MOST_SINGLE_ROWS else one.name, []).append(one)
    return list(rows.values())
