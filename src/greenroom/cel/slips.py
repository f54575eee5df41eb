"""Words for the usual slips: habits from other languages, and from word processors."""

import re
import unicodedata

from greenroom.cel.errors import CelSourceError

_SYMBOLS = {
    "===": "==", "!==": "!=", "<>": "!=", "=>": ">=", "=<": "<=", "=~": ".matches('pattern')",
    "=": "==", "&": "&&", "|": "||", "≥": ">=", "≤": "<=", "≠": "!=", "−": "-", "–": "-", "×": "*",
}  # fmt: skip
_WORDS = {
    "and": "write &&",
    "or": "write ||",
    "not": "write !(a in b) or !(a == b)",
    "is": "write == or !=",
    "if": "write test ? a : b",
    "like": "write a.matches('pattern')",
    "matches": "write a.matches('pattern')",
    "contains": "write a.contains('text'), or 'item' in a",
    "startswith": "write a.startsWith('text')",
    "endswith": "write a.endsWith('text')",
}
_CURLY_QUOTES = "\u2018\u2019\u201c\u201d\u201e\u00ab\u00bb"
_THOUSANDS = re.compile(r"[0-9],[0-9]{3}(?![0-9])")

FOREIGN_NAMES = {
    "True": "true", "TRUE": "true", "False": "false", "FALSE": "false",
    "None": "null", "NULL": "null", "not": "!", "NOT": "!",
}  # fmt: skip
RESERVED = frozenset({
    "as", "break", "const", "continue", "else", "for", "function", "if", "import", "let", "loop",
    "namespace", "package", "return", "var", "void", "while",
})  # fmt: skip


def stray_character(source: str, offset: int) -> CelSourceError:
    for written, meant in _SYMBOLS.items():
        if source.startswith(written, offset):
            return CelSourceError(f"'{written}' is not an operator", offset, f"write {meant}")
    character = source[offset]
    if character in _CURLY_QUOTES:
        return CelSourceError("this quote is curly", offset, "use straight quotes: ' or \"")
    if not character.isprintable():
        name = unicodedata.name(character, "control character").lower()
        message = f"there is an invisible character here (U+{ord(character):04X}, {name})"
        return CelSourceError(message, offset, "delete it, or type a plain space")
    fix = None
    if source.startswith("${", offset):
        fix = "write the expression without ${ and }"
    elif unicodedata.category(character) == "Sc":
        fix = "write an amount without its currency sign"
    elif character == "#":
        fix = "start a comment with //"
    elif character == "`":
        fix = "put text in ' or \" quotes"
    elif character.isalpha():
        fix = "put text in quotes, and write such a key as in args['größe']"
    return CelSourceError(f"unexpected '{character}'", offset, fix)


def thousands_comma(source: str, comma: int) -> CelSourceError | None:
    if comma > 0 and _THOUSANDS.match(source, comma - 1):
        return CelSourceError("a number cannot hold a comma", comma, "write 1000, not 1,000")
    return None


def fix_after_value(source: str, start: int, end: int) -> str | None:
    """For a token that follows a whole value, where an operator should."""
    text = source[start:end]
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if text.lower() == "in":
        return "write in"
    if source[start - 1] in "0123456789" and text[0].isalpha():
        return "write a number in digits alone, and a length of time as in duration('90m')"
    if text == ",":
        return "write a list in square brackets"
    if text in (")", "]", "}"):
        return "remove it, or add the bracket that opens it"
    return "join two tests with && or ||" if text[0].isalnum() else None
