"""OTLP as trace stores hand it back: Tempo's two APIs, and version 3 of Jaeger's."""

from collections.abc import Iterator
from typing import ClassVar

from greenroom.core.message import Json
from greenroom.traces.containers.otlp_json import OtlpJson
from greenroom.traces.items import Item
from greenroom.traces.json_stream import Document, Envelopes
from greenroom.traces.span import Fragment, Source

_WRAPPERS: dict[str, Source] = {"trace": "tempo", "result": "jaeger"}


class Tempo:
    name: ClassVar[str] = "Tempo traces"
    envelopes: ClassVar[Envelopes] = {}

    def holds(self, value: Json) -> bool:
        if type(value) is not dict or "messages" in value:
            return False
        return "batches" in value or _wrapper(value) is not None

    def read(self, document: Document) -> Iterator[Item]:
        key = _wrapper(document.value)
        request = Document(document.value[key], document.where) if key else document
        for item in OtlpJson().read(request):
            if isinstance(item, Fragment):
                item.source = _WRAPPERS[key or "trace"]
            yield item


def _wrapper(value: dict[str, Json]) -> str | None:
    return next((key for key in _WRAPPERS if OtlpJson().holds(value.get(key))), None)
