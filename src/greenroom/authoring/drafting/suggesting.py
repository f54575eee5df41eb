"""What earlier steps give that may answer a question. It is offered, and never filled in."""

from collections.abc import Iterator
from itertools import takewhile

from greenroom.authoring.drafting.draft import Draft, Slot
from greenroom.authoring.drafting.palette import Palette
from greenroom.authoring.drafting.values import fields_of
from greenroom.authoring.drafting.words import stems

_MOST = 3


def from_earlier_steps(slot: Slot, draft: Draft, palette: Palette) -> list[str]:
    """The nearest step's first."""
    if slot.path[0] not in ("with", "for_each", "result"):
        return []
    earlier = takewhile(lambda step: step is not slot.step, draft.steps())
    found = [
        f"steps.{step.get('id')}{field}"
        for step in reversed(list(earlier))
        if (function := palette.function(step.get("tool")))
        for field in _fitting(slot, function.name, palette)
    ]
    return found[:_MOST]


def _fitting(slot: Slot, function: str, palette: Palette) -> Iterator[str]:
    result, wanted = palette.result(function), {*stems(str(slot.path[-1]))}
    if slot.path[0] == "result" or (slot.path[0] == "for_each" and result.kind == "array"):
        yield ""
    for path, shape in fields_of(result):
        own, around = {*stems(path[-1])}, {*stems(path[-2] if path[1:] else function)}
        fits = {
            "with": own == wanted or (own == {"id"} and wanted - own <= around),
            "for_each": shape.kind == "array",
            "result": len(path) == 1,
        }
        if fits[str(slot.path[0])] and all(key.isidentifier() for key in path):
            yield "".join(f".{key}" for key in path)
