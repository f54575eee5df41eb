"""Times and lengths of time, as options give them."""

import re

from greenroom.core.errors import BadRecordError, GreenroomError
from greenroom.traces.times import time_of

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_LENGTH = re.compile(r"([0-9]{1,9})([smhdw])")


def length_of(text: str, option: str) -> int:
    """Nanoseconds, up to a century."""
    length = _LENGTH.fullmatch(text.strip())
    if (
        length is None
        or not 0 < (seconds := int(length[1]) * _SECONDS[length[2]]) <= 36_500 * 86400
    ):
        raise GreenroomError.of(
            "bad-time", f"{option} is {text!r}", "write a length such as 12h or 90d"
        )
    return seconds * 10**9


def moment_of(text: str | None, option: str, now: int) -> int | None:
    """A length of time before now, such as `7d`, or a date."""
    if text is None:
        return None
    if length := _LENGTH.fullmatch(text.strip()):
        return max(0, now - int(length[1]) * _SECONDS[length[2]] * 10**9)
    try:
        if text.strip():
            return time_of(text, option) or 0
    except BadRecordError:
        pass
    fix = "write a length such as 30m, 12h, 7d or 4w, or a date such as 2026-03-01"
    raise GreenroomError.of("bad-time", f"{option} is {text!r}", fix)
