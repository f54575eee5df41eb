"""The comment atop an imported case file, by which a later import knows its source and edits."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from greenroom.core.codec import digest
from greenroom.spec.case import Case
from greenroom.spec.write import dump_cases
from greenroom.spec.yaml.read import with_line_feeds

_STAMP = re.compile(r'# Imported from ("(?:[^"\\\n]|\\["\\bfnrt]|\\u[0-9a-f]{4})*") \((\w+)\)\.\n')


class Stamp(NamedTuple):
    source: str
    digest: str  # of what the import wrote
    is_edited: bool


def stamped(cases: Sequence[Case], source: str) -> str:
    body = dump_cases(cases)
    return f"# Imported from {json.dumps(source)} ({_digest(body)}).\n{body}"


def stamp_of(text: str) -> Stamp | None:
    text = with_line_feeds(text)
    found = _STAMP.search(text)
    if not found or any(line[:1] not in "#" for line in text[: found.start()].splitlines()):
        return None
    body = text[: found.start()] + text[found.end() :]
    return Stamp(json.loads(found[1], strict=False), found[2], _digest(body) != found[2])


def _digest(body: str) -> str:
    return digest(body)[:12]
