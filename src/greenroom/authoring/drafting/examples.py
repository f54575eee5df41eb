"""A draft from an example: a plugin's folder that also holds a brief and its reviewed flow."""

from collections.abc import Sequence

from greenroom.authoring.drafting.draft import OPEN, Draft, Slot
from greenroom.core.diagnostic import Diagnostic, Place, did_you_mean
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits

BRIEF = "brief.md"
REFERENCE = "reference/flow.yaml"


def from_example(
    text: str,
    file: str,
    limits: Limits,
    clear_fields: Sequence[str] = (),
    clear_slots: Sequence[str] = (),
) -> Draft:
    """The flow as it is written, so its own mistakes are left for the build to find.

    Each slot of `clear_slots` is opened, and so is each argument, at any depth and of any step,
    that `clear_fields` names. A name that matches nothing is an error.
    """
    draft = Draft.read(text, file, limits)
    if not (clear_fields or clear_slots):
        return draft
    draft = draft.copy()
    slots: dict[str, list[Slot]] = {}
    fields: dict[str, list[Slot]] = {}
    for slot in draft.slots():
        slots.setdefault(slot.name, []).append(slot)
        if slot.path[0] == "with":
            for start in range(1, len(slot.path)):
                fields.setdefault(".".join(map(str, slot.path[start:])), []).append(slot)
    unknown = []
    for what, names, known in (("argument", clear_fields, fields), ("slot", clear_slots, slots)):
        for name in names:
            if name not in known:
                message = f"the flow has no {what} {name!r} to clear"
                fix = did_you_mean(name, known)
                unknown.append(Diagnostic("no-slot", message, Place(file), fix))
            for slot in known.get(name, ()):
                slot.fill(OPEN)
    if unknown:
        raise GreenroomError(*unknown)
    return draft
