"""Amounts in a job's arguments, and the fields that look like money."""

import re
from collections.abc import Iterable
from typing import TypeAlias

from greenroom.core.job import Step
from greenroom.core.message import Json
from greenroom.core.names import words_of

Field: TypeAlias = tuple[str, str]  # a function, and a path such as `payment_methods[].amount`

_CURRENCY = r"(?:[$€£¥₹]|USD|EUR|GBP|CHF|JPY)"
_NEAR_A_NUMBER = re.compile(
    r"\s*(?:([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
    rf"|-?{_CURRENCY} ?-?\d[\d.,' ]*|-?\d[\d.,' ]* ?{_CURRENCY}|-?\d[\d.]*,[\d.,]+)\s*",
    re.ASCII,
)
_LARGEST = 1e18  # beyond any payment, and sums of such stay finite
_MONEY_WORDS = ("amount", "total", "price", "cost", "fee", "refund", "credit", "charge", "payment")
_CURRENCY_WORDS = frozenset({"cents", "dollars", "usd", "eur", "gbp", "value", "sum"})


class Amounts:
    """For each numeric field, the sum of its absolute values over the calls that did not fail.

    Every field is summed at import, so that naming one in map.yaml reads no content again.
    """

    __slots__ = ("sums", "unread")

    def __init__(self, calls: Iterable[tuple[Step, Json]]) -> None:
        """Each call is a tool step and its arguments."""
        self.sums: dict[Field, float] = {}
        self.unread: set[Field] = set()  # with a currency or separators: no guess is made
        for step, arguments in calls:
            if not step.failed and type(arguments) is dict:
                for key, value in arguments.items():
                    self._add(step.name, key, value)

    def _add(self, function: str, path: str, value: Json) -> None:
        kind = type(value)
        if kind is str and len(value) <= 32 and (near := _NEAR_A_NUMBER.fullmatch(value)):
            if near[1] is None:
                self.unread.add((function, path))
                return
            kind, value = float, float(value)
        if kind is dict:
            for key, inner in value.items():
                self._add(function, f"{path}.{key}", inner)
        elif kind is list:
            for inner in value:
                self._add(function, f"{path}[]", inner)
        elif (kind is int or kind is float) and abs(value) < _LARGEST:  # which NaN is not
            self.sums[function, path] = self.sums.get((function, path), 0.0) + abs(value)


def money_rank(path: str) -> int | None:
    """0 for the likeliest name of money; None for one that is not, such as `total_baggages`."""
    if "@" in path:  # keyed by people's addresses
        return None
    words = words_of(path.rpartition(".")[2])
    if len(words) > 1 and words[-1] in _CURRENCY_WORDS:
        words = words[:-2] if words[-2] == "in" else words[:-1]
    return _MONEY_WORDS.index(words[-1]) if words and words[-1] in _MONEY_WORDS else None
