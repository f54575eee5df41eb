"""A result as indented JSON, in pieces: a report of a million rows is never held whole as text."""

import os
from collections.abc import Iterator

import msgspec

_ROWS_AT_ONCE = 5000
_BEFORE_ROWS, _AFTER_ROWS = b"[\n  [\n    ", b"\n  ]\n]"


def _indented(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=2)


def _long_lists(result: msgspec.Struct) -> dict[str, list[object]]:
    fields = msgspec.structs.asdict(result).items()
    return {name: rows for name, rows in fields if type(rows) is list and len(rows) > _ROWS_AT_ONCE}


def json_pieces(value: object) -> Iterator[bytes]:
    if not (isinstance(value, msgspec.Struct) and (long := _long_lists(value))):
        yield _indented(value)
        return
    mark = os.urandom(16).hex()  # which no text of the result can hold
    outline = msgspec.structs.replace(value, **{name: [mark] for name in long})
    opening, *between = _indented(outline).split(_indented(mark))
    yield opening
    for rows, after in zip(long.values(), between, strict=True):
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            if start:
                yield b",\n    "
            nested = _indented([rows[start : start + _ROWS_AT_ONCE]])  # as deep as a field's rows
            yield nested.removeprefix(_BEFORE_ROWS).removesuffix(_AFTER_ROWS)
        yield after
