"""Replaces what is sensitive in text and JSON, the same way wherever it occurs."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Literal, TypeVar

from msgspec import Struct

from greenroom.core.message import Json
from greenroom.core.redaction.kinds import Kind, Span, identity_of, placeholder
from greenroom.core.redaction.known import Known
from greenroom.core.redaction.labels import Found, Label, label_of, labelled
from greenroom.core.redaction.names import Names, is_month
from greenroom.core.redaction.shapes import DETAILS, SECRETS, shaped, versions
from greenroom.core.redaction.walk import Leaf, rewrite
from greenroom.core.redaction.words import words_in

_Placed = TypeVar("_Placed", Found, Span)
_SHORTEST_INSIDE_A_WORD = 4
_FEWEST_DIGITS_TO_BE_NO_AMOUNT = 9


class Replacement(Struct, frozen=True):
    """One value that was replaced. The value itself is never reported."""

    kind: Kind
    placeholder: str
    count: int


def is_secret(key: str, value: str) -> bool:
    """Whether the text holds a secret, by its key or by what it says."""
    label = label_of(key)
    if label and label.kind is Kind.SECRET and label.fits(value):
        return True
    return any(
        found.kind is Kind.SECRET for found in chain(shaped(value, SECRETS), labelled(value))
    )


class Redactor:
    """One for each conversation: `learn` all of it, then `redact` the parts to be written.

    Learning first is what finds a name in a greeting that comes before the record which holds it.
    """

    def __init__(self, extra: Sequence[str] = (), public: str = "") -> None:
        """`extra` are further values to replace, in any case of letters. A personal detail that
        stands in `public` is left as it is."""
        self._public = public.casefold()
        self._extra = _pattern_of(extra)
        self._names = Names()
        self._known = Known()
        self._versions: set[str] = set()
        self._found: dict[str, list[Span]] = {}
        self._numbers: dict[Kind, dict[str, int]] = {kind: {} for kind in Kind}
        self._shown: dict[tuple[Kind, str], str] = {}
        self._counts: Counter[tuple[Kind, str]] = Counter()

    def learn(self, value: Json) -> None:
        """Note the sensitive values in a text or a JSON value, replacing nothing."""
        rewrite(value, self._learn_leaf)

    def redact(self, value: Json) -> Json:
        """A copy of a text or a JSON value, with placeholders. JSON in a string stays valid."""
        self.learn(value)
        return rewrite(value, self._redact_leaf)

    def holds_extra(self, text: str) -> bool:
        """Whether the text holds one of the further values."""
        return bool(self._extra and self._extra.search(text))

    def report(self) -> list[Replacement]:
        """What `redact` has replaced so far, by kind and then in the order met."""
        replaced = [Replacement(key[0], self._shown[key], n) for key, n in self._counts.items()]
        return sorted(replaced, key=lambda replacement: list(Kind).index(replacement.kind))

    def _learn_leaf(self, leaf: Leaf) -> Json:
        text = str(leaf.value)
        self._versions.update(versions(leaf.key, text))
        if leaf.label and leaf.label.kind is Kind.NAME:
            words = self._names.learn(text, leaf.label.part)
            if leaf.label.part in ("first", "last"):
                leaf.names_beside.extend(words)
                self._names.learn_joined(leaf.names_beside)
        elif leaf.label:
            self._known.learn(leaf.label.kind, _without_scheme(leaf.label, text))
        elif isinstance(leaf.value, str) and text not in self._found:
            self._found[text] = list(self._learn_text(text))
        return leaf.value

    def _learn_text(self, text: str) -> Iterator[Span]:
        candidates = chain(shaped(text, SECRETS), labelled(text), shaped(text, DETAILS))
        for start, stop, kind, part in _without_overlaps(candidates, len(text)):
            if kind is Kind.NAME:
                self._names.learn(text[start:stop], part)
            else:
                yield Span(start, stop, *self._known.learn(kind, text[start:stop]))

    def _redact_leaf(self, leaf: Leaf) -> Json:
        text = str(leaf.value)
        if leaf.label and leaf.label.kind is not Kind.NAME:
            value = _without_scheme(leaf.label, text)
            kind, identity = self._known.learn(leaf.label.kind, value)
            spans = [Span(len(text) - len(value), len(text), kind, identity)]
        elif isinstance(leaf.value, str):
            is_no_name = leaf.is_key or is_month(leaf.key, text)
            spans = self._spans(text, "all" if leaf.label else "none" if is_no_name else "likely")
        else:
            spans = self._number_spans(text)
        redacted = _splice(text, spans, self._replace) if spans else text
        if redacted == text:
            return leaf.value
        # A number stays a number, so that the tool's schema still holds.
        return redacted if isinstance(leaf.value, str) else _as_number(redacted)

    def _spans(self, text: str, alone: Literal["all", "likely", "none"]) -> list[Span]:
        words = words_in(text)
        candidates = [
            *self._found.get(text, ()),
            *self._extra_spans(text),
            *self._known.spans(text, words),
            *self._names.spans(text, words, alone),
        ]
        candidates = [span for span in candidates if not self._is_version(span)]
        candidates.sort(key=lambda span: span.start - span.stop)
        return _without_overlaps(candidates, len(text))

    def _is_version(self, span: Span) -> bool:
        return span.kind is Kind.IP_ADDRESS and span.identity in self._versions

    def _number_spans(self, text: str) -> list[Span]:
        known = self._known.whole(text)
        if known and len(text) >= _FEWEST_DIGITS_TO_BE_NO_AMOUNT:
            return [Span(0, len(text), *known)]
        return [span for span in self._extra_spans(text) if span.stop - span.start == len(text)]

    def _extra_spans(self, text: str) -> Iterator[Span]:
        for match in self._extra.finditer(text) if self._extra else ():
            yield Span(*match.span(), Kind.CUSTOM, identity_of(Kind.CUSTOM, match[0]))

    def _is_public(self, value: str) -> bool:
        """As a whole: "Li" does not stand in "airline"."""
        whole = rf"(?<![\w.@]){re.escape(value.casefold())}(?![\w@]|\.\w)"
        return value.casefold() in self._public and re.search(whole, self._public) is not None

    def _replace(self, span: Span, original: str) -> str:
        if span.kind not in (Kind.SECRET, Kind.CUSTOM) and self._is_public(original):
            return original
        if span.kind is Kind.NAME:
            shown = self._names.placeholder(span.identity)
            replacement = self._names.placeholder(span.identity, original)
        else:
            numbers = self._numbers[span.kind]
            number = numbers.setdefault(span.identity, len(numbers) + 1)
            shown = replacement = placeholder(span.kind, number, original)
        self._shown.setdefault((span.kind, span.identity), shown)
        self._counts[span.kind, span.identity] += 1
        return replacement


def _pattern_of(values: Sequence[str]) -> re.Pattern[str] | None:
    """A short value counts only as a word of its own."""
    stripped = {value.strip() for value in values} - {""}
    choices = [
        re.escape(value)
        if len(value) >= _SHORTEST_INSIDE_A_WORD or not value.isascii()
        else rf"(?<![^\W_]){re.escape(value)}(?![^\W_])"
        for value in sorted(stripped, key=lambda value: (-len(value), value))
    ]
    return re.compile("|".join(choices), re.IGNORECASE) if choices else None


def _without_scheme(label: Label, value: str) -> str:
    """The token of `Bearer <token>`, which is what occurs elsewhere."""
    scheme, _, token = value.partition(" ")
    return token if label.kind is Kind.SECRET and token and scheme in ("Bearer", "Basic") else value


def _as_number(placeholder: str) -> int:
    return int("".join(filter(str.isdigit, placeholder)))


def _without_overlaps(candidates: Iterable[_Placed], length: int) -> list[_Placed]:
    """In the order of the text. Of two that overlap, the earlier candidate stays."""
    taken = bytearray(length)
    kept = []
    for candidate in candidates:
        if taken.find(1, candidate.start, candidate.stop) < 0:
            taken[candidate.start : candidate.stop] = b"\1" * (candidate.stop - candidate.start)
            kept.append(candidate)
    return sorted(kept)


def _splice(text: str, spans: Sequence[Span], replace: Callable[[Span, str], str]) -> str:
    pieces, done = [], 0
    for span in spans:
        pieces += [text[done : span.start], replace(span, text[span.start : span.stop])]
        done = span.stop
    return "".join(pieces) + text[done:]
