"""JSON as a YAML parser's events. libyaml itself refuses tabs, long keys and surrogate pairs."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from yaml.events import (
    Event,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from greenroom.spec.yaml.scalars import join_surrogates

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\]\n]|[^\s,:{}\[\]"]+')
_IMPLICIT = (True, True)


class _Mark(NamedTuple):
    line: int  # from 0


def json_events(text: str) -> Iterator[Event]:
    """Raises JSONDecodeError at once, or RecursionError for what is nested far too deep."""
    json.loads(text, parse_int=str)  # only to check it; int() refuses thousands of digits
    return _events(text)


def _events(text: str) -> Iterator[Event]:
    mark: Any = _Mark(0)
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token[0] == '"':
            value = join_surrogates(json.loads(token)) if "\\" in token else token[1:-1]
            yield ScalarEvent(None, None, _IMPLICIT, value, mark, style='"')
        elif token == "\n":
            mark = _Mark(mark.line + 1)
        elif token == "{":
            yield MappingStartEvent(None, None, True, mark)
        elif token == "}":
            yield MappingEndEvent()
        elif token == "[":
            yield SequenceStartEvent(None, None, True, mark)
        elif token == "]":
            yield SequenceEndEvent()
        else:
            yield ScalarEvent(None, None, _IMPLICIT, token, mark)
