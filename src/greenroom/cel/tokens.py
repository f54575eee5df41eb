"""From source text to tokens, with the values of numbers and strings."""

import math
import re
from typing import Any

from msgspec import Struct

from greenroom.cel.conversions import utf8
from greenroom.cel.errors import CelSourceError
from greenroom.cel.slips import stray_character
from greenroom.cel.values import UINT_MAX, Uint

KEYWORDS = {"true": True, "false": False, "null": None}
QUOTED_FIELD = r"[A-Za-z0-9_.\-/ ]+"

_TOKEN = re.compile(
    rf"""(?:[ \t\n\r\f]+|//[^\n]*)*+(?:
      (?P<quote>(?:[bB][rR]?|[rR])?(?:'''|\"\"\"|'|"))
    | (?P<name>[A-Za-z_]\w*)
    | (?P<double>\d*+\.\d+(?:[eE][+-]?\d+)?|\d++[eE][+-]?\d+)
    | (?P<whole>(?:0[xX][0-9a-fA-F]+|\d+)[uU]?)
    | (?P<symbol>[-+*/%?:.,()\[\]{{}}]|&&|\|\||(?!<>)(?:[=!<>]=|[!<>])(?!=))
    | (?P<field>`{QUOTED_FIELD}`)
    | (?P<end>\Z)
    | (?P<stray>.))""",
    re.VERBOSE | re.ASCII | re.DOTALL,
)
_ESCAPE = re.compile(
    r"\\(?:([0-3][0-7]{2})|[xX]([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|(.))", re.DOTALL
)
_LETTER_ESCAPES = dict(zip("abfnrtv\\?\"'`", "\a\b\f\n\r\t\v\\?\"'`", strict=True))
_MAX_DIGITS = 100


class Token(Struct):
    kind: str  # name, field, constant or end; a symbol, or `in`, is its own kind
    value: Any
    start: int
    end: int


def tokenize(source: str) -> list[Token]:
    """The last token is `end`."""
    tokens: list[Token] = []
    position = 0
    while True:
        found = _TOKEN.match(source, position)
        assert found and found.lastgroup  # the last two choices match anything
        kind = found.lastgroup
        text, (start, end) = found[kind], found.span(kind)
        if kind == "symbol" or text == "in":
            token = Token(text, text, start, end)
        elif text in KEYWORDS:
            token = Token("constant", KEYWORDS[text], start, end)
        elif kind == "name":
            token = Token(kind, text, start, end)
        elif kind == "quote":
            token = _string(source, start, end)
        elif kind in ("whole", "double"):
            token = Token("constant", _number(kind, text, start), start, end)
        elif kind == "field":
            token = Token(kind, text[1:-1], start, end)
        elif kind == "end":
            return [*tokens, Token(kind, None, position, position)]
        else:
            raise stray_character(source, start)
        tokens.append(token)
        position = token.end


def too_large(start: int) -> CelSourceError:
    return CelSourceError("this number does not fit in 64 bits", start, "add .0 to make a double")


def _number(kind: str, text: str, start: int) -> int | float:
    if kind == "double":
        if math.isinf(float(text)):
            raise CelSourceError("this number is too large", start)
        return float(text)
    digits = text.rstrip("uU")
    if len(digits) > _MAX_DIGITS:
        raise too_large(start)
    number = int(digits, 16 if digits[1:2] in ("x", "X") else 10)
    if number > UINT_MAX:
        raise too_large(start)
    return number if digits == text else Uint(number)


def _string(source: str, start: int, inside: int) -> Token:
    opening = source[start:inside]
    quote = opening.lstrip("bBrR")
    is_raw, is_bytes = "r" in opening.lower(), "b" in opening.lower()
    found = _BODIES[quote, is_raw].match(source, inside)
    if not found:
        fix = f"end it with {quote}" + (" on the same line" if "\n" in source.rstrip() else "")
        raise CelSourceError("this string is never closed", start, fix)
    body = found[1]
    value: str | bytes
    if is_raw or "\\" not in body:
        value = utf8(body) if is_bytes else body
    else:
        value = _unescape(body, inside, is_bytes)
    return Token("constant", value, start, found.end())


def _body(quote: str, is_raw: bool) -> re.Pattern[str]:
    plain = "." if len(quote) == 3 else r"[^\r\n]"
    character = plain if is_raw else rf"\\.|(?!\\){plain}"
    return re.compile(rf"((?:(?!{quote})(?:{character}))*+){quote}", re.DOTALL)


_BODIES = {
    (quote, is_raw): _body(quote, is_raw)
    for quote in ("'", '"', "'''", '"""')
    for is_raw in (False, True)
}


def _unescape(body: str, offset: int, is_bytes: bool) -> str | bytes:
    parts, done = [], 0
    for escape in _ESCAPE.finditer(body):
        plain = body[done : escape.start()]
        # Bytes are gathered as one character each.
        parts += [utf8(plain).decode("latin-1") if is_bytes else plain]
        parts += [_escaped(escape, offset + escape.start(), is_bytes)]
        done = escape.end()
    if is_bytes:
        return "".join(parts).encode("latin-1") + utf8(body[done:])
    return "".join(parts) + body[done:]


def _escaped(escape: re.Match[str], offset: int, is_bytes: bool) -> str:
    octal, byte, short, long, letter = escape.groups()
    if letter in _LETTER_ESCAPES:
        return _LETTER_ESCAPES[letter]
    if letter:
        shown = escape[0] if letter.isprintable() else "this backslash"
        fix = "double the backslash, or put r before the opening quote"
        raise CelSourceError(f"{shown} is not an escape", offset, fix)
    code = int(octal, 8) if octal else int(byte or short or long, 16)
    if is_bytes and (short or long):
        raise CelSourceError(f"bytes cannot hold {escape[0]}", offset, r"write each byte as \xFF")
    if code > 0x10FFFF or (short and 0xD800 <= code <= 0xDFFF):
        fix = r"write the character itself, or its whole code, as in \U0001F600"
        raise CelSourceError(f"{escape[0]} is not a character", offset, fix)
    return chr(code)
