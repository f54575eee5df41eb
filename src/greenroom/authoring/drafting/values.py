"""The values that a clause states, and the arguments that they are for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from greenroom.authoring.drafting.clauses import QUOTED, masked
from greenroom.authoring.drafting.words import FILLERS, kin_of, stems
from greenroom.core.message import Json
from greenroom.policy.drafting.shapes import Shape

Path = tuple[str, ...]
TEXT_FIELDS = ("text", "message", "body", "content", "comment")
_DEEPEST = 3
_STATED = re.compile(
    r"""(?P<quoted>"_*")
    | (?P<url>https?://[^\s"]*[^\s".,;)])
    | (?P<email>[\w.+-]+@[\w-]+(?:\.[\w-]+)+)
    | (?P<channel>(?<!\w)\#[^\W\d][\w-]*)
    | (?<![\w.])(?P<input>input\.[a-z_]\w*
        | (?:given|provided|supplied|input)\ (?:an?\ |the\ )?[a-z_]\w*(?:\ (?:id|name|number)\b)?)
    | (?P<currency>(?-i:\b(?:USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|SEK|NOK|DKK|PLN|BRL|MXN)\b))
    | (?<![\w.-])(?P<number>-?\d+(?:,\d{3})*(?:\.\d+)?)(?![\w:-]|\.\d)
    | \b(?P<spelled>two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|fifty|hundred
        | thousand|half|today|tomorrow|yesterday)\b
    | (?P<word>(?<![\w.])(?=[\w:-]*\d)\w[\w:-]*\w
        | (?<=named\ )\w+ | (?<=called\ )\w+ | (?<=[=:]\ )[\w-]+ | (?<==)[\w-]+)""",
    re.VERBOSE | re.IGNORECASE,
)
_BEFORE_MONEY = re.compile(r"(?:[$€£]|\b[A-Z]{3} )$")
_AFTER_MONEY = re.compile(r" (?:[A-Z]{3}|dollars?|euros?|pounds?)\b")
_LINKS = frozenset({"set", "equal", "number"})
_SAYS = {"nam": "nam", "call": "nam", "titl": "titl", "say": "text", "most": "limit"}


class Stated(NamedTuple):
    kind: str  # the name of a group of `_STATED`
    text: str
    label: tuple[str, ...]  # the stems that say what it is, the nearest last

    @property
    def value(self) -> str:
        """As a flow has it."""
        return f"${{input.{self.text}}}" if self.kind == "input" else literally(self.text)


def literally(text: str) -> str:
    """So that no `${` in it starts an expression."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def stated_in(clause: str) -> list[Stated]:
    found, start, hidden = [], 0, masked(clause)
    for match in _STATED.finditer(hidden):
        kind, text = str(match.lastgroup), clause[match.start() : match.end()]
        before = [_SAYS.get(one, one) for one in stems(hidden[start : match.start()])]
        label = [word for word in before if word not in _LINKS][-3:]
        start, just_before = match.end(), hidden[max(match.start() - 5, 0) : match.start()]
        if kind == "number" and (
            _BEFORE_MONEY.search(just_before) or _AFTER_MONEY.match(hidden, start)
        ):
            kind = "money"
        if kind == "quoted":
            text = text[1:-1]
        elif kind == "input":
            words = text.removeprefix("input.").split()
            text = "_".join(w for w in words[len(words) > 1 :] if w.lower() not in FILLERS)
            label = stems(text)
        if text or kind == "quoted":
            found.append(Stated(kind, text, tuple(label)))
    return found


def fields_of(shape: Shape, start: Path = ()) -> Iterator[tuple[Path, Shape]]:
    """Its arguments, and those inside them."""
    for name in shape.names:
        inner = shape.at((name,))
        if inner.names and len(start) + 1 < _DEEPEST:
            yield from fields_of(inner, (*start, name))
        else:
            yield (*start, name), inner


def typed(text: str, shape: Shape) -> Json:
    """The text as a value of the argument. Raises ValueError where it can be none."""
    if shape.kind == "array":
        return [typed(text, shape.at((None,)))]
    if shape.choices:
        spelled = {str(one).casefold(): one for one in shape.choices}
        if text.casefold() not in spelled:
            raise ValueError(text)
        return spelled[text.casefold()]
    if shape.kind in ("integer", "number"):
        if not re.fullmatch(r"-?\d+(?:,\d{3})*(?:\.\d+)?", text):
            raise ValueError(text)
        digits = text.replace(",", "")
        return float(digits) if shape.kind == "number" and "." in text else int(digits)
    if shape.kind in ("boolean", "object"):
        raise ValueError(text)
    return text


def placed(clause: str, arguments: Shape, tool: str) -> tuple[dict[Path, Json], list[str]]:
    """The arguments that the clause gives, and its values for which no one argument fits best."""
    fields = dict(fields_of(arguments))
    given: dict[Path, Json] = {}
    left = []
    for stated in stated_in(clause):
        if stated.text in (tool, tool.partition(".")[2]):
            continue
        fits = {path: _fit(stated, path, shape, arguments) for path, shape in fields.items()}
        fits = {path: fit for path, fit in fits.items() if fit > 0 and path not in given}
        best = [path for path, fit in fits.items() if fit == max(fits.values())]
        if len(best) == 1:
            is_input = stated.kind == "input"
            given[best[0]] = stated.value if is_input else typed(stated.value, fields[best[0]])
        else:
            left.append(stated.value)
    return _chosen(clause, fields) | given, left


def _fit(stated: Stated, path: Path, shape: Shape, arguments: Shape) -> float:
    """0 where nothing speaks for it."""
    if stated.kind == "spelled":  # no argument takes it as it is, and it must not go unnoticed
        return 0
    try:
        if stated.kind != "input":
            typed(stated.value, shape)
    except ValueError:
        return 0
    own, label = set(stems(path[-1])), set(stated.label)
    is_required = arguments.requires(path[0]) and len(path) == 1
    fit = 0.0
    if stated.label and own:
        near = {stated.label[-1], *kin_of(stated.label[-1])}
        if own <= label and near & own:  # "quantity 2", "order id 7"
            fit = 4.0 + len(own)
        elif own - {"id"} and own - {"id"} <= near:  # "order 7", for order_id
            fit = 4.0
        elif is_required and "id" in own and stated.kind != "quoted" and own - {"id"} <= label:
            fit = 2.0
    if stated.kind in ("url", "email", "channel", "currency") and stated.kind in own:
        fit = max(fit, 3.0 + (own == {stated.kind})) + 3 * (stated.kind == "channel")
    elif stated.kind in ("channel", "currency"):
        return 0
    if stated.kind == "money":  # a whole number may count cents, so that is asked
        is_amount = path[-1] == "amount" or path == ("amount", "value")
        fit = 4.0 * (is_amount and shape.kind != "integer")
    if stated.kind == "quoted" and path[-1] in TEXT_FIELDS:
        fit = max(fit, 3.0)
    if stated.kind == "email" and path[-1] in ("to", "recipient"):
        fit = max(fit, 3.0)
    return fit and fit + 0.5 * is_required - 0.25 * len(path)


def _chosen(clause: str, fields: dict[Path, Shape]) -> dict[Path, Json]:
    """Arguments of which the clause names exactly one allowed value, and which no other has."""
    words = set(re.findall(r"[\w-]+", QUOTED.sub(" ", clause).casefold())[1:]) - FILLERS
    if words & {"not", "except", "but"}:
        return {}
    named = {}
    for path, shape in fields.items():
        choices = (shape.at((None,)) if shape.kind == "array" else shape).choices
        said = [one for one in choices if isinstance(one, str) and one.casefold() in words]
        if len(said) == 1:
            named[path] = said[0]
    values = list(named.values())
    return {path: typed(v, fields[path]) for path, v in named.items() if values.count(v) == 1}
