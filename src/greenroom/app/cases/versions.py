"""Versions of case files: which one an editor saw, and how the file differs from it now."""

import threading
from collections import OrderedDict
from difflib import unified_diff
from hashlib import sha256
from itertools import islice
from weakref import WeakKeyDictionary

from greenroom.app.tenant import Tenant
from greenroom.core.sequences import shared_start
from greenroom.spec.yaml.read import with_line_feeds

_REMEMBERED_CHARACTERS = 32 << 20
_REMEMBERED_TEXTS = 200
_MOST_LINES = 400
_CONTEXT_LINES = 3
_MOST_COMPARED = 4000  # lines; comparing takes the square of it

_served: WeakKeyDictionary[Tenant, OrderedDict[tuple[str, str], str]] = WeakKeyDictionary()
_lock = threading.Lock()


def version_of(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]


def serve(tenant: Tenant, file: str, text: str) -> str:
    """The text's version, by which `recall` finds it for a while."""
    version = version_of(text)
    with _lock:
        texts = _served.setdefault(tenant, OrderedDict())
        texts[file, version] = text
        texts.move_to_end((file, version))
        while len(texts) > _REMEMBERED_TEXTS or (
            sum(map(len, texts.values())) > _REMEMBERED_CHARACTERS
        ):
            texts.popitem(last=False)
    return version


def recall(tenant: Tenant, file: str, version: str) -> str | None:
    with _lock:
        return _served.get(tenant, OrderedDict()).get((file, version))


def difference(old: str, new: str, old_name: str, new_name: str) -> str:
    """A unified diff, cut short when it is long. Empty when only line endings differ."""
    before, after = (with_line_feeds(text).removesuffix("\n").split("\n") for text in (old, new))
    end = shared_start(before, after) + _MOST_COMPARED
    diff = unified_diff(
        before[:end], after[:end], old_name, new_name, lineterm="", n=_CONTEXT_LINES
    )
    lines = list(islice(diff, _MOST_LINES + 1))
    if len(lines) > _MOST_LINES or max(len(before), len(after)) > end:
        lines[_MOST_LINES:] = ["… the rest is not shown"]
    return "\n".join(lines)
