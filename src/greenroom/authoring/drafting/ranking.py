"""Functions in the order of how well they fit a clause."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from greenroom.authoring.drafting.clauses import QUOTED
from greenroom.authoring.drafting.words import READING_VERBS, VERBS, kin_of, stems
from greenroom.policy.drafting.shapes import Shape
from greenroom.spec.listed import Listed

_IN_SUMMARY, _IN_DETAIL, _IN_ARGUMENTS = 0.5, 0.15, 0.25  # a word of the name counts 1
_KIN = 0.7  # a word that only stands for the one that was said
_UNSAID = 0.3  # the cost of a word of the name that the clause lacks
_WRONG_CLASS = 0.6  # the clause reads and the function changes, or the reverse
_CLOSELY_READ = 25  # the arguments of only so many are worked out
_CLEAR_LEAD = 1.3
_SPELLED = 100  # for a function that the clause names outright
_BY_POSITION = (1.6, 1.25, 1.25)  # the verb and its object come first
_SPEECH = re.compile(r"""^(post|send|say|announce) (?=["'])""", re.IGNORECASE)
_SIGNS = (
    (r"(?<!\w)#[a-z][\w-]*", " channel "),
    (r"[\w.+-]+@[\w.-]+", " "),
    (r"https?://\S+", " "),
    (r"\b(?=[A-Z-]*\d)[A-Z\d-]+\b", " "),
)


class Ranked(NamedTuple):
    name: str
    score: float
    is_named: bool  # the clause shares more than a common verb with its name or summary


class _Words(NamedTuple):
    name: frozenset[str]
    summary: frozenset[str]  # with its source's name
    detail: frozenset[str]
    verb: frozenset[str]  # the detail's first word, as a generated summary only repeats the name


def _words(function: Listed) -> _Words:
    first, *rest = re.split(r"\n|(?<=\.) ", (function.description or "")[:600], maxsplit=1)
    own = function.name.removeprefix(f"{function.source}.")
    detail = " ".join(rest).strip()
    parts = (own, f"{function.source} {first}", detail, detail.partition(" ")[0])
    return _Words(*(frozenset(stems(part)) for part in parts))


class Ranker:
    def __init__(
        self,
        functions: Sequence[Listed],
        changes: Callable[[str], bool],
        arguments: Callable[[str], Shape],
    ) -> None:
        self._changes, self._arguments = changes, arguments
        self.rank = cache(self._rank)
        self._words = {function.name: _words(function) for function in functions}
        self._users = Counter(w for one in self._words.values() for w in one.name | one.summary)

    def _rank(self, clause: str) -> list[Ranked]:
        """Only those that share a word with it. One that it spells out comes first."""
        said = self._said(clause)
        spelled = set(re.findall(r"\w[\w.-]*\w", clause))
        scores = {name: self._score(said, name) for name in self._words}
        for name in sorted(scores, key=lambda name: -scores[name])[:_CLOSELY_READ]:
            scores[name] += self._by_arguments(said, name) if scores[name] > 0 else 0
        for name in scores:
            own = name.partition(".")[2]
            if name in spelled or (own in spelled and not (own.isalpha() and own.islower())):
                scores[name] += _SPELLED
        telling = [
            w for w in said if w not in READING_VERBS and (w != said[0] or len(kin_of(w)) < 4)
        ]
        nouns = {kin for word in telling for kin in (word, *kin_of(word))}
        ranked = [
            Ranked(name, score, score >= _SPELLED or bool(nouns & (words.name | words.summary)))
            for name, words in self._words.items()
            if (score := scores[name]) > 0
        ]
        return sorted(ranked, key=lambda one: (-one.score, one.name))

    def chosen(self, clause: str) -> str | None:
        """The best, if it leads clearly and does what the clause's verb says: reads or changes."""
        ranked, said = self.rank(clause), self._said(clause)
        if not (ranked and ranked[0].is_named):
            return None
        best = ranked[0]
        rivals = [one.name for one in ranked[1:] if _CLEAR_LEAD * one.score > best.score]
        if not all(self._is_plainer(best.name, rival, said) for rival in rivals):
            return None
        return best.name if best.score >= _SPELLED or self._does(said, best.name) else None

    def _is_plainer(self, name: str, rival: str, said: list[str]) -> bool:
        """All of its name was said, and the rival's only adds to it, as `admin_archive` does."""
        own, other = self._words[name], self._words[rival]
        only_the_rivals = (other.name | other.summary) - own.name - own.summary
        if any(not kin_of(word) & own.name for word in only_the_rivals & {*said}):
            return False
        return not self._unsaid(name, said) and bool(self._unsaid(rival, said))

    def _unsaid(self, name: str, said: list[str]) -> list[str]:
        return sorted(w for w in self._words[name].name if not {w, *kin_of(w)} & {*said})

    def _said(self, clause: str) -> list[str]:
        """Its stems, once each, without the values that it states."""
        text = _SPEECH.sub(r"\1 message ", clause)
        text = QUOTED.sub(lambda found: found[2] or " ", text)
        for sign, word in _SIGNS:
            text = re.sub(sign, word, text)
        said: list[str] = []
        for word in stems(text):
            if said and said[-1] + word in self._users:  # "user groups", for `usergroups`
                said[-1] += word
            else:
                said.append(word)
        return list(dict.fromkeys(said))

    def _does(self, said: list[str], name: str) -> bool:
        verb = next((word for word in said if word in VERBS), None)
        if not self._changes(name):
            return verb in READING_VERBS or said[0] in self._words[name].name
        words = self._words[name].name | self._words[name].summary | self._words[name].verb
        return any(word in words or kin_of(word) & words for word in (said[0], verb or said[0]))

    def _rarity(self, word: str) -> float:
        return math.log(1.5 + len(self._words) / max(self._users[word], 1))

    def _score(self, said: list[str], name: str) -> float:
        words = self._words[name]
        places = ((words.name, 1.0), (words.summary, _IN_SUMMARY), (words.detail, _IN_DETAIL))
        score, used = 0.0, set()
        for position, word in enumerate(said):
            fits = [
                (weight * share * min(self._rarity(one), self._rarity(word)), one)
                for one, share in ((word, 1.0), *((kin, _KIN) for kin in kin_of(word)))
                for held, weight in places
                if one in held and (one == word or one not in said)
            ]
            if fits:
                worth, found = max(fits)
                score += worth * (*_BY_POSITION, 1)[min(position, 3)] * (found not in used)
                used |= {found}
        cost = _UNSAID * sum(map(self._rarity, self._unsaid(name, said)))
        score = score * score / (score + cost) if score else 0
        verb = next((word for word in said if word in VERBS), None)
        is_wrong = verb is not None and (verb in READING_VERBS) == self._changes(name)
        return score * (_WRONG_CLASS if is_wrong else 1)

    def _by_arguments(self, said: list[str], name: str) -> float:
        words = self._words[name]
        left = {*said} - words.name - words.summary
        shape = self._arguments(name)
        choices = (str(one) for field in shape.names for one in shape.at((field,)).choices)
        named = left & {*stems(" ".join([*shape.names, *choices]))}
        return _IN_ARGUMENTS * sum(min(self._rarity(word), 3) for word in sorted(named))
