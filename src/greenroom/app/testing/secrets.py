"""The secrets that this process holds, which must reach no recording and no report."""

import re
from collections.abc import Mapping
from typing import TypeVar

import msgspec

from greenroom.core.codec import encoded

T = TypeVar("T", bound=msgspec.Struct)
_PASSWORD = re.compile(r"PASSWORD|PASSWD|SECRET|(?:^|_)PASS(?:_|$)")
_KEY = re.compile(r"(?:^|_)(?:KEY|APIKEY|TOKEN|CREDENTIAL)S?(?:_|$)")
_NAMES_ANOTHER_THING = re.compile(r"_(?:FILE|PATH|DIR|NAME|URL|SOCK)$")
_SHORTEST = 8


def secrets_in(environment: Mapping[str, str]) -> list[str]:
    """The longest first. A key that is a plain word stands for "none needed"."""
    found = {
        value
        for name, value in ((name.upper(), value) for name, value in environment.items())
        if len(value) >= _SHORTEST and not _NAMES_ANOTHER_THING.search(name)
        if _PASSWORD.search(name) or (_KEY.search(name) and not value.isalpha())
    }
    return sorted(found, key=len, reverse=True)


def without_secrets(result: T, environment: Mapping[str, str]) -> T:
    """A failure quotes an answer, and an answer can echo a key."""
    data = whole = encoded(result)[1]
    for secret in secrets_in(environment):
        data = data.replace(encoded(secret)[1][1:-1], b"[redacted]")
    try:
        return result if data == whole else msgspec.json.decode(data, type=type(result))
    except ValueError:  # the "secret" is a word of the report's own
        return result
