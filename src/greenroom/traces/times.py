"""Times in the spellings that traces use, as nanoseconds since the epoch."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from greenroom.core.errors import BadRecordError
from greenroom.core.message import Json

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LATEST = 2**63 - 1
_NANOSECONDS = 10**17  # a smaller count is of another unit
_NUMBER = re.compile(r"\d{9,20}(\.\d+)?")
_FRACTION = re.compile(r"(?<=:\d\d)[.,](\d+)")
_YEAR_FIRST = re.compile(r"(\d{4})[/.-](\d\d?)[/.-](\d\d?)(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d{4}|(?<!-)\d\d)(?!\d),?")
_NAMED_ZONE = re.compile(r"\s*(UTC|GMT|z)$")
_WITH_WORDS = tuple(
    f"{date}{clock}"
    for date in ("%a, %d %b %Y", "%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y")
    for clock in ("", " %H:%M", " %H:%M:%S", " %H:%M:%S %z")
)
_TWELVE_HOURS = ("%Y-%m-%d %I:%M %p", "%Y-%m-%d %I:%M:%S %p", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S")


def is_day_first(text: str) -> bool | None:
    """Which way round a date that ends in its year must be read; None if it does not show."""
    found = _YEAR_LAST.match(text)
    if found is None or (int(found[1]) > 12) == (int(found[3]) > 12):
        return None
    return int(found[1]) > 12


def time_of(value: Json, name: str, *, day_first: bool | None = None) -> int | None:
    """A date in text, or a count since the epoch whose size shows its unit. No zone is UTC.

    `day_first` settles a date such as 03/04/2026.
    """
    if value is None or value == "" or value != value:  # pandas writes NaN for "none"
        return None
    if type(value) is int and _NANOSECONDS <= value <= _LATEST:
        return value
    if type(value) is str and not _NUMBER.fullmatch(value := value.strip()):
        moment = _from_text(value, name, day_first)
    elif type(value) in (str, int, float) and (number := Decimal(str(value))).is_finite():
        scale = next((10**s for s in (9, 6, 3) if number < 10 ** (20 - s)), 1)
        moment = int(number * scale)
    else:
        moment = None
    if moment is None or moment > _LATEST:
        raise BadRecordError(
            f"`{name}` is {str(value)[:40]!r}, which is not a time; write it as "
            "2026-03-01T12:00:00Z or as seconds since 1970"
        )
    return moment if moment > 0 else None  # exporters write year 1 or zero for "unset"


def _from_text(text: str, name: str, day_first: bool | None) -> int | None:
    fraction = _FRACTION.search(text)
    nanoseconds = int(fraction[1][:9].ljust(9, "0")) if fraction else 0
    moment = _parse(_FRACTION.sub("", text) if fraction else text, name, day_first)
    if moment is None:
        return None
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    return (moment - _EPOCH) // timedelta(seconds=1) * 10**9 + nanoseconds


def _parse(text: str, name: str, day_first: bool | None) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        text = _with_iso_date(_NAMED_ZONE.sub("", text), name, day_first)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    for spelling in _TWELVE_HOURS + _WITH_WORDS:
        try:
            return datetime.strptime(text, spelling)  # noqa: DTZ007 - the caller sets the zone
        except ValueError:
            continue
    return None


def _with_iso_date(text: str, name: str, day_first: bool | None) -> str:
    if found := _YEAR_FIRST.match(text):
        year, month, day = map(int, found.groups())
    elif found := _YEAR_LAST.match(text):
        day, month, year = int(found[1]), int(found[3]), int(found[4])
        year += 2000 if year < 100 else 0
        if month > 12 or (day <= 12 and day_first is False):
            day, month = month, day
        elif day_first is None and day <= 12 and day != month and found[2] != ".":
            raise BadRecordError(
                f"`{name}` is {text!r}, where day and month cannot be told apart; "
                "write it year first, as 2026-03-01"
            )
    else:
        return text
    return f"{year:04}-{month:02}-{day:02}{text[found.end() :]}"
