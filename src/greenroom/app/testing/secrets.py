"""The secrets that this process holds, which must reach no recording and no report."""

import re
from collections.abc import Mapping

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
