"""What unquoted text means under YAML 1.2's core schema: `no`, dates and `12:30` stay text."""

import math
import re
from typing import TypeAlias

from greenroom.core.codec import whole_text

Scalar: TypeAlias = str | int | float | bool | None

_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
    **{
        sign + word: -math.inf if sign == "-" else math.inf
        for sign in ("", "+", "-")
        for word in (".inf", ".Inf", ".INF")
    },
}
_NUMBER = re.compile(
    r"""(?P<decimal> [-+]?[0-9]+ )
      | (?P<prefixed> 0o[0-7]+ | 0x[0-9a-fA-F]+ )
      | [-+]? (?: \.[0-9]+ | [0-9]+ (?:\.[0-9]*)? ) (?: [eE][-+]?[0-9]+ )?""",
    re.VERBOSE,
)
_SURROGATE = re.compile("[\ud800-\udfff]")


def resolve(text: str) -> Scalar:
    if text in _WORDS:
        return _WORDS[text]
    number = _NUMBER.fullmatch(text) if text[0] in "0123456789+-." else None
    if number is None:
        return text
    if number.lastgroup is None:
        return float(text)
    try:
        return int(text, 10 if number.lastgroup == "decimal" else 0)
    except ValueError:  # thousands of digits, which Python refuses to convert
        return text


def join_surrogates(text: str) -> str:
    """`whole_text`, at no cost for the many scalars that need none."""
    return text if text.isascii() or not _SURROGATE.search(text) else whole_text(text)
