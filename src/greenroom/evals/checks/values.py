"""Comparing JSON values, and showing them in a line."""

from collections.abc import Iterable, Iterator

import msgspec

from greenroom.core.message import Json
from greenroom.core.phrasing import brief

NOT_JSON = object()


def fits(wanted: Json, sent: Json) -> bool:
    """What `with` means: objects by the keys that `wanted` names, lists by position and length."""
    return next(differences(wanted, sent), None) is None


def differences(wanted: Json, sent: Json, exact: bool = False, path: str = "") -> Iterator[str]:
    """Numbers compare by value, and true is not 1. With `exact`, an unnamed key differs too."""
    if isinstance(wanted, dict) and isinstance(sent, dict):
        for key, item in wanted.items():
            if key in sent:
                yield from differences(item, sent[key], exact, _within(path, key))
            else:
                yield f"{_within(path, key)} is missing"
        if exact:
            yield from (f"{_within(path, key)} is extra" for key in sent if key not in wanted)
    elif isinstance(wanted, list) and isinstance(sent, list):
        if len(wanted) != len(sent):
            yield f"the length of {path or 'it'} is {len(sent)}, not {len(wanted)}"
            return
        for number, (item, other) in enumerate(zip(wanted, sent, strict=True)):
            yield from differences(item, other, exact, f"{path}[{number}]")
    elif wanted != sent or isinstance(wanted, bool) != isinstance(sent, bool):
        is_number_and_text = {type(wanted), type(sent)} in ({str, int}, {str, float})
        note = " (text never equals a number)" if is_number_and_text else ""
        yield f"{path or 'it'} is {brief(sent)}, not {brief(wanted)}{note}"


def _within(path: str, key: str) -> str:
    name = key if key.isprintable() else brief(key)
    return f"{path}.{name}" if path else name


def without(value: Json, paths: Iterable[str]) -> Json:
    """A copy that lacks `note`, `address.zip` or `items[].note`."""
    for path in paths:
        value = _without(value, path.replace("[]", "").split("."))
    return value


def _without(value: Json, keys: list[str]) -> Json:
    if isinstance(value, list):
        return [_without(item, keys) for item in value]
    if not isinstance(value, dict) or keys[0] not in value:
        return value
    if len(keys) == 1:
        return {key: item for key, item in value.items() if key != keys[0]}
    return value | {keys[0]: _without(value[keys[0]], keys[1:])}


def parsed(text: str) -> Json:
    """The value, or NOT_JSON."""
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return NOT_JSON


def some_of(parts: Iterable[str], joint: str = ", ", most: int = 5) -> str:
    listed = list(dict.fromkeys(parts))
    rest = [f"and {len(listed) - most:,} more"] if len(listed) > most else []
    return joint.join([*listed[:most], *rest])
