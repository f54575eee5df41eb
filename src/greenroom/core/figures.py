"""Numbers and times as people read them."""

from datetime import UTC, datetime

from greenroom.core.durations import SECOND

NOT_MEASURED = "not measured"


def percent(share: float | None) -> str:
    """A whole percentage that never rounds to a false 0% or 100%."""
    if share is None:
        return NOT_MEASURED
    whole = int(share * 100 + 0.5)
    if whole == 0 and share > 0:
        return "<1%"
    if whole == 100 and share < 1:
        return ">99%"
    return f"{whole}%"


def points(gain: float) -> str:
    """A rise of the score, in percentage points."""
    return "+<0.1" if 0 < gain < 0.0005 else f"+{gain * 100:.1f}"


def amount(money: float) -> str:
    """Money has no currency here: it is in whatever unit the tool takes."""
    return f"{money:,.0f}" if money == round(money) else f"{money:,.2f}"


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def timestamp(nanoseconds: int) -> str:
    """RFC 3339 in UTC, with as many decimals as the time has."""
    seconds, rest = divmod(nanoseconds, SECOND)
    decimals = f".{rest:09d}".rstrip("0") if rest else ""
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%S}{decimals}Z"


def to_the_second(nanoseconds: int) -> str:
    """A timestamp without decimals, so that it sorts as text."""
    return timestamp(nanoseconds // SECOND * SECOND)


def moment(at: str) -> str:
    """An RFC 3339 time as `4 Mar 2026, 09:30 UTC`. Other text is left as it is."""
    try:
        time = datetime.fromisoformat(at)
    except ValueError:
        return at
    if time.tzinfo is None:
        return at
    time = time.astimezone(UTC)
    return f"{time.day} {time:%b %Y, %H:%M} UTC"
