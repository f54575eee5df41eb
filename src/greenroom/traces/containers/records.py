"""What the exports of tracing tools share: records that come alone, in pages or as a table."""

from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import ClassVar, TypeAlias

from greenroom.core.errors import BadRecordError
from greenroom.core.message import Json
from greenroom.traces.items import Item, Skip
from greenroom.traces.json_stream import Document, Envelopes
from greenroom.traces.span import WHOLE_TRACE, Fragments, Source, Span
from greenroom.traces.values import name_of, require_object, structure_in

Fields: TypeAlias = dict[str, Json]  # a record's values, by `field_name`
LONGEST_NAME = 1000  # of what a file states once and each span repeats
_LOOKED_AT = 3  # records of a page that may be damaged before it counts as another format
_REMEMBERED_SPANS = 100_000


class SpanRecords(ABC):
    """A container whose records give spans. A bad record is named, and costs no other."""

    name: ClassVar[str]
    source: ClassVar[Source]
    envelopes: ClassVar[Envelopes]  # also the keys under which a page lists its records

    @abstractmethod
    def is_record(self, record: Fields) -> bool: ...

    @abstractmethod
    def add(self, record: Fields, batch: "Batch") -> None: ...

    def holds(self, value: Json) -> bool:
        if type(value) is not dict or "messages" in value:
            return False
        if self.is_record(fields_of(value)):
            return True
        for key in self.envelopes:
            listed = value.get(key)
            if type(listed) is list and (self._any_record(listed) or _is_empty_page(value, key)):
                return True
        return self._any_record(_table_rows(value, _LOOKED_AT))

    def read(self, document: Document) -> Iterator[Item]:
        batch = Batch(self.source, document)
        value = document.value
        if self._any_record(_table_rows(value, _LOOKED_AT)):
            self._add_all(_table_rows(value), "rows", batch)
        elif self.is_record(record := fields_of(value)):
            with batch:
                self.add(record, batch)
        else:
            for key in self.envelopes:
                if type(value.get(key)) is list:
                    self._add_all(value[key], key, batch)
        yield from batch.skips
        yield from batch.by_trace.values()

    def _add_all(self, listed: list[Json], key: str, batch: "Batch") -> None:
        for raw in batch.each(listed, key):
            with batch:
                self.add(fields_of(raw), batch)

    def _any_record(self, listed: list[Json]) -> bool:
        return any(type(r) is dict and self.is_record(fields_of(r)) for r in listed[:_LOOKED_AT])


class Batch(Fragments):
    """The spans of one document. `with batch:` turns a bad part of it into a skipped record."""

    def __init__(self, source: Source, document: Document) -> None:
        super().__init__(source)
        self.skips: list[Skip] = []
        self._where = document.where
        self._is_placed = document.is_piece

    def each(self, listed: list[Json], key: str) -> Iterator[dict[str, Json]]:
        """The objects of a list. While one is being read, it is the place of an error."""
        outer, is_placed = self._where, self._is_placed
        self._is_placed = False
        for index, raw in enumerate(listed):
            self._where = outer if is_placed else f"{outer}, {key}[{index}]"
            with self:
                yield require_object(raw, "it")
        self._where, self._is_placed = outer, is_placed

    def add_to_trace(self, trace_id: str, attributes: dict[str, Json]) -> None:
        """Facts that belong to no span; `dialects.whole_trace` reads them."""
        if stated := present(attributes):
            self.add_span(trace_id, Span(WHOLE_TRACE, "", stated, is_partial=True))

    def add_score(self, trace_id: str, name: Json, value: Json, owner: Json = None) -> None:
        """`owner` tells apart scores of one name. A later value replaces an earlier one."""
        score = {"name": name_of(name), "value": value}
        self.add_to_trace(trace_id, {f"scores.{name_of(name)}.{name_of(owner) or ''}": score})

    def __enter__(self) -> None:
        return None

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> bool:
        if isinstance(error, BadRecordError):
            self.skips.append(Skip(self._where, str(error)))
        return isinstance(error, BadRecordError)


class RecentSpans:
    """The trace of each span that a file has lately named, for updates that leave it out."""

    def __init__(self) -> None:
        self._traces: OrderedDict[str | None, str] = OrderedDict()

    def trace_of(self, span_id: str | None) -> str | None:
        return self._traces.get(span_id)

    def note(self, span_id: str, trace_id: str) -> None:
        self._traces[span_id] = trace_id
        if len(self._traces) > _REMEMBERED_SPANS:
            self._traces.popitem(last=False)


@lru_cache(maxsize=1024)
def field_name(key: str) -> str:
    """The same for `traceId`, `trace_id`, `traceID` and a header's `Trace ID`."""
    if key.startswith("attributes."):
        return key
    return key.replace("_", "").replace(" ", "").lower()


def fields_of(raw: Json) -> Fields:
    """An object's values, without the empty ones."""
    raw = decoded(raw)
    if type(raw) is not dict:
        return {}
    return {field_name(key): value for key, value in raw.items() if _is_stated(value)}


def present(attributes: dict[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in attributes.items() if _is_stated(value)}


def _is_stated(value: Json) -> bool:
    return value is not None and value != "" and value == value  # pandas writes NaN for "none"


def decoded(cell: Json) -> Json:
    """The object or list in a cell of a CSV file, where pandas writes Python's notation."""
    return structure_in(cell) if type(cell) is str else cell


def object_in(cell: Json) -> dict[str, Json]:
    value = decoded(cell)
    return value if type(value) is dict else {}


def list_in(cell: Json, name: str) -> list[Json]:
    value = decoded(cell)
    if value is not None and type(value) is not list:
        raise BadRecordError(f"its `{name}` cannot be read as a list")
    return value or []


def required(value: str | None, name: str) -> str:
    """An id that a record must have."""
    if value is None:
        raise BadRecordError(f"it has no `{name}`")
    if len(value) > LONGEST_NAME:
        raise BadRecordError(f"its `{name}` is longer than {LONGEST_NAME:,} characters")
    return value


def _is_empty_page(page: dict[str, Json], key: str) -> bool:
    """The last page of an API's answer."""
    about_paging = ("meta", "next_cursor", "cursors", "total", "metadata")
    return not page[key] and (len(page) == 1 or any(other in page for other in about_paging))


def _table_rows(table: dict[str, Json], most: int | None = None) -> list[Json]:
    """The rows of a data frame that `to_json` wrote by column (its default), by index or split."""
    names, rows = table.get("columns"), table.get("data")
    if type(names) is list and type(rows) is list:
        cells = (row for row in rows[:most] if type(row) is list)
        return [dict(zip(map(str, names), row, strict=False)) for row in cells]
    if not table or not all(type(column) is dict for column in table.values()):
        return []
    if "name" not in table and "spans" not in table:
        return list(islice(table.values(), most))
    by_index: dict[str, dict[str, Json]] = {}
    for name, column in table.items():
        for index, cell in islice(column.items(), most):
            by_index.setdefault(index, {})[name] = cell
    return list(by_index.values())
