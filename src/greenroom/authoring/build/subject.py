"""What the checks look at, and what they give back."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

from greenroom.authoring.build import literals
from greenroom.authoring.build.functions import Functions
from greenroom.authoring.build.inference import Inference
from greenroom.authoring.build.reach import Call, calls_of
from greenroom.authoring.build.report import NOT_MEASURED
from greenroom.core.diagnostic import Diagnostic, Place, warning
from greenroom.spec.base import KeyPath
from greenroom.spec.flow.steps import Step
from greenroom.spec.flow.walking import walk
from greenroom.spec.flow_limits import FlowLimits
from greenroom.spec.plugin import Lines
from greenroom.spec.program import Program


@dataclass
class Subject:
    """A flow, with every flow and agent that it can start."""

    name: str
    program: Program
    functions: Functions
    inference: Inference

    @property
    def limits(self) -> FlowLimits:
        return self.program.plugin.about.limits

    @cached_property
    def reached(self) -> list[str]:
        return self.program.reached_from(self.name)

    @cached_property
    def flows(self) -> list[str]:
        return [name for name in self.reached if name in self.program.flows]

    @cached_property
    def agents(self) -> list[str]:
        return [name for name in self.reached if name in self.program.agents]

    @cached_property
    def calls(self) -> list[Call]:
        return [one for n in self.reached for one in calls_of(n, self.program, self.functions)]

    @cached_property
    def secrets(self) -> dict[str, list[literals.Literal]]:
        """By file: its own, and the plugin's two that all flows share."""
        program, plugin = self.program, self.program.plugin
        every = [*(program.lines[n] for n in self.reached), plugin.tools_lines, plugin.about_lines]
        files = [lines.file for lines in every if lines.file in program.files]
        found = {file: list(literals.in_text(program.files[file])) for file in files}
        for name in self.flows:
            lines = program.lines[name]
            seen = {one.value for one in found[lines.file]}
            more = literals.in_flow(program.flows[name], lines)
            found[lines.file] += [one for one in more if one.value not in seen]
        return found

    def steps(self) -> Iterator[tuple[Lines, KeyPath, Step]]:
        for name in self.flows:
            for path, step in walk(self.program.flows[name].steps):
                yield self.program.lines[name], path, step


# Of one thing that a check looked at: all that it found. With nothing, that thing has passed.
Verdict: TypeAlias = list[Diagnostic]


class Check(NamedTuple):
    title: str
    run: Callable[[Subject], Iterable[Verdict]]
    limit: str | None = None  # the key of `limits` without which it does not run


def not_measured(message: str, place: Place, fix: str | None = None) -> Diagnostic:
    return warning(NOT_MEASURED, message, place, fix)
