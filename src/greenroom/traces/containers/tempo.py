"""OTLP as trace stores hand it back: Tempo's two APIs, and Jaeger's newer API and UI."""

from collections.abc import Iterator
from typing import ClassVar

from greenroom.core.message import Json
from greenroom.traces.containers.otlp_json import OtlpJson
from greenroom.traces.items import Item, Skip
from greenroom.traces.json_stream import Document, Envelopes
from greenroom.traces.span import Fragment, Source

_WRAPPERS: dict[str, Source] = {"trace": "tempo", "result": "jaeger"}


class Tempo:
    name: ClassVar[str] = "Tempo traces"
    envelopes: ClassVar[Envelopes] = {"data": {}}

    def holds(self, value: Json) -> bool:
        if type(value) is not dict or "messages" in value:
            return False
        return "batches" in value or _wrapper(value) is not None or _is_download(value)

    def read(self, document: Document) -> Iterator[Item]:
        if not _is_download(document.value):
            yield from _read_request(document, "tempo")
            return
        for index, trace in enumerate(document.value["data"]):
            where = document.where if document.is_piece else f"{document.where}, data[{index}]"
            if _is_request(trace):
                yield from _read_request(Document(trace, where), "jaeger")
            else:
                yield Skip(where, "it is not OTLP, as the first trace of its file is")


def _read_request(document: Document, usual: Source) -> Iterator[Item]:
    key = _wrapper(document.value)
    request = Document(document.value[key], document.where) if key else document
    for item in OtlpJson().read(request):
        if isinstance(item, Fragment):
            item.source = _WRAPPERS[key] if key else usual
        yield item


def _is_download(value: dict[str, Json]) -> bool:
    """What Jaeger's Download Results saves: a request for each trace."""
    traces = value.get("data")
    return type(traces) is list and bool(traces) and _is_request(traces[0])


def _is_request(value: Json) -> bool:
    return type(value) is dict and (OtlpJson().holds(value) or _wrapper(value) is not None)


def _wrapper(value: dict[str, Json]) -> str | None:
    return next((key for key in _WRAPPERS if OtlpJson().holds(value.get(key))), None)
