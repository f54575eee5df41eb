"""Protobuf's wire format, a field at a time, so that no OTLP request has to fit in memory."""

from collections.abc import Callable, Iterator

from greenroom.core.errors import BadRecordError
from greenroom.core.limits import MB

FIRST_FIELD = b"\x0a"  # a request's resources, and what describes a resource or a scope
_LIST_FIELD = b"\x12"  # a resource's scopes, and a scope's spans or log records
NOT_OTLP = "it is not OTLP protobuf"


class CutOffError(BadRecordError):
    def __init__(self) -> None:
        super().__init__("the file ends in the middle of it: it is cut off")


class Wire:
    def __init__(self, read: Callable[[int], bytes], longest: int, offset: int = 0) -> None:
        self._read = read
        self._longest = longest
        self.offset = offset

    def tag(self) -> bytes:
        """The next byte, or nothing at the end."""
        tag = self._read(1)
        self.offset += len(tag)
        return tag

    def take(self, count: int) -> bytes:
        data = self._read(count)
        self.offset += len(data)
        if len(data) < count:
            raise CutOffError
        return data

    def skip_to(self, end: int) -> None:
        while self.offset < end:
            self.take(min(end - self.offset, MB))

    def field_end(self, bound: int | None) -> int:
        """Reads a field's length. The field must end within what holds it."""
        length = 0
        for shift in range(0, 64, 7):
            byte = self.take(1)[0]
            length |= (byte & 0x7F) << shift
            if byte < 0x80:
                if bound is None or self.offset + length <= bound:
                    return self.offset + length
                break
        raise BadRecordError(NOT_OTLP)

    def pieces(self, end: int, window: int, levels: int = 2) -> Iterator[tuple[int, bytes | None]]:
        """A resource, with its offset; if it is longer than `window`, each of its spans or log
        records as a resource of its own. None stands for one that is too long."""
        start = self.offset
        if levels == 0 or end - start <= min(window, self._longest):
            yield start, self._body(end)
            return
        header = b""
        while self.offset < end:
            tag = self.take(1)
            field_end = self.field_end(end)
            if tag == _LIST_FIELD:
                for offset, piece in self.pieces(field_end, window, levels - 1):
                    yield offset, None if piece is None else header + _field(tag, piece)
            elif tag == FIRST_FIELD:
                header = _field(tag, self._body(field_end) or b"")
            else:
                self.skip_to(field_end)

    def _body(self, end: int) -> bytes | None:
        if end - self.offset > self._longest:
            self.skip_to(end)
            return None
        return self.take(end - self.offset)


def _field(tag: bytes, payload: bytes) -> bytes:
    length, digits = len(payload), bytearray()
    while length >= 0x80:
        digits.append(length & 0x7F | 0x80)
        length >>= 7
    return tag + digits + bytes([length]) + payload
