"""Values that were recognised once, found again wherever they stand without their label."""

import re
from collections.abc import Iterator, Sequence

from greenroom.core.redaction import dates
from greenroom.core.redaction.kinds import Kind, Span, digits_of, identity_of
from greenroom.core.redaction.words import fold, words_in

# These bound the work done at each word of a text, and keep short values from matching by chance.
_MOST_WORDS = 32
_WIDEST_GAP = 4
_FEWEST_CHARACTERS = 4
_AMOUNT = re.compile(r"(?<=[$€£¥])|(?<=\d[.,])|(?<=[A-Z]-)|\d+[.,]\d")


class _Node:
    """A trie of words. A value ends at a node that has `found`."""

    __slots__ = ("after", "before", "children", "found")

    def __init__(self) -> None:
        self.children: dict[str, _Node] = {}
        self.found: tuple[Kind, str] | None = None
        self.before = self.after = ""  # the punctuation at the value's ends


class Known:
    def __init__(self) -> None:
        self._root = _Node()
        self._whole: dict[str, tuple[Kind, str]] = {}
        self._birth_dates: dict[str, str] = {}

    def learn(self, kind: Kind, value: str) -> tuple[Kind, str]:
        """Returns the kind and identity, which for a value met before are those it had then."""
        if value in self._whole:
            return self._whole[value]
        identity = identity_of(kind, value)
        if len(value) < _FEWEST_CHARACTERS:
            return kind, identity
        if kind is Kind.BIRTH_DATE and (readings := dates.readings(value)):
            identity = self._birth_date(readings) or identity
            for reading in readings:
                self._birth_dates.setdefault(reading, identity)
        else:
            for spelling in _spellings(kind, value):
                self._add(spelling, kind, identity)
        return self._whole.setdefault(value, (kind, identity))

    def _birth_date(self, readings: Sequence[str]) -> str | None:
        return next(filter(None, map(self._birth_dates.get, readings)), None)

    def _add(self, value: str, kind: Kind, identity: str) -> None:
        words = words_in(value)
        if not 0 < len(words) <= _MOST_WORDS:
            return
        node = self._root
        for word in words:
            node = node.children.setdefault(fold(word[0]), _Node())
        if node.found is None:
            node.found = (kind, identity)
            node.before = value[: words[0].start()][-_WIDEST_GAP:]
            node.after = value[words[-1].end() :][:_WIDEST_GAP]

    def whole(self, text: str) -> tuple[Kind, str] | None:
        """The kind and identity of a value that is all of the text."""
        return self._whole.get(text)

    def spans(self, text: str, words: Sequence[re.Match[str]]) -> Iterator[Span]:
        if found := self.whole(text):
            yield Span(0, len(text), *found)
            return
        if self._birth_dates:
            for match in dates.DATE.finditer(text):
                if identity := self._birth_date(dates.readings(match[0])):
                    yield Span(*match.span(), Kind.BIRTH_DATE, identity)
        folded = [fold(word[0]) for word in words]
        for index, word in enumerate(folded):
            if word in self._root.children and (span := self._longest(text, words, folded, index)):
                yield span

    def _longest(
        self, text: str, words: Sequence[re.Match[str]], folded: Sequence[str], first: int
    ) -> Span | None:
        node, start, stop = self._root, words[first].start(), words[first].start()
        longest = None
        for index in range(first, min(first + _MOST_WORDS, len(words))):
            child = node.children.get(folded[index])
            if child is None or words[index].start() - stop > _WIDEST_GAP:
                break
            node, stop = child, words[index].end()
            if node.found:
                before = len(node.before) if text.endswith(node.before, 0, start) else 0
                after = len(node.after) if text.startswith(node.after, stop) else 0
                longest = Span(start - before, stop + after, *node.found)
        if longest and text[longest.start : longest.stop].isdigit() and _AMOUNT.match(text, start):
            return None
        return longest


def _spellings(kind: Kind, value: str) -> list[str]:
    digits = digits_of(value)
    match kind:
        case Kind.PHONE if len(digits) >= 10:
            return [value, digits, digits[-10:], f"{digits[-10:-7]} {digits[-7:-4]} {digits[-4:]}"]
        case Kind.PHONE | Kind.CARD | Kind.SSN:
            return [value, digits]
        case Kind.POSTCODE | Kind.IBAN:
            return [value, value.replace(" ", "")]
        case _:
            return [value]
