"""A model's text as a draft, or as its reason for giving none."""

import json
import re

from greenroom.authoring.drafting.clauses import prose_of, tidied
from greenroom.authoring.drafting.completing import complete
from greenroom.authoring.drafting.draft import OPEN, UNPLACED, Draft, Fields, Slot
from greenroom.authoring.drafting.palette import Palette
from greenroom.core.codec import whole_characters
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.message import Json
from greenroom.core.names import words_of
from greenroom.spec.flow.steps import STEP_KINDS

LONGEST_REPLY = 40_000  # characters
_DEEPEST = 40
_OPENING = re.compile(r'\{\s*"')
_KEPT = ("input", "output", "steps", "result")  # an owner or approval settings are a person's


class MalformedError(Exception):
    """What is wrong with it, for the model to read."""


class RefusedError(Exception):
    """The model's own reason."""


_REFUSES = re.compile(r"\s*(?:(?:I'm |I am )?sorry\b|I (?:cannot|can't|won't|will not|am unable))")


def read_reply(text: str, brief: str, palette: Palette) -> tuple[Draft, list[str]]:
    """The draft, and the mistakes that it was mended of. What the model made up is opened."""
    given = _object(text)
    if why := given.get("cannot"):
        raise RefusedError(" ".join(str(why).split()))
    if given.keys() == {"flow"} and isinstance(given["flow"], dict):
        given = given["flow"]
    steps = given.get("steps")
    if not (isinstance(steps, list) and steps and all(isinstance(one, dict) for one in steps)):
        raise MalformedError('"steps" must be a list of one or more objects')
    kept = {key: given[key] for key in _KEPT if given.get(key) is not None}
    draft = Draft({"description": " ".join(prose_of(brief).split())} | kept)
    mistakes = [one for step in draft.steps() for one in _mend(step, draft, palette)]
    for slot in list(draft.slots()):
        if _is_made_up(slot, tidied(brief).casefold(), palette):
            slot.fill(OPEN)
    complete(draft, palette)
    return draft, mistakes


def _object(text: str) -> Fields:
    """A code fence, words or thoughts around the first JSON object do no harm."""
    text = text.rpartition("</think>")[2]
    if len(text) > LONGEST_REPLY:
        raise MalformedError(f"the answer is over {LONGEST_REPLY:,} characters long")
    if not (opening := _OPENING.search(text)):
        if _REFUSES.match(tidied(text)):
            raise RefusedError(" ".join(text.split()))
        raise MalformedError("the answer holds no JSON object")
    decoder = json.JSONDecoder(strict=False, parse_constant=_no_number)
    try:
        found = decoder.raw_decode(text, opening.start())[0]
    except (ValueError, RecursionError) as error:
        raise MalformedError(f"the answer is not valid JSON: {error}") from None
    if _is_deeper(found, _DEEPEST):
        raise MalformedError(f"the answer is nested more than {_DEEPEST} deep")
    whole: Fields = whole_characters(found)
    return whole


def _no_number(word: str) -> Json:
    raise ValueError(f"{word} is no number")


def _is_deeper(value: Json, depth: int) -> bool:
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return depth < 0 or any(_is_deeper(part, depth - 1) for part in parts)


def _mend(step: Fields, draft: Draft, palette: Palette) -> list[str]:
    step.pop(UNPLACED, None)
    if not isinstance(step.get("id"), str) or step["id"] == OPEN:
        kind = next((key for key in step if key in STEP_KINDS), "step")
        named = {"id": draft.free_id(str(step.get("tool", kind)).rpartition(".")[2])}
        step.pop("id", None)
        step.update(named | {key: step.pop(key) for key in list(step)})
    tool = step.get("tool", OPEN)
    if tool == OPEN or (isinstance(tool, str) and palette.may_have(tool)):
        return []
    step["tool"] = OPEN
    step.setdefault("description", " ".join(words_of(str(tool))) or step["id"])
    near = did_you_mean(str(tool), palette.catalog.listed)
    return [f"there is no function {str(tool)[:100]!r}" + (f"; {near}" if near else "")]


def _is_made_up(slot: Slot, brief: str, palette: Palette) -> bool:
    """An id, an address or an amount that the brief does not hold. Sentences may be the model's."""
    if slot.step is None or slot.path[0] != "with" or len(slot.path) < 2:
        return False
    value, tool = slot.value, slot.step.get("tool")
    if not palette.function(tool) or isinstance(value, bool | dict | list | None):
        return False
    shape = palette.argument(tool, slot.path[1:])
    if not shape.schema or value in shape.choices or value == shape.schema.get("default"):
        return False
    if isinstance(value, str) and not re.fullmatch(r"-?\d{1,15}(?:\.\d+)?", value):
        is_prose = " " in value.strip() or "${" in value
        return not is_prose and value.casefold().lstrip("#@") not in brief
    around = palette.argument(tool, slot.path[1:-1])
    numbers = re.findall(r"\d{1,15}(?:\.\d+)?", re.sub(r"(?<=\d),(?=\d{3})", "", brief))
    amount = abs(float(value) if isinstance(value, str) else value)
    is_required = around.requires(str(slot.path[-1]))  # a page's size is the model's to choose
    return is_required and amount not in map(float, numbers)
