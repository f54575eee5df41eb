"""CSV in which no cell runs as a formula."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain

# Apostrophes that were already there count, so that taking one off always restores the text.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]|^\s')


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """RFC 4180 text. None is an empty cell, and numbers stay numbers."""
    return "".join(",".join(map(_cell, row)) + "\r\n" for row in chain([header], rows))


def unguarded(cell: str) -> str:
    """A cell without the apostrophe that kept it from running as a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _cell(value: object) -> str:
    if value is None:
        return ""
    text = str(value)
    if not isinstance(value, int | float) and _FORMULA.match(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
