"""promptfoo's assertions as checks."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from greenroom.core.errors import BadRecordError
from greenroom.core.message import Json
from greenroom.core.phrasing import brief
from greenroom.evals.foreign.draft import FAILED_CALLS, NO_SUCH_CHECK, Draft, Expected
from greenroom.evals.foreign.promptfoo_answers import (
    LIMITS,
    ON_THE_ANSWER,
    Assertion,
    Carrier,
    listed,
)
from greenroom.evals.foreign.values import function_name, mapping, records, scalar_text

_FIRST_CALL = r"output\[0\]\??(?:\.function\??)?\.name"
_IS_NAME = r""" *===? *['"]([\w.-]+)['"]"""
_NAMES_FIRST_CALL = re.compile(rf"(?:return +)?{_FIRST_CALL}{_IS_NAME};?")
_NAMES_SOME_CALL = re.compile(
    rf"(?:return +)?output\.some\(\(?\w+\)? *=> *\w+(?:\.function\??)?\.name{_IS_NAME}\);?"
)
_ANY_POSITION = "it asks for the first call; `calls` accepts any"
_PLAIN_KEY = re.compile(r"[\w-]+")
_MOST_REPEATS = 100
_WHY_NOT = {
    r"is-valid-.*-call": "it holds calls to their schemas, and names no function",
    r"python|ruby|javascript": "it is code, which is never run",
}


def label_of(assertion: dict[str, Json]) -> str:
    kind, value = scalar_text(assertion.get("type")) or "assertion", assertion.get("value")
    return kind if value is None else f"{kind}: {brief(value)}"


def carry(
    draft: Draft, assertion: dict[str, Json], filled: Callable[[Json], Json], transform: Json
) -> None:
    """Adds one assertion's checks. Raises BadRecordError with the reason that there are none.

    `filled` puts files and variables into a value. `transform` is the test's own.
    """
    kind, label = str(assertion.get("type")), label_of(assertion)
    plain_kind = kind.removeprefix("not-")
    if kind not in _CARRIERS:
        reasons = (why for kinds, why in _WHY_NOT.items() if re.fullmatch(kinds, plain_kind))
        raise BadRecordError(next(reasons, NO_SUCH_CHECK))
    value, threshold = filled(assertion.get("value")), assertion.get("threshold")
    one = Assertion(plain_kind, value, threshold, label, is_negated=kind != plain_kind)
    own = assertion.get("transform")
    if kind == "equals" and re.fullmatch(_FIRST_CALL, str(own or transform).strip()):
        draft.calls(Expected(function_name(one.value)))
        draft.differs(label, "looser", _ANY_POSITION)
        return
    is_on_text = kind in ON_THE_ANSWER
    if is_on_text and own:
        raise BadRecordError("it judges what its `transform` returns, and no code is run")
    _CARRIERS[kind](draft, one)
    if is_on_text and transform:
        draft.differs(label, "changed", "the check reads the answer, without the `transform`")
    if assertion.get("provider") or assertion.get("rubricPrompt"):
        draft.differs(label, "changed", "its own judge and prompt are left out; see `model`")


def _javascript(draft: Draft, one: Assertion) -> None:
    code = str(one.value).strip()
    first = _NAMES_FIRST_CALL.fullmatch(code)
    found = first or _NAMES_SOME_CALL.fullmatch(code)
    if not found:
        raise BadRecordError("it is code, which is never run")
    draft.calls(Expected(found[1]))
    if first:
        draft.differs(one.label, "looser", _ANY_POSITION)


def _tool_call_f1(draft: Draft, one: Assertion) -> None:
    names = [function_name(name) for name in listed(one.value) or [None]]
    for name in names:
        draft.calls(Expected(name))
    if one.threshold in (None, 1):
        draft.only_calls(names)
    else:
        reason = "its threshold gives partial credit; the case needs each call, and allows others"
        draft.differs(one.label, "changed", reason)


def _named(matcher: Json, *, takes_stars: bool = False) -> str:
    is_object = isinstance(matcher, dict)
    name = function_name(matcher.get("pattern") or matcher.get("name") if is_object else matcher)
    if ("*" in name and not takes_stars) or "?" in name:
        raise BadRecordError("it holds a pattern, and a check names one function")
    return name


def _each_named(draft: Draft, one: Assertion) -> list[str]:
    """The names in a list. A pattern among them costs only itself."""
    names = []
    for matcher in records(one.value) or [None]:
        try:
            names.append(_named(matcher, takes_stars=one.is_negated))
        except BadRecordError as error:
            draft.drop(f"{brief(matcher)} in {one.label}", str(error))
    return names


def _bounds(matcher: dict[str, Json], usual_least: int) -> tuple[int, int | None]:
    least, most = matcher.get("min", usual_least), matcher.get("max")
    if type(least) is not int or not (most is None or type(most) is int):
        raise BadRecordError("`min` and `max` must be whole numbers")
    return least, most


def _tool_used(draft: Draft, one: Assertion) -> None:
    if isinstance(one.value, dict):
        _counted(draft, one, *_bounds(one.value, 1))
    else:
        for name in _each_named(draft, one):
            draft.calls(Expected(name))


def _step_count(draft: Draft, one: Assertion) -> None:
    matcher = mapping(one.value, "its value")
    if records(matcher.get("type")) != ["tool"] or not matcher.keys() & {"name", "pattern"}:
        raise BadRecordError("no check counts steps, but for one function's calls")
    _counted(draft, one, *_bounds(matcher, 0))


def _counted(draft: Draft, one: Assertion, least: int, most: int | None) -> None:
    name = _named(one.value)
    if most == 0:
        draft.never_calls(name)
        if least > 0:
            draft.differs(one.label, "looser", "with `min` above `max` it could never pass")
    elif least < 0 or (least > most if most is not None else not 0 < least <= _MOST_REPEATS):
        raise BadRecordError("no check sets such a bound on the number of calls")
    elif most is None:
        draft.calls_in_order([name] * least)
    else:
        bounds = {"times": least} if least == most else {"at_least": least, "at_most": most}
        draft.calls(Expected(name), **bounds)
        draft.differs(one.label, "changed", FAILED_CALLS)


def _tool_not_used(draft: Draft, one: Assertion) -> None:
    if isinstance(one.value, dict) and _bounds(one.value, 1) != (1, None):
        raise BadRecordError("no check forbids a certain number of calls")
    for name in _each_named(draft, one):
        draft.never_calls(name)


def _tool_sequence(draft: Draft, one: Assertion) -> None:
    given = one.value if isinstance(one.value, dict) else {"steps": one.value}
    names = _each_named(draft, one._replace(value=given.get("steps")))
    if given.get("mode") == "exact":
        if len(names) == len(records(given.get("steps"))) > 0:
            draft.calls_only([Expected(name) for name in names])
            draft.differs(one.label, "changed", FAILED_CALLS)
            names = names if len(names) > 1 else []
        elif names:
            draft.differs(one.label, "looser", "the case allows other calls")
    draft.calls_in_order(names)


def _tool_args_match(draft: Draft, one: Assertion) -> None:
    given = mapping(one.value, "its value")
    name, ignored = _named(given), [str(key) for key in records(given.get("ignore"))]
    arguments = mapping(given.get("args", given.get("arguments")), "`args`")
    arguments = {
        key: value
        for key, value in arguments.items()
        if not any(fnmatchcase(key, pattern) for pattern in ignored)
    }
    is_exact = given.get("mode") == "exact"
    if one.is_negated:
        draft.never_calls(name, arguments)
        if is_exact:
            draft.differs(one.label, "stricter", "`never_calls` also forbids further arguments")
    elif is_exact and not given.get("defaults") and all(map(_PLAIN_KEY.fullmatch, ignored)):
        draft.calls(Expected(name, arguments, is_exact=True), ignore=ignored or None)
    else:
        draft.calls(Expected(name, arguments))
        if is_exact:
            draft.differs(one.label, "looser", "the case allows arguments that it does not name")


_CARRIERS: dict[str, Carrier] = {
    **ON_THE_ANSWER,
    **LIMITS,
    "javascript": _javascript,
    "tool-call-f1": _tool_call_f1,
    "trajectory:tool-used": _tool_used,
    "not-trajectory:tool-used": _tool_not_used,
    "trajectory:tool-sequence": _tool_sequence,
    "trajectory:tool-args-match": _tool_args_match,
    "not-trajectory:tool-args-match": _tool_args_match,
    "trajectory:step-count": _step_count,
}
