"""What is redacted, when two values are the same, and what stands in for each."""

import re
import unicodedata
from datetime import date, timedelta
from enum import StrEnum
from ipaddress import IPv4Address, IPv6Address
from typing import NamedTuple

from greenroom.core.redaction import dates
from greenroom.core.redaction.words import fold


class Kind(StrEnum):
    SECRET = "secret"
    EMAIL = "email"
    PHONE = "phone"
    CARD = "card"
    IBAN = "iban"
    SSN = "ssn"
    IP_ADDRESS = "ip_address"
    NAME = "name"
    BIRTH_DATE = "birth_date"
    ADDRESS = "address"
    POSTCODE = "postcode"
    ID_NUMBER = "id_number"  # of a passport, a licence, a bank account and the like
    CUSTOM = "custom"  # named by the user


class Span(NamedTuple):
    """A value's place in a text."""

    start: int
    stop: int
    kind: Kind
    identity: str


_DIGIT = re.compile(r"[0-9]")
_LETTER_OR_DIGIT = re.compile(r"[0-9A-Za-z]")


def digits_of(text: str) -> str:
    return "".join(_DIGIT.findall(text))


def identity_of(kind: Kind, value: str) -> str:
    """What the spellings of one value have in common."""
    match kind:
        case Kind.SECRET:
            return value
        case Kind.PHONE:
            return digits_of(value)[
                -9:
            ]  # before these, the national and international forms differ
        case Kind.CARD | Kind.SSN:
            return digits_of(value)
        case Kind.IBAN | Kind.POSTCODE:
            return value.replace(" ", "").upper()
        case Kind.BIRTH_DATE:
            return next(iter(dates.readings(value)), value)
        case Kind.EMAIL:
            return value.casefold().replace("%40", "@")
        case _:
            return " ".join(value.casefold().split())


def placeholder(kind: Kind, number: int, original: str) -> str:
    """A plainly false value, laid out like the original so that a tool would still take it."""
    original = unicodedata.normalize("NFKC", original)  # full-width digits are digits
    match kind:
        case Kind.EMAIL:
            return f"user{number}{'@' if '@' in original else '%40'}example.com"
        case Kind.PHONE:
            length = min(len(digits_of(original)), 10)
            return _overwrite(original, f"555{number:0{length - 3}d}", _DIGIT)
        case Kind.CARD:
            body = f"4{number:0{len(digits_of(original)) - 2}d}"
            return _overwrite(original, body + str(-luhn_sum(body + "0") % 10), _DIGIT)
        case Kind.IBAN:
            return _iban(number, original)
        case Kind.SSN:
            return _overwrite(original, f"{number:09d}", _DIGIT)
        case Kind.IP_ADDRESS:
            return _ip_address(number, original)
        case Kind.BIRTH_DATE:
            return dates.written_like(original, date(1899, 12, 31) + timedelta(number))
        case Kind.ADDRESS:
            return f"{number} Example Street"
        case Kind.POSTCODE:
            return f"{number:05d}"
        case Kind.ID_NUMBER:
            return f"X{number:08d}"
        case Kind.SECRET:
            return f"redacted-secret-{number}"
        case _:
            return f"redacted-{number}"


def luhn_sum(digits: str) -> int:
    """A card number's is a multiple of ten."""
    doubled = (sum(divmod(int(digit) * 2, 10)) for digit in digits[-2::-2])
    return sum(map(int, digits[::-2])) + sum(doubled)


def iban_remainder(iban: str) -> int:
    """A valid IBAN's is 1."""
    return int("".join(str(int(character, 36)) for character in iban[4:] + iban[:4])) % 97


def _iban(number: int, original: str) -> str:
    compact = "".join(_LETTER_OR_DIGIT.findall(fold(original))).upper()
    country, account = compact[:2], f"{number:0{len(compact) - 4}d}"
    check = 98 - iban_remainder(f"{country}00{account}")
    return _overwrite(original, f"{country}{check:02d}{account}", _LETTER_OR_DIGIT)


def _ip_address(number: int, original: str) -> str:
    """From the ranges that are reserved for documentation and for benchmarks."""
    if ":" in original:
        return str(IPv6Address("2001:db8::") + number)
    return str(IPv4Address("192.0.2.0" if number < 255 else "198.18.0.0") + number)


def _overwrite(original: str, characters: str, slot: re.Pattern[str]) -> str:
    """The original with its last slots holding the characters, and its punctuation kept."""
    result = list(original)
    places = [match.start() for match in slot.finditer(original)]
    for place, character in zip(reversed(places), reversed(characters), strict=False):
        result[place] = character
    return "".join(result)
