"""Plain data to a model, with each of pydantic's errors retold in plain words at its line."""

import copy
import re
from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from greenroom.core.diagnostic import Diagnostic, did_you_mean
from greenroom.spec.base import Authored, KeyPath, MistakeError, MistakesError
from greenroom.spec.keys import Keys, keys_at
from greenroom.spec.yaml.document import Document

Model = TypeVar("Model", bound=Authored)

_EXPECTED = {
    "string_type": "text",
    **dict.fromkeys(("bool_type", "bool_parsing"), "true or false"),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "a whole number"),
    **dict.fromkeys(("float_type", "float_parsing", "finite_number"), "a number"),
    **dict.fromkeys(("list_type", "tuple_type"), "a list"),
    **dict.fromkeys(("dict_type", "model_type", "model_attributes_type"), "keys with values"),
}
_BOUNDS = {
    "greater_than_equal": "must be at least {ge:,}",
    "greater_than": "must be more than {gt:,}",
    "less_than_equal": "must be at most {le:,}",
    "less_than": "must be less than {lt:,}",
    "too_short": "needs at least {min_length:,} items",
    "too_long": "may have at most {max_length:,} items",
    "string_too_long": "may have at most {max_length:,} characters",
    "recursion_loop": "is nested too deeply",
}
_OLD_BOOLEANS = {"yes": "true", "on": "true", "no": "false", "off": "false"}


def validate(model: type[Model], document: Document, problems: list[Diagnostic]) -> Model | None:
    """The model; or None, with what is wrong added to `problems`."""
    try:
        return _validated(model, document)
    except ValidationError as failure:
        for error, expected in _one_for_each_union(failure.errors(), document):
            problems += _retell(error, expected, model, document)
    except RecursionError:
        problems.append(Diagnostic("too-deep", "this is nested too deeply", document.place()))
    return None


def diagnostic_of(mistake: MistakeError, document: Document, path: KeyPath) -> Diagnostic:
    """For a mistake in the value at a path."""
    place = document.place(*path, *mistake.path)
    return Diagnostic(mistake.code, str(mistake), place, mistake.fix)


def _validated(model: type[Model], document: Document) -> Model:
    data = {} if document.data is None else document.data
    try:
        return model.model_validate(data)
    except ValidationError as failure:
        return model.model_validate(_with_text_as_written(data, document, failure.errors()))


def _path(error: ErrorDetails, document: Document) -> KeyPath:
    """Its location without what the file lacks: a union's arms, and what a shorthand stands for."""
    path: KeyPath = ()
    for key in error["loc"]:
        path = document.reach((*path, key))
    return path


def _with_text_as_written(data: Any, document: Document, errors: list[ErrorDetails]) -> Any:
    """A number or boolean where only text can stand is that text: `id: 007`, `contains: 42.50`."""
    data = copy.copy(data)
    copied: set[KeyPath] = set()  # an alias may share a part with a place that wants the number
    for error in errors:
        if error["type"] != "string_type" or not isinstance(error["input"], int | float):
            continue
        path = _path(error, document)
        if not path or (written := document.written(*path)) is None:
            continue
        around = data
        for depth, key in enumerate(path[:-1], 1):
            if path[:depth] not in copied:
                copied.add(path[:depth])
                around[key] = copy.copy(around[key])
            around = around[key]
        around[path[-1]] = written
    return data


def _one_for_each_union(
    errors: list[ErrorDetails], document: Document
) -> Iterator[tuple[ErrorDetails, str]]:
    """Each error, with the types that would do. Of a union, the arm whose type fits speaks."""
    expected: dict[KeyPath, dict[str, None]] = {}
    entered: set[KeyPath] = set()
    paths = [_path(error, document) for error in errors]
    for error, path in zip(errors, paths, strict=True):
        entered.update(path[:length] for length in range(len(path)))
        if error["type"] in _EXPECTED:
            expected.setdefault(path, {})[_EXPECTED[error["type"]]] = None
        else:
            entered.add(path)
    for error, path in zip(errors, paths, strict=True):
        if error["type"] not in _EXPECTED:
            yield error, ""
        elif path not in entered and path in expected:
            yield error, " or ".join(expected.pop(path))


def _retell(
    error: ErrorDetails, expected: str, model: type[Authored], document: Document
) -> Iterator[Diagnostic]:
    path, raised = _path(error, document), error.get("ctx", {}).get("error")
    place = document.place(*path)
    if isinstance(raised, MistakeError | MistakesError):
        mistakes = raised.mistakes if isinstance(raised, MistakesError) else [raised]
        yield from (diagnostic_of(mistake, document, path) for mistake in mistakes)
    elif error["type"] == "extra_forbidden":
        key = str(error["loc"][-1])
        fix = keys_at(model, document, path[:-1]).fix_for(key)
        yield Diagnostic("unknown-key", f"unknown key {key!r}", place, fix)
    elif error["type"] == "missing":
        key = str(error["loc"][-1])
        given = error["input"] if isinstance(error["input"], dict) else ()
        if key not in map(keys_at(model, document, path).meant_by, given):  # else only misspelt
            yield Diagnostic("missing-key", f"{key!r} is missing", place, f"add `{key}:`")
    elif expected:
        shown = _shown(error["input"], document.written(*path))
        keys = keys_at(model, document, path) if error["type"] == "model_type" else Keys()
        fix = _fix_for_type(error["type"], error["input"], keys.names)
        message = f"{_subject(path)} must be {expected}, but is {shown}"
        yield Diagnostic("wrong-type", message, place, fix)
    else:
        complaint, fix = _about_value(error, document.written(*path))
        yield Diagnostic("bad-value", f"{_subject(path)} {complaint}", place, fix)


def _about_value(error: ErrorDetails, written: str | None) -> tuple[str, str | None]:
    kind, context = error["type"], error.get("ctx", {})
    if kind == "too_short" and context["min_length"] == 1:
        return "cannot be empty", None
    if kind in _BOUNDS:
        return _BOUNDS[kind].format_map(context).removesuffix(".0"), None
    fix = None
    if kind in ("enum", "literal_error"):
        choices = re.findall(r"'([^']+)'", context["expected"]) or [context["expected"]]
        fix = did_you_mean((written or "").lower(), choices) or f"use one of {', '.join(choices)}"
    return f"cannot be {_shown(error['input'], written)}", fix


def _fix_for_type(kind: str, value: Any, keys: list[str]) -> str | None:
    if kind == "string_type":
        if value is None:
            return "give it a value, in quotes if that is `null` or starts with '#'"
        return "give one value, in quotes if it holds ': ' or starts with a bracket"
    if kind == "bool_type" and str(value).lower() in _OLD_BOOLEANS:
        return f"write {_OLD_BOOLEANS[value.lower()]}"
    if kind == "list_type":
        return "start each item with '- ', or write [first, second]"
    if keys:
        return f"the keys here are {', '.join(keys)}"
    return "write `key: value`, with no '- ' before it" if kind == "dict_type" else None


def _subject(path: KeyPath) -> str:
    if not path:
        return "what starts here"
    return f"an item of {_subject(path[:-1])}" if isinstance(path[-1], int) else repr(path[-1])


def _shown(value: Any, written: str | None) -> str:
    if value is None or value == "":
        return "empty"
    if written is None:
        return "a list" if isinstance(value, list) else "keys with values"
    shown = written if len(written) <= 40 else f"{written[:40]}…"
    return repr(shown) if isinstance(value, str) else shown
