"""How a draft differs from its reference: by what it calls, whatever its steps are named."""

from typing import TypeAlias

from msgspec import Struct

from greenroom.authoring.drafting.draft import Draft, Fields
from greenroom.spec.flow.steps import STEP_KINDS

Operations: TypeAlias = dict[str, list[str]]  # each with the names of its arguments
_ACTING = ("tool", "agent", "flow", "command", "approval", "question")


class Drift(Struct, frozen=True):
    missing_operations: list[str]
    extra_operations: list[str]
    missing_arguments: list[str]  # of the operations that both have
    extra_arguments: list[str]

    @property
    def fails(self) -> bool:
        """A further argument, such as a page's size, is only counted."""
        return bool(self.missing_operations or self.extra_operations or self.missing_arguments)


def operation_of(step: Fields) -> str:
    """A function's name, `agent:NAME`, `flow:NAME` or `command:PROGRAM`; else the step's kind."""
    kind = next((key for key in STEP_KINDS if key in step and key != "steps"), "steps")
    named = step.get(kind)
    if kind == "command" and isinstance(named, list) and named:
        named = named[0]
    if kind == "tool":
        return str(named)
    return f"{kind}:{named}" if kind in ("agent", "flow", "command") else kind


def operations_of(draft: Draft) -> Operations:
    found: dict[str, set[str]] = {}
    for step in draft.steps():
        if any(key in step for key in _ACTING):
            given = step.get("with") if "agent" not in step else None
            names = found.setdefault(operation_of(step), set())
            names.update(given if isinstance(given, dict) else ())
    return {name: sorted(found[name]) for name in sorted(found)}


def drift_between(reference: Operations, drafted: Operations) -> Drift:
    def arguments_only_in(one: Operations, other: Operations) -> list[str]:
        shared = sorted(one.keys() & other.keys())
        return [f"{name}({key})" for name in shared for key in one[name] if key not in other[name]]

    return Drift(
        sorted(reference.keys() - drafted.keys()),
        sorted(drafted.keys() - reference.keys()),
        arguments_only_in(reference, drafted),
        arguments_only_in(drafted, reference),
    )


def by_operation(slot: str | None, draft: Draft | None) -> str | None:
    """`steps.post.with.text` as `chat.post_message/with.text`. A slot that asks for the function
    itself is just `tool`."""
    for step in draft.steps() if draft and slot else ():
        start = f"steps.{step.get('id')}."
        if slot and slot.startswith(start):
            rest = slot.removeprefix(start)
            return rest if rest == "tool" else f"{operation_of(step)}/{rest}"
    return slot
