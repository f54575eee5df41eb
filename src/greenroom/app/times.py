"""Times and lengths of time, as options give them."""

from greenroom.core.durations import DAY, nanoseconds_in
from greenroom.core.errors import BadRecordError, GreenroomError
from greenroom.traces.times import time_of


def length_of(text: str, option: str) -> int:
    """Nanoseconds, up to a century."""
    length = nanoseconds_in(text)
    if length is None or not 0 < length <= 36_500 * DAY:
        raise GreenroomError.of(
            "bad-time", f"{option} is {text!r}", "write a length such as 12h or 90d"
        )
    return length


def moment_of(text: str | None, option: str, now: int) -> int | None:
    """A length of time before now, such as `7d`, or a date."""
    if text is None:
        return None
    if (length := nanoseconds_in(text)) is not None:
        return max(0, now - length)
    try:
        if text.strip():
            return time_of(text, option) or 0
    except BadRecordError:
        pass
    fix = "write a length such as 30m, 12h, 7d or 4w, or a date such as 2026-03-01"
    raise GreenroomError.of("bad-time", f"{option} is {text!r}", fix)
