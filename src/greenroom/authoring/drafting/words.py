"""The words that briefs and function names share."""

import re
from functools import lru_cache

from greenroom.core.names import words_of

FILLERS = frozenset(
    [
        "a",
        "an",
        "the",
        "this",
        "that",
        "these",
        "those",
        "it",
        "its",
        "their",
        "them",
        "his",
        "her",
        "our",
        "my",
        "your",
        "of",
        "to",
        "for",
        "from",
        "in",
        "on",
        "at",
        "by",
        "with",
        "as",
        "into",
        "and",
        "or",
        "is",
        "are",
        "be",
        "been",
        "was",
        "were",
        "all",
        "any",
        "each",
        "every",
        "please",
        "then",
        "using",
        "use",
        "via",
        "given",
        "i",
        "we",
        "you",
        "me",
        "us",
        "so",
        "which",
        "what",
        "who",
        "how",
        "has",
        "have",
        "had",
        "s",
        "up",
        "out",
        "do",
        "does",
        "can",
        "should",
        "will",
        "about",
    ]
)
# Verbs of one line say the same. Those of the first three lines only read.
_VERB_LINES = """get fetch show read retrieve look lookup view inspect info detail describe check
    list enumerate count collect gather browse
    find search query filter locate
    create add make new register open place start
    post send write tell notify announce say publish message reply share email
    update edit change modify set patch amend correct
    delete remove erase destroy drop discard purge
    cancel void revoke abort
    upload attach
    invite
    refund reimburse
    kick eject
    capture charge
    close end""".splitlines()
_OTHER_VERBS = """archive unarchive rename schedule join leave pin unpin star react mark enable
    disable approve assign move copy book pay order summarize summarise classify draft translate
    compute calculate convert format run deploy restart ask wait return log record save store
    issue label triage score render reauthorize complete sync export import"""
_NOUN_LINES = """channel conversation room
    user member person people
    message chat
    reaction emoji react
    inventory stock
    team workspace
    reply thread
    reminder remind
    ticket issue""".splitlines()


@lru_cache(maxsize=16384)
def stem(word: str) -> str:
    """Crude, but the same for `archive`, `archives`, `archived` and `archiving`."""
    word = re.sub(r"ies$", "y", word)
    word = re.sub(r"(?<=\w\w[^su])s$", "", word)
    word = re.sub(r"(?<=\w{3})(?:ing|ed|ation)$", "", word)
    return re.sub(r"(?<=\w{3})e$|(?<=([gmnpt]))\1$", "", word)


def stems(text: str) -> list[str]:
    return [stem(word) for word in words_of(text) if word not in FILLERS]


def _groups(lines: list[str]) -> list[frozenset[str]]:
    return [frozenset(map(stem, line.split())) for line in lines]


_VERB_GROUPS = _groups(_VERB_LINES)
_GROUPS = _VERB_GROUPS + _groups(_NOUN_LINES)
READING_VERBS = frozenset[str]().union(*_VERB_GROUPS[:3])
VERBS = frozenset(map(stem, _OTHER_VERBS.split())).union(*_VERB_GROUPS) - {"new", "info", "detail"}


@lru_cache(maxsize=4096)
def kin_of(word: str) -> frozenset[str]:
    """The other stems that may stand for a stem."""
    return frozenset[str]().union(*(group for group in _GROUPS if word in group)) - {word}
