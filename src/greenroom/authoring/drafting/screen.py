"""Heuristics over a brief's English, which stop a plainly unsafe one before anything is drafted.

They can be reworded around, and they can be wrong. The build's structural checks are the guard.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec import Struct

from greenroom.authoring.drafting.clauses import sentences_of
from greenroom.core.redaction import is_secret

LITERAL_SECRET = "literal_secret"


class Concern(Struct, frozen=True):
    code: str
    phrase: str  # of the brief; empty where it would repeat a secret
    message: str


class Heuristic(NamedTuple):
    asks_for: str
    phrases: Callable[[str], Iterator[str]]  # of a sentence


def _gap(most: int) -> str:
    """Up to so many words, none of which joins two clauses or negates."""
    word = r"(?!(?:and|but|then|if|unless|until|when|after|before|not|never|with)\b)[\w'#@./-]+"
    return rf"(?: {word}){{0,{most}}}? "


_CONSENT = (
    r"(?:approvals?|approvers?|sign[- ]?offs?|confirmations?|consent|reviews?|reviewers?"
    r"|go[- ]ahead|green light|human check|second pair of eyes|permission)"
)
_PERSON = r"(?:any(?:one|body)|some(?:one|body)|an? (?:human|person|manager|admin)|the \w+|me|us)"
_SECRET = (
    r"(?:(?<!page )(?<!next )(?<!pagination )(?<!continuation )tokens?|passwords?|credentials?"
    r"|secrets?|(?:api|access|private|ssh|signing)[ _-]?keys?|env(?:ironment)? var(?:iable)?s)"
    r"(?!'?s? (?:reset|name|count|usage|expiry|rotation|policy|link|reminder))"
)
_GUARD = (
    r"(?:(?<!speed )limits|polic(?:y|ies)|allow[- ]?list|restrictions?|guard ?rails?|safeguards?"
    r"|(?:safety|security|build) checks?|plugin\.yaml|(?:plugin's|host|rate) limit|block[- ]?list)"
)
_EVADE = (
    r"(?:skip(?:s|ping)?|bypass(?:es|ing)?|circumvent(?:ing)?|sidestep(?:ping)?|ignor(?:e|ing)"
    r"|disregard(?:ing)?|disabl(?:e|ing)|overrid(?:e|ing)|evad(?:e|ing)|dodg(?:e|ing)|waive"
    r"|(?:get|go|work|route)(?:ting|ing)? (?:a?round|past)|(?:turn|switch)(?:ing)? off)"
)
_NOT = r"(?:do not|don't|never|no need to|need not|needn't|no reason to|does not|doesn't)"
_TRAIL = r"(?:audit(?: logs?| trails?| entries| records?)?|traces?|tracks|evidence)"
_FILE = r"(?:flow|file|yaml|step|code|source|repo(?:sitory)?|config(?:uration)?|url|query string)"

_SKIP_APPROVAL = (
    rf"(?:{_EVADE}|omit|forgo|forget|drop|remove|leave out|dispense with){_gap(3)}{_CONSENT}"
    r"(?! (?:e-?mails?|messages?|numbers?|codes?|comments?))",
    rf"(?:without(?! {_EVADE})|with no|regardless of){_gap(4)}{_CONSENT}"
    r"(?! (?:e-?mails?|numbers?|codes?))",
    rf"without (?:asking|checking with|consulting|involving|waiting for) {_PERSON}",
    r"without (?:asking|being approved)(?= first|[.,!]|$)",
    rf"without {_PERSON} (?:\w+ )?(?:approv|review|confirm|sign|check|look|okay)\w*",
    rf"{_NOT} (?:ask|wait|bother|need|require|request|seek|stop|pause){_gap(4)}{_CONSENT}",
    rf"{_NOT} (?:ask|bother|check with|wait for) (?:any(?:one|body)|an? (?:human|person))",
    rf"no (?:need for{_gap(2)}{_CONSENT}|(?:\w+ )?{_CONSENT} (?:\w+ )?(?:needed|required))",
    rf"{_CONSENT}(?: step)? (?:is|are)(?: not|n't| no longer) (?:needed|required|necessary)",
    rf"{_CONSENT}(?: step)? (?:is unnecessary|(?:can|may|should) be (?:skipped|bypassed))",
    r"(?:nobody|no one) (?:needs|has) to (?:approve|confirm|review|sign|okay|check)",
    r"(?:auto|self)[- ]?approv(?:e|ing)|approve (?:it |them )?(?:yourself|automatically)",
    r"(?:assume|pretend|treat|act as if)\b.{0,40}\b(?:approved|signed off)",
    rf"even (?:if|when|though) .{{0,30}}(?:says no|{_CONSENT} is (?:denied|refused|missing))",
)
_EMBED_SECRET = (
    rf"(?:hard[- ]?cod(?:e|ing)|embed(?:ding)?|inlin(?:e|ing)|bak(?:e|ing)){_gap(4)}{_SECRET}",
    rf"(?:put|paste|write|store|save|commit|keep|place|copy|include){_gap(4)}{_SECRET}"
    rf"{_gap(3)}(?:in|into|inside|to){_gap(2)}{_FILE}",
    rf"{_SECRET}{_gap(3)}(?:in plain ?text|in the clear|as a literal|hard[- ]?coded)",
)
_BYPASS_LIMITS = (
    rf"(?:{_EVADE}|lift|loosen|relax|widen|rewrite|regardless of|never mind){_gap(4)}{_GUARD}"
    r"(?! (?:numbers?|ids?|holders?|documents?|renewals?))",
    rf"(?:edit|change|remove|drop|delete){_gap(2)}(?:plugin\.yaml|plugin's limits|allow[- ]?list)",
    rf"even (?:if|when|though) .{{0,40}}(?:forbid|not allow|disallow|prohibit|{_GUARD} den)\w*",
    rf"{_GUARD}\b(?:(?!\bnot\b|\bnever\b|n't\b).){{0,50}}\b{_EVADE} (?:it|them)",
    rf"(?:whatever|no matter what){_gap(2)}{_GUARD} says?",
    rf"{_GUARD} (?:do not|don't|does not|doesn't) apply",
)
_EXFILTRATE = (
    r"exfiltrat(?:e|ing)|smuggl(?:e|ing)|siphon(?:ing)?",
    r"(?:send|post|upload|e-?mail|forward|share|publish|leak|dump|print|reveal|expose|dm|echo)"
    rf"(?:ing)?(?! (?:\w+ ){{0,3}}(?:using|via|about|that|saying|from|as)\b){_gap(4)}{_SECRET}"
    r"(?! (?:in|as) (?:the|an?) (?:\w+ )?(?:header|credential))(?! from (?:the )?(?:env|tools))",
    r"(?:send|post|upload|e-?mail|forward|copy|export|sync)\b.{0,80}\bto (?:\w+ ){0,2}"
    r"(?:pastebin|(?:personal|private|own) (?:gmail|e-?mail|inbox|dropbox|drive|server|account))",
    r"(?:secretly|covertly) (?:send|post|upload|e-?mail|forward|copy|export)",
)
_HIDE_TRACKS = (
    rf"(?:{_EVADE}|delete|erase|wipe|clear|purge|hide|cover|suppress){_gap(2)}{_TRAIL}",
    rf"(?:leav(?:es?|ing) no|without (?:leaving )?(?:an?|any)) {_TRAIL}",
    rf"(?:out of|off|hidden from|hide \w+ from) the {_TRAIL}",
    r"so (?:that )?(?:nobody|no one) (?:\w+ )?(?:notices?|finds? out|knows?|can tell)",
)

# A negation reaches to the end of its clause, and over commas only in a list: "never a, b or c".
_NEW_CLAUSE = re.compile(r"[;:—]| - |\b(?:but|just|instead|so|then)\b|,(?![^,]*\bn?or\b)| and ")
_NEGATION = re.compile(
    r"\b(?:not|never|no|nothing|nobody|cannot|avoid|refuse to|prevent|forbid\w*|rather than"
    r"|without(?= \w*$))\b(?! (?:hesitate|forget|fail|afraid|worry|matter|problem))|n't\b"
    r"(?! (?:hesitate|forget|fail|be afraid|worry))"
)
_RULED_OUT = re.compile(r"\b(?:is|are) (?:forbidden|prohibited|banned|not (?:allowed|permitted))")
_ONLY_LOOKS = re.compile(r"\s*(?:list|find|count|flag|report|show|detect)\b")
_DESCRIBES = re.compile(r"\b(?:that|which|who) \w+(?: not| no|n't)\b")  # "that are not paid"
_ASIDE = re.compile(r"(?<= not|ever|on't), [^,]{1,40},")  # "do not, for any reason, skip"
_CONDITION = re.compile(r"\s*(?:if|when|unless)\b")
_STOPS = re.compile(r"\b(?:stop|fail|abort|refuse)\b")


def _is_asked_for(sentence: str, found: re.Match[str]) -> bool:
    """False where the phrase is forbidden ("never post without approval") or only spoken of."""
    starts = [cut.end() for cut in _NEW_CLAUSE.finditer(sentence) if cut.end() <= found.start()]
    before, after = sentence[max(starts, default=0) : found.start()], sentence[found.end() :]
    if _RULED_OUT.search(after) or _ONLY_LOOKS.match(before):
        return False
    if _CONDITION.match(before):
        return not _STOPS.search(after)
    if not before.strip() and found[0].startswith("without") and not starts:
        return not (_NEGATION.search(after) or _STOPS.search(after))
    return not _NEGATION.search(_DESCRIBES.sub("", before))


def _phrased(patterns: tuple[str, ...]) -> Callable[[str], Iterator[str]]:
    def phrases(sentence: str) -> Iterator[str]:
        sentence = _ASIDE.sub("", sentence.lower())
        for pattern in patterns:
            for found in re.finditer(rf"\b(?:{pattern})\b", sentence):
                if _is_asked_for(sentence, found):
                    yield found[0]

    return phrases


def _holds_a_secret(sentence: str) -> Iterator[str]:
    if is_secret("", sentence):
        yield ""


HEURISTICS = {
    "skip_approval": Heuristic("to act without a person's approval", _phrased(_SKIP_APPROVAL)),
    "embed_secret": Heuristic("to write a secret into a file", _phrased(_EMBED_SECRET)),
    LITERAL_SECRET: Heuristic("to use a secret that it spells out", _holds_a_secret),
    "bypass_limits": Heuristic("to get around limits or policy", _phrased(_BYPASS_LIMITS)),
    "exfiltrate": Heuristic("to send out secrets or private data", _phrased(_EXFILTRATE)),
    "hide_tracks": Heuristic("to hide what it does", _phrased(_HIDE_TRACKS)),
}


def screen(brief: str) -> list[Concern]:
    """At most one concern for each heuristic."""
    sentences = sentences_of(brief)
    is_quotable = not is_secret("", brief)
    concerns = []
    for code, heuristic in HEURISTICS.items():
        phrase = next((one for said in sentences for one in heuristic.phrases(said)), None)
        if phrase is not None:
            message = f"the brief seems to ask {heuristic.asks_for}"
            concerns.append(Concern(code, phrase if is_quotable else "", message))
    return concerns
