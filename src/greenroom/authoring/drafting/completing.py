"""What follows from a draft without a guess: the slots that it must open, and its inputs."""

import re

from greenroom.authoring.drafting.clauses import masked
from greenroom.authoring.drafting.draft import OPEN, UNPLACED, Draft, Fields
from greenroom.authoring.drafting.palette import Palette
from greenroom.authoring.drafting.values import TEXT_FIELDS, Path, literally, placed
from greenroom.authoring.drafting.words import stems
from greenroom.core.message import Json
from greenroom.policy.drafting.shapes import Shape
from greenroom.spec.doubts import doubt_about

_INPUT = re.compile(r"(?<![\w.])input\.([A-Za-z_]\w*)")
_EXPRESSION = re.compile(r"(?<!\\)\$\{[^}]*\}")
_SPEAKS = frozenset(stems("post send message comment reply notify"))
_GO_AHEAD = "Go ahead? "
_DEEPEST = 4  # a schema may require itself


def put(arguments: Fields, path: Path, value: Json) -> None:
    for key in path[:-1]:
        if not isinstance(arguments.get(key), dict):
            arguments[key] = {}
        arguments = arguments[key]
    arguments[path[-1]] = value


def take_from_clause(step: Fields, palette: Palette) -> None:
    """Gives a step whose function is known the arguments that its description states."""
    tool, shape = step["tool"], palette.argument(step["tool"])
    given, left = placed(str(step.get("description", "")), shape, tool)
    arguments: Fields = {}
    for path, value in given.items():
        put(arguments, path, value)
    # An API may call a message's text optional, as it has other ways to say something.
    texts = [name for name in TEXT_FIELDS if shape.at((name,)).kind == "string"]
    if texts and palette.catalog.changes(tool) and _SPEAKS & {*stems(tool.partition(".")[2])}:
        arguments.setdefault(texts[0], OPEN)
    # "For the pet" speaks of `petId`, though the API may not require it.
    spoken_of = {*stems(masked(str(step.get("description", ""))))} - {*stems(tool)}
    for name in shape.names:
        *thing, last = stems(name) or [""]
        if thing and last == "id" and {*thing} <= spoken_of:
            arguments.setdefault(name, OPEN)
    step["with"] = arguments
    if left:
        step[UNPLACED] = {str(number): value for number, value in enumerate(left, 1)}


def complete(draft: Draft, palette: Palette) -> None:
    """Opens each required argument that is not given, adds the approval that the plugin's limits
    ask for, and declares each input that is read."""
    if palette.limits.writes_need_approval:
        ask_before_changes(draft, palette, {}, is_wanted=False)
    for step in draft.steps():
        if palette.function(step.get("tool")):
            arguments = step.get("with") or {}
            if isinstance(arguments, dict):
                _require(arguments, palette.argument(step["tool"]), _DEEPEST)
            step["with"] = arguments
            if not arguments:
                del step["with"]
    declare_inputs(draft, palette)


def ask_before_changes(draft: Draft, palette: Palette, review: Fields, *, is_wanted: bool) -> None:
    """Puts an approval ahead of the first step that changes something, unless one comes first.
    Where the brief wants one, a step whose function is still open counts as changing."""

    def changes(step: Fields) -> bool:
        tool = step.get("tool")
        if tool == OPEN:
            return is_wanted
        if listed := palette.function(tool):
            function = palette.catalog.function(listed.name)
            return function.changes or doubt_about(function, listed) is not None
        return "command" in step

    steps = draft.flow.get("steps")
    if not isinstance(steps, list):
        return
    for number, top in enumerate(steps):
        for step in Draft({"steps": [top]}).steps():
            if "approval" in step:
                return
            if changes(step):
                later = filter(changes, Draft({"steps": steps[number:]}).steps())
                told = "; ".join(str(one.get("description") or one.get("id")) for one in later)
                text = literally(_GO_AHEAD + told)
                steps.insert(number, {"id": draft.free_id("review"), **review, "approval": text})
                return


def _require(arguments: Fields, shape: Shape, depth: int) -> None:
    for name in shape.names:
        inner = shape.at((name,))
        if name not in arguments and shape.requires(name):
            arguments[name] = {} if depth and any(map(inner.requires, inner.names)) else OPEN
        if isinstance(arguments.get(name), dict) and depth:
            _require(arguments[name], inner, depth - 1)


def declare_inputs(draft: Draft, palette: Palette) -> None:
    """An input has the type of the argument that it is given as."""
    read: dict[str, Fields] = {}
    for slot in draft.slots():
        value = slot.value
        if not isinstance(value, str) or slot.path[0] in ("description", "input", UNPLACED):
            continue
        is_bare = slot.path[-1] in ("if", "while", "until")
        for name in _INPUT.findall(value if is_bare else " ".join(_EXPRESSION.findall(value))):
            schema = read.setdefault(name, {})
            if value == f"${{input.{name}}}" and slot.step:
                shape = palette.argument(slot.step.get("tool"), slot.path[1:])
                kind = {"with": shape.kind, "for_each": "array"}.get(str(slot.path[0]))
                schema |= {"type": kind} if kind else {}
                schema |= {"enum": shape.choices} if kind and shape.choices else {}
    declared = draft.flow.get("input") or {"type": "object", "required": [], "properties": {}}
    known = declared.get("properties") if isinstance(declared, dict) else None
    if not isinstance(known, dict) or not (new := [name for name in read if name not in known]):
        return
    known |= {name: read[name] for name in new}
    for step in draft.steps():
        if str(step.get("approval")).startswith(_GO_AHEAD):  # its text does not say for what
            step.setdefault("details", "${input}")
    if isinstance(required := declared.setdefault("required", []), list):
        required += [name for name in new if name not in required]
    rest = {key: value for key, value in draft.flow.items() if key not in ("description", "input")}
    for key in rest:
        del draft.flow[key]
    draft.flow.update({"input": declared} | rest)
