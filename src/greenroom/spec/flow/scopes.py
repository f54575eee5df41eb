"""What each expression of a flow can see: its variables, and the steps that may have run."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

from greenroom import cel
from greenroom.spec.base import KeyPath
from greenroom.spec.flow.steps import Flow, ForEachStep, LoopStep, ParallelStep, Step
from greenroom.spec.flow.walking import blocks_of, templates_of
from greenroom.spec.templates import Template

_ERROR = cel.record(kind=cel.STRING, message=cel.STRING, step=cel.STRING, value=cel.DYN)


@dataclass(frozen=True)
class Scope:
    variables: Mapping[str, cel.Type]
    # The steps that are in sight: the newest ids, then those before them.
    ids: frozenset[str] = frozenset()
    outer: "Scope | None" = None

    def sees(self, step_id: str) -> bool:
        scope: Scope | None = self
        while scope is not None and step_id not in scope.ids:
            scope = scope.outer
        return scope is not None

    def after(self, *blocks: list[Step]) -> Self:
        ids = frozenset(step_id for block in blocks for step_id in lasting_ids(block))
        return replace(self, ids=ids, outer=self) if ids else self

    def having(self, variables: Mapping[str, cel.Type]) -> Self:
        return replace(self, variables={**self.variables, **variables})


def lasting_ids(steps: list[Step]) -> Iterator[str]:
    """The steps whose values can be read after these. Those of a for-each's body cannot."""
    for step in steps:
        yield step.id
        for block in (*_lasting_blocks(step), step.on_error or []):
            yield from lasting_ids(block)


def _lasting_blocks(step: Step) -> list[list[Step]]:
    return [] if isinstance(step, ForEachStep) else [block for _, block in blocks_of(step)]


def scoped_templates(flow: Flow) -> Iterator[tuple[KeyPath, Template, Scope]]:
    """Every value and condition of the flow, with its path in the file."""
    scope = Scope({"input": cel.DYN, "steps": cel.map_of(cel.DYN)})
    yield from _in_sequence(flow.steps, ("steps",), scope)
    if flow.result is not None:
        yield ("result",), flow.result, scope.after(flow.steps)


def _in_sequence(
    steps: list[Step], path: KeyPath, scope: Scope
) -> Iterator[tuple[KeyPath, Template, Scope]]:
    for index, step in enumerate(steps):
        yield from _in_step(step, (*path, index), scope)
        scope = scope.after([step])


def _in_step(step: Step, path: KeyPath, scope: Scope) -> Iterator[tuple[KeyPath, Template, Scope]]:
    inside = scope
    if isinstance(step, ForEachStep):
        inside = scope.having({step.item: cel.DYN, step.index: cel.INT})
    elif isinstance(step, LoopStep):
        inside = scope.having({**dict.fromkeys(step.loop, cel.DYN), step.index: cel.INT})
    at_end = inside.after(*(block for _, block in blocks_of(step)))
    by_key = {"while": inside, "result": at_end, "next": at_end, "until": at_end}
    for below, template in templates_of(step):
        yield (*path, *below), template, by_key.get(str(below[0]), scope)

    for below, block in blocks_of(step):
        if isinstance(step, ParallelStep):
            for index, branch in enumerate(block):
                yield from _in_step(branch, (*path, *below, index), inside)
        else:
            yield from _in_sequence(block, (*path, *below), inside)
    if step.on_error:
        handling = scope.after(*_lasting_blocks(step)).having({"error": _ERROR})
        yield from _in_sequence(step.on_error, (*path, "on_error"), handling)
