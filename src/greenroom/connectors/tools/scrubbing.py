"""Keeps the values of credentials out of what a tool answers."""

import base64
import html
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote, quote_plus

_LONG = 8  # a shorter value is part of too many words, and is looked for as a word of its own
_SHORTEST_SETTING = 6  # below this lie `1`, `true` and `debug`
_INNER = re.compile(
    r"""(?i:bearer|token|basic|bot)\ +(\S+)
    | [\w+]+://[^:/@]*:([^@]+)@.*  # a URL's password
    | ([^:]+):                     # a key as the user, with no password
    | [^:]*:(?!//)(.+)             # user:password
    """,
    re.VERBOSE,
)


class Secrets:
    """Both mappings go from a variable's name to its value. `passed` are variables that a program
    is given, which may be mere settings."""

    def __init__(self, credentials: Mapping[str, str], passed: Mapping[str, str]) -> None:
        self._marks = {
            form: f"[redacted:{name}]"
            for name, value in {**passed, **credentials}.items()
            for secret in _parts(value)
            if name in credentials or len(secret) >= _SHORTEST_SETTING
            for form in _forms(secret)
        }
        longest_first = sorted(self._marks, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(_pattern, longest_first)))

    def without(self, value: Any) -> Any:
        """Plain JSON, with a mark in place of each secret."""
        return self._scrubbed(value) if self._marks else value

    def _scrubbed(self, value: Any) -> Any:
        kind = type(value)
        if kind is str:
            if not any(form in value for form in self._marks):  # many times quicker than a search
                return value
            return self._pattern.sub(lambda found: self._marks[found[0]], value)
        if kind is dict:
            return {self._scrubbed(key): self._scrubbed(part) for key, part in value.items()}
        if kind is list:
            return [self._scrubbed(part) for part in value]
        return self._marks.get(str(value), value) if kind is int else value


def _parts(value: str) -> set[str]:
    """The value, and what in it is secret by itself."""
    value = value.strip()
    found = {value, *(line for line in value.splitlines() if len(line) >= 2 * _LONG)}
    if inner := _INNER.fullmatch(value):
        found.update(part for part in inner.groups() if part)
    return found - {""}


def _forms(secret: str) -> Iterator[str]:
    raw = secret.encode(errors="surrogateescape")
    yield from (secret, html.escape(secret))
    yield from (escaped := json.dumps(secret)[1:-1], escaped.replace("/", "\\/"))
    for quoted in (quote(raw, safe=""), quote(raw), quote_plus(raw)):
        yield from (quoted, re.sub("%..", lambda found: found[0].lower(), quoted))
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield from (whole := encode(raw).decode(), whole.rstrip("="))
        # Inside longer base64 a value starts at any of three offsets, and shares its ends.
        for offset in range(3):
            text = encode(bytes(offset) + raw).decode()
            core = text[(offset * 4 + 2) // 3 : (offset + len(raw)) * 4 // 3]
            if len(core) >= _LONG:
                yield core


def _pattern(form: str) -> str:
    text = re.escape(form)
    return text if len(form) >= _LONG else f"(?<![A-Za-z0-9]){text}(?![A-Za-z0-9])"
