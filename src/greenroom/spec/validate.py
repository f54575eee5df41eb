"""Plain data to a model, with each of pydantic's errors retold in plain words at its line."""

import copy
import re
from collections.abc import Iterator
from typing import Any, TypeVar, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from greenroom.core.diagnostic import Diagnostic, did_you_mean
from greenroom.spec.base import Authored, MistakeError
from greenroom.spec.document import Document
from greenroom.spec.plugin import KeyPath

Model = TypeVar("Model", bound=Authored)

_EXPECTED = {
    "string_type": "text",
    "bool_type": "true or false",
    "int_type": "a whole number",
    "list_type": "a list",
    "dict_type": "keys with values",
    "model_type": "keys with values",
}
_OLD_BOOLEANS = {"yes": "true", "on": "true", "no": "false", "off": "false"}


def validate(model: type[Model], document: Document, problems: list[Diagnostic]) -> Model | None:
    """The model; or None, with what is wrong added to `problems`."""
    data = {} if document.data is None else document.data
    try:
        return model.model_validate(data)
    except ValidationError as failure:
        data = _with_text_as_written(data, document, failure.errors())
    try:
        return model.model_validate(data)
    except ValidationError as failure:
        found = (_retell(error, model, document) for error in failure.errors())
        problems += filter(None, found)
        return None


def _with_text_as_written(data: Any, document: Document, errors: list[ErrorDetails]) -> Any:
    """A number or boolean where only text can stand is that text: `id: 007`, `contains: 42.50`."""
    data = copy.copy(data)
    copied: set[KeyPath] = set()  # an alias may share a part with a place that wants the number
    for error in errors:
        if error["type"] != "string_type" or not isinstance(error["input"], int | float):
            continue
        path = document.reach(error["loc"])
        around = data
        for depth, key in enumerate(path[:-1], 1):
            if path[:depth] not in copied:
                copied.add(path[:depth])
                around[key] = copy.copy(around[key])
            around = around[key]
        around[path[-1]] = document.written(*path)
    return data


def _retell(error: ErrorDetails, model: type[Authored], document: Document) -> Diagnostic | None:
    kind, path, context = error["type"], document.reach(error["loc"]), error.get("ctx", {})
    place = document.place(*path)
    if isinstance(mistake := context.get("error"), MistakeError):
        if mistake.key is not None:
            place = document.place(*path, mistake.key)
        return Diagnostic(mistake.code, str(mistake), place, mistake.fix)
    if kind == "extra_forbidden":
        key = str(path[-1])
        fix = _fix_for_key(key, _keys_at(model, document, path[:-1]))
        return Diagnostic("unknown-key", f"unknown key {key!r}", place, fix)
    if kind == "missing":
        key = str(error["loc"][-1])
        known = _keys_at(model, document, path)
        if any(_fix_for_key(given, known) == did_you_mean(key, known) for given in error["input"]):
            return None  # it is only misspelt, which is reported
        return Diagnostic("missing-key", f"{key!r} is missing", place, f"add `{key}:`")

    subject, value = _subject(path), error["input"]
    written = document.written(*path)
    if kind in ("enum", "literal_error"):
        choices = re.findall(r"'([^']+)'", context["expected"])
        fix = did_you_mean((written or "").lower(), choices) or f"use one of {', '.join(choices)}"
        message = f"{subject} cannot be {_shown(value, written)}"
        return Diagnostic("bad-value", message, place, fix)
    if kind == "greater_than_equal":
        return Diagnostic("bad-value", f"{subject} must be at least {context['ge']}", place)
    if kind not in _EXPECTED:
        return Diagnostic("bad-value", f"{subject} cannot be {_shown(value, written)}", place)
    message = f"{subject} must be {_EXPECTED[kind]}, but is {_shown(value, written)}"
    keys = _keys_at(model, document, path) if kind == "model_type" else []
    return Diagnostic("wrong-type", message, place, _fix_for_type(kind, value, keys))


def _fix_for_key(key: str, known: list[str]) -> str:
    if ":" in key and key.partition(":")[0] in known:
        return "put a space after the colon"
    return did_you_mean(key.lower(), known) or f"the keys here are {', '.join(known)}"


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


def _keys_at(model: type[Authored], document: Document, path: KeyPath) -> list[str]:
    """The keys that are allowed in the mapping at a path."""
    if not path:
        return [field.alias or name for name, field in model.model_fields.items()]
    fields = {field.alias or name: field for name, field in model.model_fields.items()}
    annotation = fields[str(path[0])].annotation
    depth = 2 if getattr(annotation, "__origin__", None) in (list, dict) else 1
    for key in path[:depth]:
        document = document.part(key)
    candidates = list(_models_in(annotation))
    if len(candidates) > 1:  # checks, each of which is known by its first key
        candidates = [kind for kind in candidates if next(iter(kind.model_fields)) in document.data]
    return _keys_at(candidates[0], document, path[depth:])


def _models_in(annotation: Any) -> Iterator[type[Authored]]:
    if isinstance(annotation, type) and issubclass(annotation, Authored):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
