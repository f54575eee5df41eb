"""A person's answers, put into a draft's slots."""

import re
from collections.abc import Mapping

import msgspec

from greenroom.authoring.drafting.completing import (
    complete,
    declare_inputs,
    put,
    take_from_clause,
)
from greenroom.authoring.drafting.draft import OPEN, UNPLACED, Draft, Fields, Slot
from greenroom.authoring.drafting.palette import Palette
from greenroom.authoring.drafting.readiness import SKIP, code_of
from greenroom.authoring.drafting.values import fields_of, typed
from greenroom.core.diagnostic import Diagnostic, did_you_mean
from greenroom.core.limits import Limits
from greenroom.core.message import Json
from greenroom.core.redaction import is_secret
from greenroom.policy.drafting.shapes import Shape
from greenroom.spec.base import MistakeError, MistakesError
from greenroom.spec.flow.fields import Condition
from greenroom.spec.json_schema import misfits
from greenroom.spec.templates import Template
from greenroom.spec.yaml.read import read_document

_A_PATH = re.compile(r"(?:input|steps)\.[A-Za-z_][\w.\[\]]*|item\.[\w.\[\]]+|item|input")
_COMPUTED = ("for_each", "next", "result")  # where a bare answer is an expression


def answered(
    draft: Draft, answers: Mapping[str, str], palette: Palette
) -> tuple[Draft, dict[str, Diagnostic]]:
    """The draft with every good answer in it, and why each other was refused, by its slot.

    An answer may also replace a value, or give an argument that was not asked for.
    """
    refused = {}
    for name in sorted(answers, key=_turn):
        changed = draft.copy()
        try:
            _answer(changed, name, answers[name].strip(), palette)
        except MistakesError as errors:
            refused[name] = _refusal(name, errors.mistakes[0])
        except MistakeError as error:
            refused[name] = _refusal(name, error)
        else:
            draft = changed
    return draft, refused


def _turn(slot: str) -> int:
    """A function comes first, as its arguments have no slots until then."""
    return 0 if slot.endswith(".tool") else 1 if f".{UNPLACED}." in slot else 2


def _refusal(slot: str, error: MistakeError) -> Diagnostic:
    return Diagnostic(error.code, f"{slot}: {error}", fix=error.fix)


def _bad(message: str, fix: str | None = None) -> MistakeError:
    return MistakeError("bad-answer", message, fix)


def _answer(draft: Draft, name: str, text: str, palette: Palette) -> None:
    is_literal = not _A_PATH.fullmatch(text.removeprefix("${").removesuffix("}"))
    if name.startswith("credentials.") or (is_literal and is_secret(name.split(".")[-1], text)):
        fix = "keep it in the environment, and bind its variable's name in tools.yaml"
        raise _bad("a flow holds no credential", fix)
    slot = _slot_named(draft, name, palette)
    step = slot.step or {}
    if not text:
        raise _bad("the answer is empty", 'write "" for empty text')
    if slot.path == ("tool",):
        _choose_function(draft, step, text, palette)
    elif slot.path[0] == UNPLACED:
        _place(slot, step, text, palette)
        complete(draft, palette)
    elif text == SKIP:
        _skip(slot, palette)
    else:
        slot.fill(_value(slot, text, palette))
    declare_inputs(draft, palette)


def _slot_named(draft: Draft, name: str, palette: Palette) -> Slot:
    slots = {slot.name: slot for slot in draft.slots()}
    if name == "result":
        draft.flow.setdefault(name, OPEN)
        return Slot(None, (name,), draft.flow)
    if name in slots:
        return slots[name]
    unused = {
        f"steps.{step.get('id')}.with.{'.'.join(path)}": (step, path)
        for step in draft.steps()
        if isinstance(step.get("with", {}), dict)
        for path, _ in fields_of(palette.argument(step.get("tool")))
    }
    if name not in unused:
        asked = [slot.name for slot in slots.values() if slot.is_open]
        listed = f"the open ones are {', '.join(asked[:8])}" if asked else None
        fix = did_you_mean(name, [*asked, *unused]) or listed
        raise MistakeError("no-slot", "the draft has no such slot", fix)
    step, path = unused[name]
    put(step.setdefault("with", {}), path, OPEN)
    complete(draft, palette)
    return next(slot for slot in draft.slots() if slot.name == name)


def _choose_function(draft: Draft, step: Fields, text: str, palette: Palette) -> None:
    if text == SKIP:
        _remove(draft, step)
        return
    known = palette.catalog.listed
    short = [name for name in known if name.partition(".")[2] == text]
    name = short[0] if len(short) == 1 and text not in known else palette.catalog.name_of(text)
    if not palette.may_have(name):
        longer = [one for one in known if text in one]
        fix = f"did you mean {longer[0]!r}?" if len(longer) == 1 else did_you_mean(text, known)
        fix = fix or "`greenroom catalog` lists the functions"
        raise _bad(f"no source has {text[:100]!r}", fix)
    was, step["tool"] = step["tool"], name
    if was not in (OPEN, name) or "with" not in step:
        step.pop(UNPLACED, None)
        take_from_clause(step, palette)
    complete(draft, palette)


def _remove(draft: Draft, step: Fields) -> None:
    """And the step around it, if that is left with nothing to do."""
    block = next(block for block in draft.blocks() if any(one is step for one in block))
    block[:] = [one for one in block if one is not step]
    around = next((one for one in draft.steps() if one.get("steps") is block), None)
    if around and not block:
        _remove(draft, around)


def _place(slot: Slot, step: Fields, text: str, palette: Palette) -> None:
    if len(slot.path) != 2:
        raise _bad("these values are placed one at a time", f"answer {slot.name}.1")
    if text != SKIP:
        shapes = fields_of(palette.argument(step.get("tool")))
        fields = {".".join(path): (path, shape) for path, shape in shapes}
        if fields and text not in fields:
            fix = did_you_mean(text, fields) or f"name one, or answer {SKIP}"
            raise _bad(f"{step.get('tool')} has no argument {text[:100]!r}", fix)
        path, shape = fields.get(text, ((text,), Shape.of({})))
        put(step.setdefault("with", {}), path, _argument(str(slot.value), shape))
    del slot.holder[slot.path[-1]]
    if not slot.holder:
        del step[UNPLACED]


def _skip(slot: Slot, palette: Palette) -> None:
    is_optional = slot.path in (("if",), ("result",)) and "then" not in slot.holder
    if slot.step and slot.path[0] == "with" and len(slot.path) > 1:
        around = palette.argument(slot.step.get("tool"), slot.path[1:-1])
        is_optional = not around.requires(str(slot.path[-1]))
    if not is_optional:
        raise _bad("this cannot be left out", f'give a value, or "{SKIP}" in quotes for that word')
    del slot.holder[slot.path[-1]]


def _value(slot: Slot, text: str, palette: Palette) -> Json:
    code = code_of(slot, palette)
    if code == "missing_condition":
        Condition(text)
        return text
    if code == "missing_bound":
        most = palette.limits.max_rounds or 100_000
        if not re.fullmatch(r"[1-9]\d{0,5}", text) or int(text) > most:
            raise _bad("this is no bound", f"give a whole number from 1 to {most}")
        return int(text)
    is_computed = slot.path[0] in _COMPUTED and "${" not in text
    if _A_PATH.fullmatch(text) or is_computed:
        text = f"${{{text}}}"
    tool = (slot.step or {}).get("tool") if slot.path[0] == "with" else None
    value = _argument(text, palette.argument(tool, slot.path[1:]))
    Template(value)
    return value


def _argument(text: str, shape: Shape) -> Json:
    """Text for an argument that takes text, so that `007` and `no` stay as they are."""
    is_written_out = text.startswith(("[", "{")) and shape.kind != "string"
    if "${" in text and not is_written_out:
        return text
    if is_written_out or re.fullmatch(r'"[^"]*"|true|false|null', text):
        value = text if shape.kind == "string" and text[0] != '"' else _parsed(text)
    elif shape.kind is None and re.fullmatch(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?", text):
        value = msgspec.json.decode(text)
    else:
        try:
            value = typed(text, shape)
        except ValueError:
            value = text
    definitions = {"$defs": shape.root.get("$defs", {})} if isinstance(shape.root, dict) else {}
    wrong = [] if "${" in text else misfits(value, shape.schema | definitions, "the value")
    if wrong:
        raise _bad(wrong[0].removeprefix("the value: "), "give another, or input.NAME")
    return value


def _parsed(text: str) -> Json:
    problems: list[Diagnostic] = []
    document = read_document(text, "answer.yaml", Limits(), problems)
    if problems:
        raise _bad(problems[0].message, problems[0].fix)
    return document.data
