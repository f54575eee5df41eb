"""A brief, cut into sentences, and into clauses that each ask for one thing."""

import re
import unicodedata
from collections.abc import Iterator

from greenroom.authoring.drafting.words import VERBS, stem

QUOTED = re.compile(r"""(?<!\w)(?:"([^"]*)"|`([^`]*)`|'((?:[^']|(?<=\w)'(?=\w))*)')(?!\w)""")
_UNSEEN = re.compile(r"[\u200b\u2060\ufeff\u00ad]|\x1b\[[0-9;]*m")  # a terminal's colours too
_PLAIN_QUOTES = str.maketrans("\u2018’“”„«»", '\'\'"""""')
_COMMENT_OR_FRONT_MATTER = re.compile(r"<!--.*?-->|\A---\n.*?\n---\n", re.DOTALL)
_HEADING = re.compile(r"^ {0,3}#{1,6} +(.*)$|^(.+)\n(?:={3,}|-{3,}) *$", re.MULTILINE)
_NEW_BLOCK = re.compile(r"\n\s*\n|^[ \t]*(?:[-*+•]|\d{1,2}[.)])[ \t]+(?:\[.\] )?", re.MULTILINE)
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,2}|__)(?=\w)([^*\n]{1,200}?)\1(?![\w*])")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.) ")
_JOINT = re.compile(r"(?:;|,? and then|,? then|, and|,| and) (?=(\w+))", re.IGNORECASE)
# "and order A-1" goes on with a list of values, where "and order a pet" begins a clause.
_A_VALUE = re.compile(
    r"(?:order|message|issue|label|record|email|score|place|start|end)"
    r"(?:[.,]?$|,| (?:id|of|from|address|number|date|time)\b| \S*[\d@]| \"_*\"[.,]?$)",
    re.IGNORECASE,
)
_OPENERS = ("if", "when", "unless", "for", "never", "only", "do", "don")
LEAD_IN = re.compile(
    r"(?:given|for (?:each|every)|if|only if|when|whenever|unless|once|after|with|using)\b[^,]*",
    re.IGNORECASE,
)


def tidied(brief: str) -> str:
    """The same whichever editor saved it."""
    brief = unicodedata.normalize("NFC", brief).replace("\r\n", "\n").replace("\r", "\n")
    brief = _UNSEEN.sub("", brief).translate(_PLAIN_QUOTES)
    return _EMPHASIS.sub(r"\2", re.sub(r"[^\S\n]", " ", brief)).strip()


def prose_of(brief: str) -> str:
    """Without Markdown's comments, and without headings unless they are all that there is."""
    text = _COMMENT_OR_FRONT_MATTER.sub("", tidied(brief))
    return _HEADING.sub("", text).strip() or _HEADING.sub(r"\1\2", text).strip()


def sentences_of(text: str) -> list[str]:
    blocks = (" ".join(block.split()) for block in _NEW_BLOCK.split(tidied(text)))
    return [one for block in blocks for one in _sentences(block) if one]


def _sentences(block: str) -> Iterator[str]:
    start = 0
    for end in _SENTENCE_END.finditer(masked(block)):
        yield block[start : end.start()]
        start = end.end()
    yield block[start:]


def masked(text: str) -> str:
    """Of the same length, with nothing to find inside quotes."""
    return QUOTED.sub(lambda found: f'"{"_" * (len(found[0]) - 2)}"', text)


def clauses_of(brief: str) -> list[str]:
    return [clause for said in sentences_of(prose_of(brief)) for clause in _clauses(said)]


def _clauses(sentence: str) -> Iterator[str]:
    start, hidden = 0, masked(sentence)
    for joint in _JOINT.finditer(hidden):
        word, so_far = joint[1].lower(), hidden[start : joint.start()]
        is_sure = ";" in joint[0] or "then" in joint[0].lower()
        is_value = _A_VALUE.match(hidden, joint.end())
        is_verb = stem(word) in VERBS and not word.endswith(("s", "ed", "ing")) and not is_value
        if (is_sure or is_verb or word in _OPENERS) and not LEAD_IN.fullmatch(so_far):
            yield sentence[start : joint.start()].strip(" ,")
            start = joint.end()
    if last := sentence[start:].strip(" ,.!:"):
        yield last
