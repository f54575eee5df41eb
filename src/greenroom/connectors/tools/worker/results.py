"""Whatever a tool returns, as plain JSON within the limits."""

import dataclasses
import math
from collections.abc import Iterable, Mapping, Set
from enum import Enum
from typing import Any

import msgspec

from greenroom.core.codec import encoded
from greenroom.core.limits import Limits, setting, size

_LARGEST_EXACT = 10**300


class PastLimitError(Exception):
    """The text is the call's error."""


def most_bytes(limits: Limits) -> int:
    """A job's record holds a result more than once, and much else."""
    return limits.record_bytes // 4


def too_large(limits: Limits) -> PastLimitError:
    return PastLimitError(
        f"the call did run, but its result is larger than {size(most_bytes(limits))}, "
        f"a quarter of {setting('record_bytes')}"
    )


def too_deep(limits: Limits) -> PastLimitError:
    return PastLimitError(
        f"the call did run, but its result is nested more than {limits.nesting} deep, "
        f"or holds itself ({setting('nesting')})"
    )


def plain(value: Any, limits: Limits) -> Any:
    """Raises `PastLimitError`, and what the value's own code raises."""
    try:
        made, body = encoded(_Flattening(limits).of(value, 0))
    except RecursionError:
        raise too_deep(limits) from None
    if len(body) > most_bytes(limits):
        raise too_large(limits)
    return made


class _Flattening:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._room = most_bytes(limits)  # so that an endless generator ends

    def of(self, value: Any, depth: int) -> Any:
        kind = type(value)
        self._room -= len(value) + 2 if kind is str else 2
        if self._room < -1:
            raise too_large(self._limits)
        if kind is str or kind is bool or value is None:
            return value
        if kind is int:
            return value if abs(value) < _LARGEST_EXACT else str(value)
        if kind is float:
            return value if math.isfinite(value) else None
        if kind is not dict and kind is not list:
            return (
                self.of(_simpler(value), depth) if not _is_row(value) else self._row(value, depth)
            )
        if kind is list:
            return self._row(value, depth)
        self._enter(depth)
        return {
            key if type(key) is str else self._key(key): self.of(part, depth + 1)
            for key, part in value.items()
        }

    def _row(self, value: Iterable[Any], depth: int) -> list[Any]:
        self._enter(depth)
        items = [self.of(part, depth + 1) for part in value]
        if isinstance(value, set | frozenset):  # whose order differs from run to run
            is_sortable = {type(item) for item in items} in ({str}, {int}, {float}, {int, float})
            items.sort(key=None if is_sortable else repr)
        return items

    def _key(self, key: Any) -> str:
        made = self.of(key, 0)
        return made if type(made) is str else encoded(made)[1].decode()

    def _enter(self, depth: int) -> None:
        if depth >= self._limits.nesting:
            raise too_deep(self._limits)


def _is_row(value: Any) -> bool:
    if isinstance(value, tuple):
        return not hasattr(value, "_asdict")
    return isinstance(value, list | Set | range) or hasattr(value, "__next__")


def _simpler(value: Any) -> Any:
    """One step nearer to JSON."""
    if isinstance(value, Enum):
        return value.value
    if hasattr(value, "__pydantic_serializer__") and hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "_asdict"):
        return dict(value._asdict())
    if isinstance(value, Mapping) or hasattr(value, "keys"):  # as a row of sqlite3 has
        return dict(value)
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        return value.tolist()
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    if isinstance(value, bytes | bytearray):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return msgspec.to_builtins(value)  # base64
    return msgspec.to_builtins(value, enc_hook=_last_resort)


def _last_resort(value: Any) -> Any:
    if isinstance(value, str):
        return "".join(value)
    return list(value) if isinstance(value, Iterable) else str(value)
