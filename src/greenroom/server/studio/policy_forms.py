"""A rule and the policy's settings as the text of a form's fields, and back."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import GreenroomError
from greenroom.core.function import FunctionClass
from greenroom.policy import spelling
from greenroom.policy.autonomy import AUTONOMY
from greenroom.policy.rules import Defaults, Policy, Rule
from greenroom.reports.policy.wording import earlier
from greenroom.server.studio.rendering import environment

Texts = dict[str, str]
Reader = Callable[[str], Any]
_ABOUT_A_RULE = re.compile(r"rule .*?: ")
_POSITION = re.compile(r"the condition, at (?:line (\d+), )?column (\d+)")
_ON_SEVERAL_LINES = ("when", "origins", "hosts")


def _or_none(text: str) -> str | None:
    return text or None


def _listed(text: str) -> tuple[str, ...]:
    return spelling.listed([text])


def classes_in(text: str) -> tuple[FunctionClass, ...]:
    return tuple(spelling.one_of(one, FunctionClass, "classes", "class") for one in _listed(text))


def _autonomy(text: str) -> str | None:
    return spelling.one_of(text, AUTONOMY, "autonomy", "preset") if text else None


RULE_READERS: dict[str, Reader] = {
    "match": str,
    "action": spelling.action_from,
    "mode": lambda text: spelling.one_of(text, ("enforce", "shadow"), "mode", "mode"),
    "kinds": lambda text: spelling.kinds_from([text]),
    "origins": lambda text: spelling.origins_from(text.splitlines()),
    "sequence": lambda text: spelling.sequence_from([text]),
    "escalation": spelling.ladder_from,
    "not_starter": bool,
    **dict.fromkeys(("callers", "deciders"), _listed),
    **dict.fromkeys(
        ("when", "expires", "reason", "preset", "plugin", "deadline", "confirm"), _or_none
    ),
}
SETTING_READERS: dict[str, Reader] = {
    **dict.fromkeys(Defaults.__struct_fields__, spelling.action_from),
    **dict.fromkeys(("taint_default", "origin_default", "four_eyes"), bool),
    **dict.fromkeys(("approval_deadline", "escalation_reason"), _or_none),
    "levels": _listed,
    "escalation": spelling.ladder_from,
    "autonomy": _autonomy,
    "hosts": lambda text: spelling.egress_from(text.splitlines()),
}


def _spelled(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else ""
    return ", ".join(value) if isinstance(value, tuple) else str(value or "")


def rule_texts(rule: Rule) -> Texts:
    plain = RULE_READERS.keys() - {"origins", "sequence"}
    return {
        **{key: _spelled(getattr(rule, key)) for key in plain},
        "origins": "\n".join(f"{name}={','.join(ok)}" for name, ok in rule.origins.items()),
        "sequence": ", ".join(map(earlier, rule.sequence)),
    }


def setting_texts(policy: Policy) -> Texts:
    own = SETTING_READERS.keys() & set(Policy.__struct_fields__)
    return {
        **{key: _spelled(getattr(policy, key)) for key in own},
        **{key: _spelled(getattr(policy.defaults, key)) for key in Defaults.__struct_fields__},
        "escalation": "off" if policy.escalation == () else _spelled(policy.escalation),
        "hosts": "\n".join(f"{name}={', '.join(hosts)}" for name, hosts in policy.egress.items()),
        "autonomy": next((rule.preset for rule in policy.rules if rule.preset in AUTONOMY), ""),
    }


def changed_fields(
    typed: Mapping[str, str], shown: Mapping[str, str], readers: Mapping[str, Reader]
) -> dict[str, Any]:
    """Only what differs from what the form showed, so that a value which a field cannot spell
    exactly survives an edit of another. Raises every field's mistake at once."""
    values, problems = {}, list[Diagnostic]()
    for key, read in readers.items():
        text = typed.get(key, "").strip()
        if key in shown and text == _as_sent_back(key, shown[key]):
            continue
        try:
            values[key] = read(text)
        except GreenroomError as error:
            problems += error.diagnostics
    if problems:
        raise GreenroomError(*problems)
    return values


def merged(typed: Mapping[str, str], shown: Texts, present: Texts) -> Texts:
    """After another admin's save: what was typed, with their values in the fields left alone."""
    mine = {key: typed.get(key, "") for key in shown}
    alone = (key for key in shown if mine[key].strip() == _as_sent_back(key, shown[key]))
    return {**typed, **mine, **{key: present[key] for key in alone}}


def _as_sent_back(key: str, text: str) -> str:
    """A page replaces characters that cannot be shown, and a one-line field drops line ends."""
    showable = environment().finalize
    assert showable is not None
    line_end = "\n" if key in _ON_SEVERAL_LINES else ""
    return re.sub(r"\r\n?|\n", line_end, showable(text)).strip()


class Mistake(NamedTuple):
    message: str
    fix: str | None
    around: tuple[str, str, str] | None  # a condition's line: before, at and after the column


def placed(
    problem: GreenroomError | None, fields: Collection[str], condition: str = ""
) -> tuple[GreenroomError | None, dict[str, list[Mistake]]]:
    """What is left to say above the form, and each field's mistakes."""
    if problem is None:
        return None, {}
    mistakes: dict[str, list[Mistake]] = {}
    rest = []
    for one in problem.diagnostics:
        if (key := one.code.removeprefix("bad-")) not in fields:
            rest.append(one)
            continue
        about = _ABOUT_A_RULE.match(one.message)
        message = one.message[about.end() if about else 0 :]
        mistakes.setdefault(key, []).append(Mistake(message, one.fix, _around(message, condition)))
    general = Diagnostic("bad-fields", "nothing was saved", fix="mend what is marked below")
    return type(problem)(*rest or [general]), mistakes


def _around(message: str, condition: str) -> tuple[str, str, str] | None:
    found = _POSITION.match(message)
    if found is None:
        return None
    line, at = condition.split("\n")[int(found[1] or 1) - 1], int(found[2]) - 1
    return line[:at][-200:], line[at : at + 1] or " ", line[at + 1 :][:200]
