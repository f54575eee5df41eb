"""Function names and call ids that every provider accepts."""

import hashlib
import re
from collections.abc import Iterable

LONGEST_NAME = 64
_UNSAFE = re.compile(r"[^A-Za-z0-9_-]")


class Names:
    """`a.b` goes to a model as `a__b`. A name that cannot go so ends in a digest of itself."""

    def __init__(self, offered: Iterable[str], called: Iterable[str]) -> None:
        self._sent: dict[str, str] = {}
        self._meant: dict[str, str] = {}
        # Sorted, `a.b` comes before a function that is itself named `a__b`.
        for name in [*sorted(offered), *called]:
            if name not in self._sent:
                self._sent[name] = self._free(name)
                self._meant[self._sent[name]] = name

    def sent(self, name: str) -> str:
        return self._sent[name]

    def meant(self, sent: str) -> str:
        return self._meant.get(sent, sent)

    def _free(self, name: str) -> str:
        sent = name.replace(".", "__")
        stem = _UNSAFE.sub("_", sent)[: LONGEST_NAME - 9]
        while not 0 < len(sent) <= LONGEST_NAME or _UNSAFE.search(sent) or sent in self._meant:
            sent = f"{stem}_{_digest(name + sent)[:8]}"
        return sent


def made_id(key: str, index: int) -> str:
    return f"call_{_digest(f'{key}#{index}')[:24]}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
