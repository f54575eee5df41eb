"""Lengths of time, in nanoseconds and as people write them."""

import re

SECOND = 10**9
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
_UNITS = {"w": 7 * DAY, "d": DAY, "h": HOUR, "m": MINUTE, "s": SECOND}
_PART = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,9})?)([smhdw])")
_LENGTH = re.compile(f"(?:{_PART.pattern}){{1,5}}")


def nanoseconds_in(text: str) -> int | None:
    """`90s`, `1.5h` or `1h30m`; None for anything else."""
    if not _LENGTH.fullmatch(text.strip()):
        return None
    return sum(round(float(number) * _UNITS[unit]) for number, unit in _PART.findall(text))
