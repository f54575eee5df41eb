"""A rule's settings as one line of text each, as an option or a form's field gives them."""

from collections.abc import Iterable
from typing import TypeVar, get_args

from greenroom.core.codec import whole_characters
from greenroom.core.decision import Action
from greenroom.core.diagnostic import Diagnostic, did_you_mean
from greenroom.core.errors import GreenroomError
from greenroom.core.function import FunctionClass, SourceKind
from greenroom.core.limits import Limits
from greenroom.core.message import Json
from greenroom.policy.rules import Earlier, ValueOrigin
from greenroom.spec.yaml.read import read_document

TEXT_OPTIONS = ("when", "expires", "reason", "preset", "deadline", "confirm")
T = TypeVar("T", bound=str)
_ACTIONS = {"refuse": Action.DENY, "approve": Action.ASK} | {one.value: one for one in Action}


def listed(texts: Iterable[str]) -> tuple[str, ...]:
    """Each may hold several, with commas between."""
    return tuple(part.strip() for text in texts for part in text.split(",") if part.strip())


def one_of(text: str, choices: Iterable[T], key: str, noun: str) -> T:
    known = list(choices)
    for choice in known:
        if choice == text.strip().lower():
            return choice
    fix = did_you_mean(text, map(str, known)) or f"use one of {', '.join(known)}"
    raise GreenroomError.of(f"bad-{key}", f"there is no {noun} {text!r}", fix)


def action_from(text: str) -> Action:
    if text not in _ACTIONS:
        text = one_of(text, ("allow", "ask", "refuse"), "action", "action")
    return _ACTIONS[text]


def classes_from(texts: Iterable[str]) -> tuple[FunctionClass, ...]:
    return tuple(one_of(text, FunctionClass, "when", "class") for text in listed(texts))


def kinds_from(texts: Iterable[str]) -> tuple[SourceKind, ...]:
    return tuple(one_of(text, get_args(SourceKind), "kinds", "kind") for text in listed(texts))


def ladder_from(text: str) -> tuple[str, ...] | None:
    """`0.5:owner,0.9:admins`; `off`; or nothing, for the default."""
    if text.strip() in ("", "default"):
        return None
    return () if text.strip() == "off" else listed([text])


def origins_from(texts: Iterable[str]) -> dict[str, tuple[ValueOrigin, ...]]:
    """Each is `to=user,trusted`."""
    origins = {}
    for text in filter(str.strip, texts):
        argument, equals, allowed = text.rpartition("=")
        if not equals:
            fix = "write ARGUMENT=ORIGINS, as in to=user,trusted"
            raise GreenroomError.of("bad-origins", f"{text!r} names no origin", fix)
        choices = get_args(ValueOrigin)
        named = (one_of(one, choices, "origins", "origin") for one in listed([allowed]))
        origins[argument.strip()] = tuple(named)
    return origins


def egress_from(texts: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """Each is `internal=api.example.com,*.example.org`."""
    egress: dict[str, tuple[str, ...]] = {}
    for text in filter(str.strip, texts):
        level, equals, hosts = map(str.strip, text.partition("="))
        if not (level and equals):
            fix = "write LEVEL=HOSTS, as in public=api.example.com"
            raise GreenroomError.of("bad-egress", f"{text!r} names no level", fix)
        egress[level] = (*egress.get(level, ()), *listed([hosts]))
    return egress


def sequence_from(texts: Iterable[str]) -> tuple[Earlier, ...]:
    """Each step is a pattern, `class:read` or `level:secret`, or several joined by `+`."""
    steps = []
    for text in listed(texts):
        match = function_class = level = None
        for part in map(str.strip, text.split("+")):
            if part.startswith("class:"):
                function_class = one_of(part[6:], FunctionClass, "sequence", "class")
            elif part.startswith("level:"):
                level = part[6:].strip()
            else:
                match = part
        steps.append(Earlier(match, function_class, level))
    return tuple(steps)


def arguments_from(text: str, limits: Limits) -> dict[str, Json]:
    """A JSON object. A repeated key is refused, as a tool might read either of its values."""
    problems: list[Diagnostic] = []
    data = read_document(text, "--args.json", limits, problems).data
    if problems or not isinstance(data, dict):
        why = problems[0].message if problems else "it is no JSON object"
        fix = """write it as '{"amount": 120}'"""
        raise GreenroomError.of("bad-args", f"the arguments cannot be read: {why}", fix)
    arguments: dict[str, Json] = whole_characters(data)
    return arguments
