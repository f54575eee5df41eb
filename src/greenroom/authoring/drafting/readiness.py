"""What must be answered before a draft is a flow. It follows from the draft and the plugin."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from msgspec import Struct

from greenroom.authoring.drafting.codes import ISSUE_CODES, IssueCode
from greenroom.authoring.drafting.draft import OPEN, UNPLACED, Draft, Slot
from greenroom.authoring.drafting.palette import Palette
from greenroom.authoring.drafting.suggesting import from_earlier_steps
from greenroom.authoring.drafting.values import fields_of
from greenroom.core.redaction import Kind
from greenroom.core.redaction.labels import label_of

BRIEF_SLOT = "brief"
SKIP = "skip"  # the answer that takes a step, a condition or a value out
_MOST_CHOICES = 5
_LONGEST_HINT = 160
_DETAILS = {
    "approval": "What should the person who approves be asked?",
    "for_each": "Which list should it go through? Give an expression, such as input.ids.",
    "result": "What should the answer be? Give an expression, such as steps.ID.FIELD.",
    "next": "What should `{last}` hold after each round? Give an expression.",
    "with": "What should it be given as {last}?",
}


class Issue(Struct, frozen=True):
    code: IssueCode
    slot: str
    question: str
    choices: tuple[str, ...] = ()  # likely answers, the best first

    @property
    def is_answerable(self) -> bool:
        """A credential is bound in tools.yaml, and never typed in."""
        return self.code != "missing_credential"


class Asked(NamedTuple):
    slot: str
    question: str
    choices: tuple[str, ...] = ()


Rule: TypeAlias = Callable[[Draft, Palette], Iterator[Asked]]


def readiness(draft: Draft, palette: Palette) -> list[Issue]:
    """The most pressing first, and then in the order of the file. None means ready to build."""
    issues: dict[str, Issue] = {}
    for code in ISSUE_CODES:
        for asked in RULES[code](draft, palette) if code in RULES else ():
            issues.setdefault(asked.slot, Issue(code, *asked))
    return list(issues.values())


def code_of(slot: Slot, palette: Palette) -> IssueCode:
    """Of an open slot."""
    first, last = slot.path[0], slot.path[-1]
    if slot.step is None:
        return "missing_goal" if first == "steps" else "missing_detail"
    if first == "with" and "tool" in slot.step:
        return "missing_credential" if _is_credential(slot, palette) else "missing_argument"
    if first == UNPLACED:
        return "unplaced_value"
    if last in ("if", "while", "until") and first in (last, "switch"):
        return "missing_condition"
    by_key: dict[str | int, IssueCode] = {
        "tool": "missing_operation",
        "max_rounds": "missing_bound",
    }
    return by_key.get(first, "missing_detail")


def _is_credential(slot: Slot, palette: Palette) -> bool:
    """Only a parameter of an OpenAPI operation can be bound to a variable."""
    function = palette.function((slot.step or {}).get("tool"))
    label = label_of(str(slot.path[-1])) if len(slot.path) == 2 else None
    return bool(function and function.inputs().endpoint and label and label.kind is Kind.SECRET)


def _for_each_slot(code: IssueCode, ask: Callable[[Slot, Palette], Asked]) -> Rule:
    def rule(draft: Draft, palette: Palette) -> Iterator[Asked]:
        for slot in draft.open_slots():
            if code_of(slot, palette) == code:
                asked = ask(slot, palette)
                earlier = (
                    from_earlier_steps(slot, draft, palette) if asked.slot == slot.name else []
                )
                yield asked._replace(choices=(*earlier, *asked.choices))

    return rule


def _goal(draft: Draft, _palette: Palette) -> Iterator[Asked]:
    if draft.flow.get("steps") in ([], OPEN):  # any other lack of steps is the build's to explain
        yield Asked(BRIEF_SLOT, "What should the flow do? Name each action, and what it acts on.")


def _purpose(slot: Slot) -> str:
    step = slot.step or {}
    return str(step.get("description") or step.get("id"))


def _operation(slot: Slot, palette: Palette) -> Asked:
    ranked = palette.ranker.rank(_purpose(slot))[:_MOST_CHOICES]
    question = f"Which function does “{_purpose(slot)}”? Answer {SKIP} if it is no step."
    return Asked(slot.name, question, tuple(one.name for one in ranked))


def _credential(slot: Slot, palette: Palette) -> Asked:
    tool, field = (slot.step or {})["tool"], slot.path[-1]
    source = palette.catalog.source_of(palette.catalog.name_of(tool))
    variable = "".join(c if c.isalnum() else "_" for c in f"{source}_{field}".upper())
    question = (
        f"Which environment variable holds the {field} of {source}? Bind it in tools.yaml, "
        f"under sources.{source}, as in `credentials: {{{field}: {variable}}}`."
    )
    return Asked(f"credentials.{source}.{field}", question)


def _argument(slot: Slot, palette: Palette) -> Asked:
    tool = (slot.step or {})["tool"]
    shape = palette.argument(tool, slot.path[1:])
    field = ".".join(map(str, slot.path[1:])) or "arguments"
    kind = f" ({shape.kind})" if shape.kind else ""
    hint = " ".join(str(shape.schema.get("description") or "").split()).partition(". ")[0]
    question = f"Which {field}{kind} should {tool} get? {hint[:_LONGEST_HINT]}".strip()
    name = "".join(c if c.isascii() and c.isalnum() else "_" for c in str(slot.path[-1]))
    return Asked(slot.name, question, (*map(str, shape.choices[:_MOST_CHOICES]), f"input.{name}"))


def _unplaced(slot: Slot, palette: Palette) -> Asked:
    step = slot.step or {}
    given = step["with"] if isinstance(step.get("with"), dict) else {}
    fields = fields_of(palette.argument(step.get("tool")))
    free = [".".join(path) for path, _ in fields if path[1:] or given.get(path[0], OPEN) == OPEN]
    question = (
        f"The brief says “{slot.value}”. Which argument of {step.get('tool')} is that? "
        f"Answer {SKIP} if it is none."
    )
    return Asked(slot.name, question, tuple(free[: 4 * _MOST_CHOICES]))


def _condition(slot: Slot, _palette: Palette) -> Asked:
    when = {"until": "When should it stop", "while": "While what holds should it go on"}
    opening = when.get(str(slot.path[-1]), "When should it run")
    example = "Give a condition, such as steps.order.total > 100."
    return Asked(slot.name, f"{opening}: “{_purpose(slot)}”? {example}")


def _bound(slot: Slot, palette: Palette) -> Asked:
    question = f"How many rounds may “{_purpose(slot)}” take at most?"
    if most := palette.limits.max_rounds:
        return Asked(slot.name, f"{question} The plugin allows {most}.", (str(most),))
    return Asked(slot.name, question)


def _detail(slot: Slot, _palette: Palette) -> Asked:
    question = _DETAILS.get(str(slot.path[0]), "What should {last} be?")
    question = question.format(last="input" if slot.path == ("with",) else slot.path[-1])
    return Asked(slot.name, f"For “{_purpose(slot)}”: {question}" if slot.step else question)


RULES: dict[IssueCode, Rule] = {
    "missing_goal": _goal,
    "missing_operation": _for_each_slot("missing_operation", _operation),
    "missing_credential": _for_each_slot("missing_credential", _credential),
    "missing_argument": _for_each_slot("missing_argument", _argument),
    "unplaced_value": _for_each_slot("unplaced_value", _unplaced),
    "missing_condition": _for_each_slot("missing_condition", _condition),
    "missing_bound": _for_each_slot("missing_bound", _bound),
    "missing_detail": _for_each_slot("missing_detail", _detail),
}
