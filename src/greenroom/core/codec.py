"""Values as JSON bytes, and their digests."""

import hashlib
import json
from typing import TypeVar

import msgspec

from greenroom.core.message import Json

T = TypeVar("T")
_encode = msgspec.json.Encoder().encode
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


def whole_text(text: str) -> str:
    """Text that UTF-8 can hold: a surrogate pair becomes its character, half of one U+FFFD."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def whole_characters(value: Json) -> Json:
    """Plain data with half surrogate pairs replaced: JavaScript leaves them when it cuts text."""
    return json.loads(whole_text(json.dumps(value, ensure_ascii=False)))


def encoded(value: T) -> tuple[T, bytes]:
    """The value, mended if its text is not valid Unicode, and its JSON."""
    try:
        return value, _encode(value)
    except UnicodeEncodeError:
        data = _encode(whole_characters(msgspec.to_builtins(value)))
        return msgspec.json.decode(data, type=type(value)), data


def digest(value: Json) -> str:
    """SHA-256 in hex, whatever the order of keys or the layout of the source."""
    try:
        data = _encode_sorted(value)
    except UnicodeEncodeError:
        data = _encode_sorted(whole_characters(value))
    return hashlib.sha256(data).hexdigest()
