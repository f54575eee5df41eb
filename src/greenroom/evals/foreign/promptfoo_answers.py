"""promptfoo's assertions on the answer, and on its cost and time, as checks."""

import csv
import json
import re
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from greenroom.core.errors import BadRecordError
from greenroom.core.message import Json
from greenroom.evals.foreign.draft import Draft, require_valid
from greenroom.evals.foreign.values import records, scalar_text

_SPECIAL = re.compile(r"[\\.+*?()|\[\]{}^$]")


class Assertion(NamedTuple):
    kind: str  # without `not-`
    value: Json
    threshold: Json
    label: str
    is_negated: bool


Carrier: TypeAlias = Callable[[Draft, Assertion], None]


def listed(value: Json) -> list[Json]:
    if not isinstance(value, str):
        return records(value)
    try:
        items = next(csv.reader([value.replace('\\"', '""')], skipinitialspace=True), [])
    except csv.Error:
        items = value.split(",")
    return [item.strip() for item in items if item.strip()]


def _text(value: Json) -> str:
    if text := scalar_text(value):
        return text
    raise BadRecordError("its value is not text")


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # CEL reads JSON's strings


def _contains(draft: Draft, one: Assertion) -> None:
    values = listed(one.value) if one.kind.endswith(("-all", "-any")) else [one.value]
    texts, ignore_case = [_text(value) for value in values or [None]], one.kind.startswith("i")
    flags = "(?i)" * ignore_case
    if len(texts) == 1 or one.kind.endswith("-any" if one.is_negated else "-all"):
        for text in texts:
            draft.contains(text, ignore_case=ignore_case, is_negated=one.is_negated)
    elif one.is_negated:
        each = (f"job.text.matches({_quoted(flags + _escaped(text))})" for text in texts)
        draft.add({"cel": f"!({' && '.join(each)})"})
    else:
        draft.add({"pattern": flags + "|".join(map(_escaped, texts))})


def _matches(draft: Draft, one: Assertion) -> None:
    text = _text(one.value)
    check = {"pattern": text if one.kind == "regex" else f"^{_escaped(text)}"}
    require_valid(check)
    draft.add(
        {"cel": f"!job.text.matches({_quoted(check['pattern'])})"} if one.is_negated else check
    )


def _equals(draft: Draft, one: Assertion) -> None:
    if one.is_negated:
        draft.add({"cel": f"job.text != {_quoted(_text(one.value))}"})
    else:
        is_value = isinstance(one.value, dict | list | bool | int | float)
        draft.add({"equals": one.value if is_value else _text(one.value)})


def _is_json(draft: Draft, one: Assertion) -> None:
    try:
        schema = json.loads(one.value) if isinstance(one.value, str) else one.value
    except ValueError:
        raise BadRecordError("its schema is text that is not JSON") from None
    draft.add({"schema": schema or {}})


def _rubric(draft: Draft, one: Assertion) -> None:
    values = [one.value.get("goal")] if isinstance(one.value, dict) else records(one.value)
    wording = _WORDINGS[one.kind]
    draft.add({"rubric": wording + "\n".join(_text(value) for value in values or [None])})
    if one.threshold is not None or one.kind in ("g-eval", "factuality"):
        draft.differs(one.label, "changed", "it grades on a scale, and a rubric passes or fails")


def _limit(draft: Draft, one: Assertion) -> None:
    if type(one.threshold) not in (int, float):
        raise BadRecordError("it has no number as its `threshold`")
    is_cost = one.kind == "cost"
    draft.add({"max_cost": one.threshold} if is_cost else {"max_seconds": one.threshold / 1000})


_WORDINGS = {
    "llm-rubric": "",
    "g-eval": "",
    "model-graded-closedqa": "",
    "factuality": "The answer agrees with these facts: ",
    "trajectory:goal-success": "The agent reaches this goal: ",
}
_NEGATABLE: dict[str, Carrier] = {
    **{f"{i}contains{end}": _contains for i in ("", "i") for end in ("", "-all", "-any")},
    "equals": _equals,
    "regex": _matches,
    "starts-with": _matches,
}
ON_THE_ANSWER: dict[str, Carrier] = {
    **_NEGATABLE,
    **{f"not-{kind}": carrier for kind, carrier in _NEGATABLE.items()},
    **dict.fromkeys(_WORDINGS, _rubric),
    "is-json": _is_json,
}
LIMITS: dict[str, Carrier] = {"cost": _limit, "latency": _limit}
