"""Secrets that are written out in a file. What merely names one is none."""

import base64
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from greenroom.core.diagnostic import Diagnostic
from greenroom.core.message import Json
from greenroom.core.redaction.kinds import Kind
from greenroom.core.redaction.labels import PASSWORD, label_of, labelled
from greenroom.core.redaction.shapes import SECRETS, shaped
from greenroom.spec.base import KeyPath
from greenroom.spec.flow.steps import CommandStep, Flow
from greenroom.spec.flow.walking import templates_of, walk
from greenroom.spec.plugin import Lines

MASK = "[redacted]"
_STANDS_FOR_ONE = re.compile(r"[A-Z]+(?:_[A-Z0-9]+)+|[A-Z]+|[/<].*|.*(?:\$\{|\{\{).*|[xX*.]+")
_KEY_LIKE = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z])[\w+/=~-]{12,}")


class Literal(NamedTuple):
    line: int | None
    value: str


def in_text(text: str) -> Iterator[Literal]:
    """By a secret's own shape, or by the word before it. Comments count."""
    found = [one for one in shaped(text, SECRETS) if _is_real(text, one.start, one.stop)]
    for one in labelled(text):
        value = text[one.start : one.stop]
        if one.kind is Kind.SECRET and _KEY_LIKE.fullmatch(value) and _is_own(value):
            found.append(one)
    line, at = 1, 0
    for one in sorted(found):
        line, at = line + text.count("\n", at, one.start), one.start
        yield Literal(line, text[one.start : one.stop])


def in_flow(flow: Flow, lines: Lines) -> Iterator[Literal]:
    """What only its parsed steps show: a password under its key, an option and its value."""
    for path, step in walk(flow.steps):
        for below, template in templates_of(step):
            for at, text in _texts(template.written, (*path, *below)):
                found = [text] if _is_password(str(at[-1]), text) else _values(text)
                yield from (Literal(lines.place(*at).line, one) for one in found)
        if isinstance(step, CommandStep):
            line = lines.place(*path, "command").line
            words = " ".join(str(word.written) for word in step.command)
            yield from (Literal(line, one) for one in _values(words))


def masked(found: Diagnostic, secrets: Iterable[str] = ()) -> Diagnostic:
    def mask(text: str) -> str:
        for secret in sorted({*secrets, *_values(text)}, key=lambda one: (-len(one), one)):
            text = text.replace(secret, MASK).replace(repr(secret)[1:-1], MASK)
        return text

    return replace(found, message=mask(found.message), fix=found.fix and mask(found.fix))


def _values(text: str) -> list[str]:
    return [one.value for one in in_text(text)]


def _texts(value: Json, path: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(part, (*path, key))


def _is_own(value: str) -> bool:
    return _STANDS_FOR_ONE.fullmatch(value) is None


def _is_password(key: str, text: str) -> bool:
    is_one_word = len(text) >= 4 and len(text.split()) == 1
    return label_of(key) is PASSWORD and is_one_word and _is_own(text)


def _is_real(text: str, start: int, stop: int) -> bool:
    """Prose has "Basic HTTP2 auth" and "a bearer JWT-token" too."""
    value, before = text[start:stop], text[max(start - 7, 0) : start].lower()
    if before.endswith("basic "):
        try:
            return ":" in base64.b64decode(value, validate=True).decode()
        except ValueError:
            return False
    is_long_enough = before != "bearer " or _KEY_LIKE.match(value.replace(".", ""))
    return bool(is_long_enough) and _is_own(value)
