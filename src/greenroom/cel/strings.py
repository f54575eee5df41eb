"""The functions on strings. Positions count code points."""

import string
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from greenroom.cel.conversions import utf8
from greenroom.cel.errors import CelError
from greenroom.cel.limits import check_size

_TO_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_TO_UPPER = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)
# Unicode's White_Space. Python's own idea of it adds four control characters.
_SPACES = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)


@lru_cache(maxsize=256)
def searcher(pattern: str) -> Callable[[bytes], Any]:
    """Raises ValueError with RE2's reason, which quotes the pattern."""
    import re2  # slow to import, and most policies match nothing

    options = re2.Options()
    options.log_errors, options.never_capture = False, True
    try:
        search: Callable[[bytes], Any] = re2.compile(utf8(pattern), options).search
    except re2.error as error:
        reason = error.args[0]
        raise ValueError(
            reason.decode(errors="replace") if type(reason) is bytes else reason
        ) from None
    return search


def matches(text: str, pattern: str) -> bool:
    try:
        search = searcher(pattern)
    except ValueError:
        raise CelError("the pattern is not a regular expression") from None
    return search(utf8(text)) is not None


def lower_ascii(text: str) -> str:
    return text.lower() if text.isascii() else text.translate(_TO_LOWER)


def upper_ascii(text: str) -> str:
    return text.upper() if text.isascii() else text.translate(_TO_UPPER)


def trim(text: str) -> str:
    return text.strip(_SPACES)


def _position(text: str, position: int) -> int:
    if 0 <= position <= len(text):
        return position
    raise CelError("the position is outside the string")


def char_at(text: str, position: int) -> str:
    return text[_position(text, position) : position + 1]


def index_of(text: str, part: str, start: int = 0) -> int:
    return text.find(part, _position(text, start))


def last_index_of(text: str, part: str, start: int | None = None) -> int:
    return text.rfind(part, 0, None if start is None else _position(text, start) + len(part))


def substring(text: str, start: int, end: int | None = None) -> str:
    end = len(text) if end is None else end
    if _position(text, start) > _position(text, end):
        raise CelError("the substring starts after its end")
    return text[start:end]


def replace(text: str, old: str, new: str, limit: int = -1) -> str:
    count = text.count(old) if limit < 0 else min(limit, text.count(old))
    check_size(len(text) + count * (len(new) - len(old)))
    return text.replace(old, new, count)


def split(text: str, separator: str, limit: int = -1) -> list[str]:
    """At most `limit` parts, the last of them holding the rest."""
    if limit == 0:
        return []
    cuts = len(text) if limit < 0 else min(limit - 1, len(text))
    if separator:
        return text.split(separator, cuts)
    return [*text[:cuts], text[cuts:]] if cuts < len(text) else list(text)


def join(parts: Sequence[Any], separator: str = "") -> str:
    if not all(isinstance(part, str) for part in parts):
        raise CelError("join() needs a list of strings")
    check_size(sum(map(len, parts)) + len(separator) * len(parts))
    return separator.join(parts)
