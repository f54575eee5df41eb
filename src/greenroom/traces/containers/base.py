"""What every container of JSON records provides."""

from collections.abc import Iterator
from typing import ClassVar, Protocol

from greenroom.core.message import Json
from greenroom.traces.items import Item
from greenroom.traces.json_stream import Document, Envelopes


class Container(Protocol):
    """Reads the records of one format. An instance lasts for one file."""

    name: ClassVar[str]
    envelopes: ClassVar[Envelopes]  # keys of the arrays that make one of its documents large

    def holds(self, value: Json) -> bool: ...

    def read(self, document: Document) -> Iterator[Item]:
        """May raise BadRecordError, which skips the rest of the document."""
        ...
