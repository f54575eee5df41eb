"""A job as the store writes it. This loads no database library, so a worker can make one."""

from collections.abc import Callable
from typing import NamedTuple, Self

import msgspec
from msgspec import Struct

from greenroom.core.codec import encoded
from greenroom.core.job import Content, Job, Record
from greenroom.coverage.money import Amounts, Field
from greenroom.coverage.traffic import Signature, signature_of

decode_job = msgspec.json.Decoder(Job).decode
decode_content = msgspec.json.Decoder(Content).decode


class Stored(NamedTuple):
    shape: bytes
    body: bytes

    def record(self) -> Record:
        return Record(decode_job(self.shape), decode_content(self.body))


class Entry(Struct, gc=False):
    """A job made ready to write, outside the transaction."""

    record: Record
    shape: bytes
    body: bytes
    signature: Signature
    amounts: dict[Field, float]

    @classmethod
    def of(cls, record: Record) -> Self:
        job, shape = encoded(record.job)
        content, body = encoded(record.content)
        record = Record(job, content)
        amounts = Amounts((step, inner.input) for step, inner in record.calls())
        return cls(record, shape, body, signature_of(record, amounts.unread), amounts.sums)

    def __reduce__(self) -> tuple[Callable[..., "Entry"], tuple[object, ...]]:
        """Between processes the record goes as its JSON, which is far quicker than a pickle."""
        return _entry_of, (self.shape, self.body, self.signature, self.amounts)


def _entry_of(
    shape: bytes, body: bytes, signature: Signature, amounts: dict[Field, float]
) -> Entry:
    return Entry(Stored(shape, body).record(), shape, body, signature, amounts)
