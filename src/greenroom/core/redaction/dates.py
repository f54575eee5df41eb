"""Dates as people write them, so that one is known in every spelling."""

import re
from collections.abc import Iterator
from datetime import date

_MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
_MONTH_NUMBERS = {name[:3].lower(): number for number, name in enumerate(_MONTHS, 1)}

_MONTH = "(?:" + "|".join(f"{name}|{name[:3]}" for name in _MONTHS) + r"|Sept)\.?"
_DAY = r"[0-9]{1,2}(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)[0-9]{2}"
DATE = re.compile(
    rf"(?<![0-9])(?:{_YEAR}[-/.][0-9]{{1,2}}[-/.][0-9]{{1,2}}"
    rf"|[0-9]{{1,2}}[-/.][0-9]{{1,2}}[-/.]{_YEAR}"
    rf"|{_DAY}(?: of)?[ -]{_MONTH},?[ -]{_YEAR}"
    rf"|\b{_MONTH} {_DAY},? {_YEAR})(?![0-9])",
    re.IGNORECASE | re.ASCII,
)
_NAMED_DAY = re.compile(
    rf"\b(?:{_DAY}(?: of)?[ -]?{_MONTH}(?![a-z])|{_MONTH} (?:the )?{_DAY}(?![0-9]))",
    re.IGNORECASE | re.ASCII,
)
_NUMBERED_DAY = re.compile(
    rf"(?<![0-9])(?:([0-9]{{1,2}})/([0-9]{{1,2}})|{_YEAR}([01][0-9])([0-3][0-9])"
    r"|([0-9]{1,2})(?:月|\.(?=[0-9]{1,2}\.))([0-9]{1,2}))(?![0-9])"
)
_NUMBER = re.compile(r"[0-9]+")
_MONTH_NAME = re.compile("|".join(_MONTH_NUMBERS), re.IGNORECASE | re.ASCII)


def readings(text: str) -> list[str]:
    """The ISO dates that the start of the text can mean: 04/05/1990 has two."""
    if not (found := DATE.match(text)):
        return []
    numbers = [int(number) for number in _NUMBER.findall(found[0])]
    if month := _MONTH_NAME.search(found[0]):
        orders = [(numbers[1], _MONTH_NUMBERS[month[0].lower()], numbers[0])]
    elif numbers[0] > 99:
        orders = [(numbers[0], numbers[1], numbers[2])]
    else:
        orders = [(numbers[2], numbers[0], numbers[1]), (numbers[2], numbers[1], numbers[0])]
    return [f"{year}-{month:02d}-{day:02d}" for year, month, day in orders if month <= 12]


def is_date(text: str) -> bool:
    """Whether the text is one date, with or without a year."""
    if DATE.fullmatch(text):
        return bool(readings(text))
    return _NAMED_DAY.fullmatch(text) is not None


def days_in(text: str) -> Iterator[tuple[int, int]]:
    """Each month and day that the text may name. People often leave the year out."""
    for found in DATE.finditer(text):
        yield from ((int(iso[5:7]), int(iso[8:])) for iso in readings(found[0]))
    for found in _NAMED_DAY.finditer(text):
        month, day = _MONTH_NAME.findall(found[0])[0], _NUMBER.findall(found[0])[0]
        yield _MONTH_NUMBERS[month.lower()], int(day)
    for found in _NUMBERED_DAY.finditer(text):
        first, second = (int(number) for number in found.groups() if number)
        yield from ((first, second), (second, first))


def written_like(original: str, day: date) -> str:
    """In words where the original is; else ISO, which nobody can misread."""
    if _MONTH_NAME.search(original):
        return f"{_MONTHS[day.month - 1]} {day.day}, {day.year}"
    return day.isoformat()
