"""How a draft differs from its reference: by what it calls, whatever its steps are named."""

import json
from typing import TypeAlias

from msgspec import Struct

from greenroom.authoring.drafting.draft import OPEN, Draft, Fields
from greenroom.core.message import Json
from greenroom.core.redaction import is_secret
from greenroom.spec.flow.steps import STEP_KINDS

Operations: TypeAlias = dict[str, dict[str, list[str]]]  # their arguments, with fixed values
_ACTING = ("tool", "agent", "flow", "command", "approval", "question")


class Drift(Struct, frozen=True):
    missing_operations: list[str]
    extra_operations: list[str]
    missing_arguments: list[str]  # of the operations that both have
    extra_arguments: list[str]
    changed_arguments: list[str]  # the reference has a fixed value, and the draft has not that one

    @property
    def fails(self) -> bool:
        """A further argument, such as a page's size, is only counted."""
        operations = self.missing_operations or self.extra_operations
        return bool(operations or self.missing_arguments or self.changed_arguments)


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
    found: Operations = {}
    for step in draft.steps():
        if any(key in step for key in _ACTING):
            given = step.get("with") if "agent" not in step else None
            arguments = found.setdefault(operation_of(step), {})
            for name, value in given.items() if isinstance(given, dict) else ():
                arguments[name] = sorted({*arguments.get(name, ()), *_fixed(name, value)})
    return dict(sorted(found.items()))


def _fixed(name: str, value: Json) -> list[str]:
    """A word or a number. A sentence or an expression can be put in many ways."""
    if isinstance(value, dict | list) or value == OPEN:
        return []
    text = value if isinstance(value, str) else json.dumps(value)
    return [] if " " in text or "${" in text or is_secret(name, text) else [text]


def drift_between(reference: Operations, drafted: Operations) -> Drift:
    missing, extra, changed = list[str](), list[str](), list[str]()
    for name in sorted(reference.keys() & drafted.keys()):
        was, now = reference[name], drafted[name]
        for key in sorted({*was, *now}):
            if key not in now or key not in was:
                (missing if key in was else extra).append(f"{name}({key})")
            elif not {*was[key]} <= {*now[key]}:
                changed.append(f"{name}({key})")
    lacked, added = reference.keys() - drafted.keys(), drafted.keys() - reference.keys()
    return Drift(sorted(lacked), sorted(added), missing, extra, changed)


def by_operation(slot: str | None, draft: Draft | None) -> str | None:
    """`steps.post.with.text` as `chat.post_message/with.text`. A slot that asks for the function
    itself is just `tool`."""
    for step in draft.steps() if draft and slot else ():
        start = f"steps.{step.get('id')}."
        if slot and slot.startswith(start):
            rest = slot.removeprefix(start)
            return rest if rest == "tool" else f"{operation_of(step)}/{rest}"
    return slot
