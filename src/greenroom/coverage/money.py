"""Amounts in a job's arguments, and the fields that look like money."""

import math
import re
from typing import TypeAlias

from greenroom.core.job import Record
from greenroom.core.message import Json
from greenroom.core.names import words_of

Field: TypeAlias = tuple[str, str]  # a function, and a path such as `payment_methods[].amount`

_DECIMAL = re.compile(r"\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\s*", re.ASCII)
_LARGEST = 1e18  # beyond any payment, and sums of such stay finite
_MONEY_WORDS = ("amount", "total", "price", "cost", "fee", "refund", "credit", "charge", "payment")
_CURRENCY_WORDS = frozenset({"cents", "dollars", "usd", "eur", "gbp", "value", "sum"})


def amounts_in(record: Record) -> dict[Field, float]:
    """For each numeric field, the sum of its absolute values over the calls that did not fail.

    Every field is summed at import, so that naming one in map.yaml reads no content again.
    """
    amounts: dict[Field, float] = {}
    for step, content in record.calls():
        if not step.failed and type(content.input) is dict:
            for key, value in content.input.items():
                _add(amounts, step.name, key, value)
    return amounts


def _add(amounts: dict[Field, float], function: str, path: str, value: Json) -> None:
    kind = type(value)
    if kind is str:
        if len(value) > 32 or not _DECIMAL.fullmatch(value):
            return
        value = float(value)
    elif kind is dict:
        for key, inner in value.items():
            _add(amounts, function, f"{path}.{key}", inner)
        return
    elif kind is list:
        for inner in value:
            _add(amounts, function, f"{path}[]", inner)
        return
    elif kind is not int and kind is not float:
        return
    if abs(value) < _LARGEST and math.isfinite(value):
        amounts[function, path] = amounts.get((function, path), 0.0) + abs(value)


def money_rank(path: str) -> int | None:
    """0 for the likeliest name of money; None for one that is not, such as `total_baggages`."""
    words = words_of(path.rpartition(".")[2])
    if len(words) > 1 and words[-1] in _CURRENCY_WORDS:
        words = words[:-2] if words[-2] == "in" else words[:-1]
    return _MONEY_WORDS.index(words[-1]) if words and words[-1] in _MONEY_WORDS else None
