"""What a model is sent. With a short brief it leaves half of a 4,096-token context for answers."""

import json
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from greenroom.authoring.drafting.clauses import clauses_of, prose_of
from greenroom.authoring.drafting.draft import OPEN
from greenroom.authoring.drafting.palette import Palette
from greenroom.authoring.drafting.words import stems
from greenroom.core.message import Message
from greenroom.policy.drafting.shapes import Shape

MOST_FUNCTIONS = 8
_CATALOG_CHARACTERS = 2600
_LINE_CHARACTERS = 520
_MOST_FIELDS, _MOST_CHOICES, _DEEPEST = 8, 6, 2
_ECHOED_CHARACTERS = 1600
_MOST_MISTAKES, _MISTAKE_CHARACTERS = 4, 200

_INSTRUCTIONS = """\
Turn the brief into a flow. Answer with one JSON object and nothing else: {"steps": [...]}.
Each step has an "id" (letters, digits, _) and is one of:
{"tool": FUNCTION, "with": {ARGUMENTS}}
{"approval": QUESTION}, which waits for a person's yes
{"agent": NAME, "with": INPUT}, or {"flow": NAME, "with": INPUT}
{"value": VALUE}, or {"command": [PROGRAM, ARGUMENT]}
{"for_each": "${LIST}", "steps": [...]}, where ${item} is the item
{"loop": {NAME: FIRST}, "max_rounds": N, "steps": [...], "next": {NAME: "${NEW}"}, "until": TEST}
Any step may have "if": TEST. "result" beside "steps" is the flow's answer.
A TEST and the inside of ${ } are CEL, over input.NAME (what the flow is given) and steps.ID.FIELD.
Use only the listed functions and arguments; ? marks an optional one. Never write a secret.
Never guess: write "<ask>" for a value that the brief does not give.
If the functions cannot do it, answer {"cannot": "why"}."""
_EXAMPLES = (
    (
        "library.find_book({isbn: string}) reads: Finds a book. Gives {title, shelf}",
        "Look up the book with the given isbn.",
        [{"id": "book", "tool": "library.find_book", "with": {"isbn": "${input.isbn}"}}],
    ),
    (
        "garage.get_car({plate: string}) reads: Shows a car. Gives {id, km}\n"
        "garage.book_service({car_id: string, day: string, note?: string}) changes: Books one.",
        'Get the car "KX-12", and after approval book a service for it.',
        [
            {"id": "car", "tool": "garage.get_car", "with": {"plate": "KX-12"}},
            {"id": "review", "approval": "Book a service?"},
            {
                "id": "service",
                "tool": "garage.book_service",
                "with": {"car_id": "${steps.car.id}", "day": OPEN},
            },
        ],
    ),
)


def opening(brief: str, palette: Palette) -> list[Message]:
    messages = [Message("system", _INSTRUCTIONS)]
    for functions, said, steps in _EXAMPLES:
        messages.append(Message("user", f"Functions:\n{functions}\n\nBrief: {said}"))
        messages.append(Message("assistant", json.dumps({"steps": steps})))
    lines = ["Functions:", *(_functions(brief, palette) or ["(none)"]), *_setting(palette)]
    return [*messages, Message("user", "\n".join([*lines, "", f"Brief: {prose_of(brief)}"]))]


def correction(reply: str, mistakes: Iterable[str]) -> list[Message]:
    """To follow the opening. Earlier rounds are left out, so the prompt does not grow."""
    first = list(mistakes)[:_MOST_MISTAKES]
    listed = "".join(f"- {one[:_MISTAKE_CHARACTERS]}\n" for one in first)
    return [
        Message("assistant", reply[:_ECHOED_CHARACTERS] or "(nothing)"),
        Message("user", f"That has mistakes:\n{listed}Answer again with the whole flow, as JSON."),
    ]


def shortlist(brief: str, palette: Palette) -> list[str]:
    """The best for each clause, then the second best for each, and so on."""
    clauses = clauses_of(brief)
    rankings = [palette.ranker.rank(clause) for clause in (*clauses, " ".join(clauses))]
    names = [one.name for place in zip_longest(*rankings) for one in place if one]
    if len(palette.catalog.listed) <= MOST_FUNCTIONS or not names:
        names += palette.catalog.listed
    return list(dict.fromkeys(names))[: max(MOST_FUNCTIONS, len(clauses))]


def _functions(brief: str, palette: Palette) -> list[str]:
    said, lines = set(stems(brief)), list[str]()
    for name in shortlist(brief, palette):
        about = " ".join((palette.catalog.listed[name].description or "").split("\n")[0].split())
        does = "changes" if palette.catalog.changes(name) else "reads"
        line = f"{name}({_signature(palette.argument(name), said, _DEEPEST)}) {does}: {about[:90]}"
        line = (line + _gives(palette.result(name), said))[:_LINE_CHARACTERS]
        if sum(map(len, lines)) + len(line) <= _CATALOG_CHARACTERS:
            lines.append(line)
    return lines


def _setting(palette: Palette) -> Iterator[str]:
    for name, agent in list(palette.agents.items())[:MOST_FUNCTIONS]:
        yield f"Agent {name}{_gives(Shape.of(agent.output), set())}"
    for name, flow in list(palette.flows.items())[:MOST_FUNCTIONS]:
        yield f"Flow {name}({_signature(Shape.of(flow.input or {}), set(), 1)})"
    limits = palette.limits
    if limits.writes_need_approval:
        yield "An approval step must come before each function that changes."
    if limits.deny_steps:
        yield f"Not allowed: steps of the kind {', '.join(limits.deny_steps)}."
    if limits.max_rounds:
        yield f"max_rounds is at most {limits.max_rounds}."


def _fields(shape: Shape, said: set[str]) -> list[str]:
    """All that are required, and of the others first those that the brief speaks of."""
    required = [name for name in shape.names if shape.requires(name)]
    others = [name for name in shape.names if name not in required]
    others.sort(key=lambda name: not {*stems(name)} <= said | {"text", "id", "cursor"})
    return required + others[: max(_MOST_FIELDS - len(required), 2)]


def _signature(shape: Shape, said: set[str], depth: int) -> str:
    if 0 < len(shape.choices) <= _MOST_CHOICES:
        return "|".join(json.dumps(one, ensure_ascii=False) for one in shape.choices)
    if shape.kind == "array" and depth:
        return f"[{_signature(shape.at((None,)), said, depth - 1)}]"
    if not (shape.names and depth):
        return "{}" if depth == _DEEPEST else shape.kind or "any"
    inner = {name: _signature(shape.at((name,)), said, depth - 1) for name in _fields(shape, said)}
    fields = (f"{name}{'?' * (not shape.requires(name))}: {inner[name]}" for name in inner)
    return f"{{{', '.join(fields)}}}"


def _gives(shape: Shape, said: set[str]) -> str:
    outline = _outline(shape, said, _DEEPEST)
    return f" Gives {outline}" if outline else ""


def _outline(shape: Shape, said: set[str], depth: int) -> str:
    if shape.kind == "array":
        return f"[{_outline(shape.at((None,)), said, depth) if shape.at((None,)).names else ''}]"
    if not (shape.names and depth):
        return ""
    names = _fields(shape, said)[: _MOST_FIELDS if depth == _DEEPEST else 4]
    fields = (name + _outline(shape.at((name,)), said, depth - 1) for name in names)
    return f"{{{', '.join(fields)}}}"
