"""Parts of other tools' records, which may hold anything."""

from greenroom.core.errors import BadRecordError
from greenroom.core.message import Json
from greenroom.core.phrasing import brief


def records(data: Json) -> list[Json]:
    """A list's items. Any other value counts as a list of one."""
    if isinstance(data, list):
        return data
    return [] if data is None else [data]


def any_has(data: Json, *keys: str) -> bool:
    """Whether some record has all of the keys."""
    return any(isinstance(one, dict) and all(key in one for key in keys) for one in records(data))


def mapping(value: Json, what: str) -> dict[str, Json]:
    if value is not None and not isinstance(value, dict):
        raise BadRecordError(f"{what} must be keys with values, but is {brief(value)}")
    return value or {}


def function_name(value: Json) -> str:
    if not isinstance(value, str) or not value.strip():
        raise BadRecordError(f"a function's name must be text, but is {brief(value)}")
    return value.strip()


def scalar_text(value: Json) -> str | None:
    """Text, or a number as text."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value) if type(value) in (str, int, float) else None
