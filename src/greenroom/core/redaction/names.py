"""People's names: learnt word by word, and found again in prose and inside identifiers."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, TypeAlias

from greenroom.core.redaction.kinds import Kind, Span
from greenroom.core.redaction.words import FILLERS, ORDINARY, fold, key_words, words_in

# A guessed name may be a company's or a product's, so less of the text is replaced for it.
Part: TypeAlias = Literal["first", "last", "full", "guess"]

_JOINERS = frozenset({" ", "_", ".", "-", "+", ", ", "%20", ""})
_MONTHS = frozenset({"jan", "mar", "april", "may", "june", "august"})
_MONTH_KEYS = frozenset({"month", "months", "date", "period"})
_AS_MONTH = re.compile(r"(?<=\d )|(?<=\d(?:st|nd|rd|th) )|(?<=\d(?:st|nd|rd|th) of )|\w+\.? \d")
_BEFORE_A_MONTH = re.compile(
    r"""(?:months?(?: is| of)?[\\"'*:= ]{1,8}|\b(?:in|during|until|next|early|mid|late)[ -])\Z""",
    re.IGNORECASE,
)
_LONGEST_MONTH_LABEL = 20
_AS_VERB = re.compile(r"(?:Will|May|Do|An) (?:I|you|we|it|they|that|this|the|there|my|not)\b")


def is_month(key: str, text: str) -> bool:
    """Whether a value is a month by its key, though someone may be called the same."""
    return text.lower() in _MONTHS and not _MONTH_KEYS.isdisjoint(key_words(key))


def _is_used_as_month(text: str, start: int) -> bool:
    earliest = max(start - _LONGEST_MONTH_LABEL, 0)
    return bool(_AS_MONTH.match(text, start) or _BEFORE_A_MONTH.search(text, earliest, start))


class Names:
    def __init__(self) -> None:
        self._placeholders: dict[str, str] = {}
        self._spellings: set[str] = set()
        self._certain: set[str] = set()
        self._counts = {"Firstname": 0, "Lastname": 0}

    def learn(self, name: str, part: Part) -> list[str]:
        """Returns the name's words, folded."""
        words = [word[0] for word in words_in(name) if not word[0].isdigit()]
        if words and all(len(word) == 1 and not word.isascii() for word in words):
            words = ["".join(words)]  # a script without spaces
        words = [word for word in words if len(word) > 1 and fold(word) not in FILLERS]
        for index, word in enumerate(words):
            is_last = part == "last" or (part != "first" and 0 < index == len(words) - 1)
            self._add(word, "Lastname" if is_last else "Firstname")
            if part != "guess":
                self._certain.add(fold(word))
        folded = [fold(word) for word in words]
        self.learn_joined(folded)
        return folded

    def learn_joined(self, words: Sequence[str]) -> None:
        """One person's names written as one word: `JohnSmith`, `jsmith`."""
        if len(words) < 2:
            return
        first, last = words[0], words[-1]
        given, family = self._placeholders[first], self._placeholders[last]
        forms = {first + last: given + family, last + first: family + given}
        if len(last) >= 5:
            forms[first[0] + last] = given[0] + family
        for form, placeholder in forms.items():
            self._placeholders.setdefault(form, placeholder)
            if last not in ORDINARY or form != first[0] + last:
                self._certain.add(form)

    def _add(self, word: str, stem: str) -> None:
        if not word.islower() or fold(word) not in ORDINARY:
            self._spellings.add(word)
        if fold(word) not in self._placeholders:
            self._counts[stem] += 1
            self._placeholders[fold(word)] = f"{stem}{self._counts[stem]}"

    def placeholder(self, identity: str, original: str | None = None) -> str:
        """In small letters or capitals where the original is."""
        placeholder = self._placeholders[identity]
        if original is not None and original.islower():
            return placeholder.lower()
        return placeholder.upper() if original is not None and original.isupper() else placeholder

    def spans(
        self, text: str, words: Sequence[re.Match[str]], alone: Literal["all", "likely", "none"]
    ) -> Iterator[Span]:
        """Two names side by side always count. `alone` says which count without a neighbour."""
        found = list(self._occurrences(words))
        paired: set[Span] = set()
        for left, right in pairwise(found):
            joined = right.start - left.stop <= 3 and text[left.stop : right.start] in _JOINERS
            if joined and left.identity != right.identity:
                paired.update((left, right))
        for span in found:
            if span in paired or alone == "all" or (alone == "likely" and self._likely(text, span)):
                yield span

    def _occurrences(self, words: Sequence[re.Match[str]]) -> Iterator[Span]:
        for index, word in enumerate(words):
            if (folded := fold(word[0])) in self._placeholders:
                yield Span(word.start(), word.end(), Kind.NAME, folded)
            elif len(word[0]) == 1 and not word[0].isascii():
                for following in words[index + 1 : index + 6]:
                    folded += fold(following[0])
                    if folded in self._placeholders:
                        yield Span(word.start(), following.end(), Kind.NAME, folded)

    def _likely(self, text: str, span: Span) -> bool:
        word, folded = text[span.start : span.stop], span.identity
        if _AS_VERB.match(text, span.start):
            return False
        if folded in _MONTHS and _is_used_as_month(text, span.start):
            return False
        if word.islower() and len(word) < 3:
            return False
        if word in self._spellings or word.istitle():
            return True
        if folded in ORDINARY or folded not in self._certain:
            return False
        # A short word in capitals, or one that runs into digits, is a code: MIA, ROSS42.
        is_code = len(word) < 4 or text[span.stop : span.stop + 1].isdigit()
        return not (word.isupper() and is_code)
