"""Where the values in a call came from."""

import json
import re
from collections.abc import Iterator

from greenroom.core.message import Json
from greenroom.policy.addresses import addresses_in, host_of, leaves
from greenroom.policy.rules import ValueOrigin

_MOST_CARRIED = 1_000_000  # characters
_WORD = re.compile(r"\w+")
_NUMBER = re.compile(r"(?<![\w.])(?:\d{1,3}(?:,\d{3}){1,6}|\d{1,30})(?:\.\d{1,30})?(?!\w)")
_ESCAPED_BREAK = re.compile(r"\\[nrt]")
# What would make an occurrence the middle of a longer word, address or number.
_JOINED_BEFORE = re.compile(r"(?:\w|\w[.+%-])\Z")
_JOINED_AFTER = re.compile(r"\w|[.@-]\w")


class Origins:
    """A job's texts in the order that it met them. They are indexed at the first question."""

    __slots__ = ("_by_word", "_origins", "_texts", "_unread")

    def __init__(self) -> None:
        self._unread: list[tuple[ValueOrigin, Json]] = []
        self._texts: list[str] = []
        self._origins: list[ValueOrigin] = []
        self._by_word: dict[str | float, list[int]] = {}

    def note(self, origin: ValueOrigin, said: Json) -> None:
        self._unread.append((origin, said))

    def carried_on(self) -> "Origins":
        """Only the latest untrusted texts, so that a caller that stays for months costs no more."""
        carried, room = Origins(), _MOST_CARRIED
        for origin, said in reversed(
            [*zip(self._origins, self._texts, strict=True), *self._unread]
        ):
            if origin == "untrusted" and room > 0:
                carried.note(origin, said)
                room -= len(str(said))
        carried._unread.reverse()
        return carried

    def of(self, value: str | float) -> ValueOrigin:
        """Where it first occurs, unless the user gave it. What occurs nowhere is the model's."""
        return self._first(value) or "model"

    def of_argument(self, args: Json, path: str) -> set[ValueOrigin]:
        """The origins of the texts and numbers in an argument, such as `to` or `payee.iban`."""
        return {self.of(leaf) for value in values_at(args, path) for _, leaf in leaves(value)}

    def has_untrusted_address(self, args: Json) -> bool:
        # A URL that the model put together is judged by where its host came from.
        return any(
            (self._first(address) or self._first(host_of(address))) == "untrusted"
            for address in addresses_in(args)
        )

    def _first(self, value: str | float | None) -> ValueOrigin | None:
        if value is None:
            return None
        self._index()
        found = [self._origins[number] for number in self._holding(value)]
        return "user" if "user" in found else next(iter(found), None)

    def _holding(self, value: str | float) -> list[int]:
        if not isinstance(value, str):
            return self._by_word.get(abs(value), [])
        wanted = _folded(value).strip()
        holders = (self._by_word.get(word, []) for word in _WORD.findall(wanted))
        rarest = min(holders, key=len, default=range(len(self._texts)))
        return [number for number in rarest if _stands_in(self._texts[number], wanted)]

    def _index(self) -> None:
        for origin, said in self._unread:
            text = _folded("\n".join(str(leaf) for _, leaf in leaves(_decoded(said), keys=True)))
            numbers = (found.replace(",", "") for found in _NUMBER.findall(text))
            words = {*_WORD.findall(text), *(float(n) if "." in n else int(n) for n in numbers)}
            for word in words:
                self._by_word.setdefault(word, []).append(len(self._texts))
            self._texts.append(text)
            self._origins.append(origin)
        self._unread.clear()


def _folded(text: str) -> str:
    return _ESCAPED_BREAK.sub("\n", text).casefold()


def _decoded(said: Json) -> Json:
    """JSON's escapes would hide a value from a search."""
    if isinstance(said, str) and said.lstrip().startswith(("{", "[", '"')):
        try:
            return json.loads(said)
        except (ValueError, RecursionError):
            pass
    return said


def _stands_in(text: str, wanted: str) -> bool:
    """`bob@example.co` does not stand in `bob@example.com`."""
    at = text.find(wanted)
    while at >= 0:
        before = text[max(0, at - 4) : at]
        is_joined = before != "www." and _JOINED_BEFORE.search(before)
        if not is_joined and not _JOINED_AFTER.match(text, at + len(wanted)):
            return True
        at = text.find(wanted, at + 1)
    return False


def values_at(value: Json, path: str) -> Iterator[Json]:
    if isinstance(value, list):
        for item in value:
            yield from values_at(item, path)
    elif isinstance(value, dict):
        first, _, rest = path.partition(".")
        if path in value:
            yield value[path]
        elif rest and first in value:
            yield from values_at(value[first], rest)
