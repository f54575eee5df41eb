"""Holds a rule to its sentence: a model that cannot say a part of one tends to drop that part.

These are patterns over English, so they find the common cases and no more.
"""

import math
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from greenroom import cel
from greenroom.cel.tree import Constant
from greenroom.core.decision import Action
from greenroom.core.names import words_of
from greenroom.policy.conditions import condition_of
from greenroom.policy.rules import Rule

_COUNT = r"(?:\d+|one|two|three|four|five|six|seven|eight|nine|ten|twenty|a hundred)"
_SPAN = r"(?:(?<=per )second|minute|hour|day|week|month|year|job|run|conversation|session)"
_DAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun|week|holi)day|weekend)s?"
_SOMEONE = r"(?:a|the|an|my|our|their)\s+(?:manager|admin|administrator|supervisor|lead|owner)"


class _Beyond(NamedTuple):
    """Something that no rule can say, unless it is about an argument."""

    pattern: str
    why: str
    carriers: str = ""  # words in the names of the arguments that it could be about


_BEYOND = (
    _Beyond(
        r"\d(?::\d\d)?\s*[ap]\.?m\b|\b\d\d?:\d\d\b|o'clock|\bat night\b|\bovernight\b(?! \w)"
        rf"|\b(?:on|during|over|at|until|before|after|except) "
        rf"(?:(?:a|the|any|next|public|bank) )*{_DAY}\b"
        r"|\b(?:business|working|office|after|opening)[ -]hours\b|\b(?:midnight|noon)\b"
        rf"|\buntil (?:tomorrow|next|the end|\d{{4}}-)|\bfor the next (?:{_COUNT} )?{_SPAN}",
        "a condition has no clock, so it cannot tell when a call is made. "
        "For a rule that ends, draft it without the time, then give it an end",
        "time date hour day start end at when scheduled departure due datetime timestamp",
    ),
    _Beyond(
        rf"\b{_COUNT} times\b|\btwice\b|\b(?:more than|only|at most) once\b|\bin a row\b"
        rf"|\b(?:once|{_COUNT}\b[^.;,]{{0,30}}?) (?:per|a|an|each|every|in one|in a) {_SPAN}\b"
        r"|\b(?:daily|hourly|weekly|monthly) (?:limit|total|cap|budget)|\brate.limit",
        "a condition sees one call, so it cannot count calls or add them up",
        "times retries attempts repeat repeats per rate daily hourly weekly monthly frequency",
    ),
    _Beyond(
        rf"\b(?:ask|unless|by|from)\s+{_SOMEONE}\b(?=.*\b(?:approv|before|first|sign))"
        rf"|\b(?:approv\w+|sign-?off) (?:by|from) {_SOMEONE}\b"
        r"|\b(?:manager|admin|supervisor|finance|legal|security)(?:'s)? (?:approval|sign-?off)"
        r"|\b(?:two|three|2|3|second) (?:approv\w+|(?:people|admins) (?:\w+ )?approve)\b"
        rf"|\b(?:approv|answer)\w* within\b|\bescalate\w* (?:to .{{1,30}} )?after {_COUNT}\b",
        "who approves, and how soon, are approval settings, which a drafted rule does not have. "
        'Draft it with "ask a person", then see `greenroom policy edit --help`',
    ),
)
_ADDRESS = re.compile(r"(?<![\w.-])(?:[\w.+-]+@)?(?:[a-z0-9-]+\.)+[a-z]{2,}(?![\w(-])", re.I)
_THRESHOLD = re.compile(
    r"(?:\b(?:over|above|under|below|than|least|most|exceed\w*|up to|beyond)\s+|[<>]=?\s*"
    r"|(?=[$€£]))[$€£]?\s?(\d+(?:,\d{3})*(?:\.\d+)?)(?![\d:-])",
    re.I,
)
_UNITS = (1, 100, 1e3, 1e5, 1e6, 1e9, 60, 3600, 24, 7, 86_400, 2**10, 2**20, 2**30)
_FORBIDS = re.compile(
    r"\b(?:never|not|no|don.t|mustn.t|can.t|cannot|refuse|deny|block|forbid|prevent|stop|only"
    r"|ask|approval)\b",
    re.I,
)
_SPARES_ASKING = re.compile(
    r"\b(?:never|not|no|don.t|doesn.t|stop|without|skip)\b[\w ]{0,20}\b(?:ask\w*|approval)\b", re.I
)
_ONLY_DESCRIBES = re.compile(
    r"\bread.only\b|(?:\bnot?|n.t) (?:more than|over|above|exceed\w*|(?:larg|high|great)er)\b", re.I
)
_EXCEPTS = re.compile(r"\b(?:except|unless|but|after|once|with|if|when|no|not)\b", re.I)
_REFUSES = re.compile(r"(?:never|refuse|deny|block|forbid|don.t|do not)\b", re.I)
_LEAVES_ROOM_TO_ASK = re.compile(
    r"\b(?:ask|approv|confirm|review|permi|check|without|unless|until|before|alone|itself|own"
    r"|auto|unattended|unsupervised|silently|person|human)",
    re.I,
)


def beyond_rules(sentence: str, arguments: Collection[str]) -> str | None:
    """Why no rule over these arguments can say the sentence, where that is plain."""
    words = {word for name in arguments for word in words_of(name)}
    for one in _BEYOND:
        found = re.search(one.pattern, sentence, re.IGNORECASE)
        if found and words.isdisjoint(one.carriers.split()):
            return f"“{found[0]}”: {one.why}"
    return None


def departures(rule: Rule, functions: Collection[str], arguments: Collection[str]) -> Iterator[str]:
    """Where a valid rule plainly says something else than its reason."""
    sentence = rule.reason or ""
    if mistake := _wrong_action(rule.action, sentence):
        yield mistake
    nodes = cel.walk(condition_of(rule.when).tree) if rule.when else ()
    constants = [node.value for node in nodes if isinstance(node, Constant)]
    texts = " ".join([rule.match, *(one for one in constants if isinstance(one, str))])
    spelled = re.sub(r"[\\\[\]]", "", f"{texts} {rule.when}").lower()  # a pattern escapes its dots
    for address in _ADDRESS.findall(sentence):
        is_name = address in functions or address.rpartition(".")[2] in arguments
        if not is_name and address.lower() not in spelled:
            yield f"the sentence names {address}, and the rule does not"
    numbers = [one for one in constants if type(one) in (int, float)]
    numbers += map(float, re.findall(r"\d{1,20}(?:\.\d+)?", texts))
    for written in _THRESHOLD.findall(sentence):
        if not any(_stands_for(one, float(written.replace(",", ""))) for one in numbers):
            yield f"the sentence has the limit {written}, and the condition does not"


def _wrong_action(action: Action, sentence: str) -> str | None:
    first = next(iter(sentence.lower().removeprefix("always ").split()), "")
    forbids = _FORBIDS.search(_ONLY_DESCRIBES.sub("", _SPARES_ASKING.sub("", sentence)))
    if action is Action.ALLOW and forbids:
        return "the sentence forbids or restricts, which an allow rule cannot do"
    only_allows = first == "allow" and not (forbids or _EXCEPTS.search(sentence))
    if action is not Action.ALLOW and only_allows:
        return "the sentence only allows, so the action must be allow"
    if action is Action.DENY and first == "ask":
        return "the sentence has a person asked, so the action must be ask"
    is_outright = _REFUSES.match(sentence) and not _LEAVES_ROOM_TO_ASK.search(sentence)
    if action is Action.ASK and is_outright:
        return "the sentence forbids outright, so the action must be deny"
    return None


def _stands_for(number: float, said: float) -> bool:
    """In the sentence's unit or another, such as cents; `> 4` also says "at least 5"."""
    scaled = (said * unit**power for unit in _UNITS for power in (1, -1))
    return abs(abs(number) - said) == 1 or any(math.isclose(abs(number), one) for one in scaled)
