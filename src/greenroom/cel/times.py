"""Timestamps and durations, to the nanosecond: their text, their ranges and their parts."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from greenroom.cel.errors import CelError
from greenroom.cel.values import Duration, Timestamp

SECOND = 10**9
UNITS = {
    "h": 3600 * SECOND,
    "m": 60 * SECOND,
    "s": SECOND,
    "ms": 10**6,
    "us": 1000,
    "µs": 1000,
    "ns": 1,
}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEAR_1, _YEAR_10000 = -62_135_596_800 * SECOND, 253_402_300_800 * SECOND
_LONGEST = 315_576_000_000 * SECOND  # 10,000 years

_TIMESTAMP = re.compile(
    r"(\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):\d\d:\d\d)(?:\.(\d+))?(Z|[+-]\d\d:[0-5]\d)", re.ASCII
)
_AMOUNT = re.compile(r"(?=\.?\d)(\d{0,30})(?:\.(\d{0,30}))?(h|ms|m|s|us|µs|ns)", re.ASCII)
_OFFSET = re.compile(r"([+-]?)([01]\d|2[0-3]):([0-5]\d)", re.ASCII)
_MAX_DURATION_TEXT = 200
_MAX_ZONE_NAME = 64

CALENDAR_PARTS: dict[str, Callable[[datetime], int]] = {
    "getFullYear": lambda moment: moment.year,
    "getMonth": lambda moment: moment.month - 1,
    "getDate": lambda moment: moment.day,
    "getDayOfMonth": lambda moment: moment.day - 1,
    "getDayOfWeek": lambda moment: moment.isoweekday() % 7,
    "getDayOfYear": lambda moment: moment.timetuple().tm_yday - 1,
    "getHours": lambda moment: moment.hour,
    "getMinutes": lambda moment: moment.minute,
    "getSeconds": lambda moment: moment.second,
    "getMilliseconds": lambda moment: moment.microsecond // 1000,
}
DURATION_PARTS: dict[str, Callable[[Duration], int]] = {
    "getHours": lambda span: _whole(span.nanos, "h"),
    "getMinutes": lambda span: _whole(span.nanos, "m"),
    "getSeconds": lambda span: _whole(span.nanos, "s"),
    "getMilliseconds": lambda span: _whole(span.nanos - _whole(span.nanos, "s") * SECOND, "ms"),
}


def _whole(nanos: int, unit: str) -> int:
    return nanos // UNITS[unit] if nanos >= 0 else -(-nanos // UNITS[unit])


def checked_timestamp(nanos: int) -> Timestamp:
    if _YEAR_1 <= nanos < _YEAR_10000:
        return Timestamp(nanos)
    raise CelError("the timestamp is outside the years 1 to 9999")


def checked_duration(nanos: int) -> Duration:
    if abs(nanos) <= _LONGEST:
        return Duration(nanos)
    raise CelError("the duration is longer than 10,000 years")


def read_timestamp(text: str) -> Timestamp:
    if found := _TIMESTAMP.fullmatch(text.upper()):
        clock, fraction, offset = found.groups("")
        try:
            seconds = (datetime.fromisoformat(clock + offset) - _EPOCH) // timedelta(seconds=1)
        except ValueError:
            raise CelError("the timestamp names a day or a time that does not exist") from None
        return checked_timestamp(seconds * SECOND + int(fraction[:9].ljust(9, "0")))
    raise CelError("a timestamp needs a date, a time and an offset, as in 2027-03-01T09:30:00Z")


def read_duration(text: str) -> Duration:
    amounts = text[1:] if text.startswith(("+", "-")) else text
    if amounts == "0":
        return Duration(0)
    if not 0 < len(amounts) <= _MAX_DURATION_TEXT or _AMOUNT.sub("", amounts):
        raise CelError("a duration needs numbers with the units h, m, s, ms, us or ns, as in 1h30m")
    nanos = sum(
        int(whole + fraction) * UNITS[unit] // 10 ** len(fraction)
        for whole, fraction, unit in _AMOUNT.findall(amounts)
    )
    return checked_duration(-nanos if text.startswith("-") else nanos)


def _fraction(nanos: int) -> str:
    """None, three, six or nine digits."""
    return f".{nanos % SECOND:09}".removesuffix("000").removesuffix("000").removesuffix(".000")


def timestamp_text(stamp: Timestamp) -> str:
    clock = moment_of(stamp).replace(tzinfo=None).isoformat(timespec="seconds")
    return f"{clock}{_fraction(stamp.nanos)}Z"


def duration_text(span: Duration) -> str:
    sign, nanos = "-" if span.nanos < 0 else "", abs(span.nanos)
    return f"{sign}{nanos // SECOND}{_fraction(nanos)}s"


def moment_of(stamp: Timestamp, zone: str = "UTC") -> datetime:
    try:
        return (_EPOCH + timedelta(microseconds=stamp.nanos // 1000)).astimezone(time_zone(zone))
    except OverflowError:
        raise CelError("the timestamp is outside the years 1 to 9999 in that time zone") from None


def time_zone(name: str) -> tzinfo:
    if name == "UTC":
        return UTC
    if found := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3]))
        return timezone(-offset if found[1] == "-" else offset)
    from zoneinfo import ZoneInfo  # slow to import, and seldom needed

    # "localtime" is the machine's own zone, on which no result may depend.
    if len(name) <= _MAX_ZONE_NAME and name[:1].isupper():
        with suppress(KeyError, ValueError, OSError):
            return ZoneInfo(name)
    raise CelError("a time zone is a name such as Europe/Paris, or an offset such as +02:00")
