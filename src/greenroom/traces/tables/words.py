"""The words that people and programs put in a table's cells."""

import re
from typing import Literal, TypeAlias

from greenroom.core.message import Role
from greenroom.core.tables.columns import header_key

Speaker: TypeAlias = Role | Literal["call"]
CLOCK = re.compile(r"\d\d?:\d\d[^/]{0,20}")
_NOTHING = frozenset({"", "-", "nan", "nat", "none", "null", "n/a", "#n/a", "na", "<na>", "\\n"})
_SPEAKING: dict[Speaker, str] = {
    "system": "system developer",
    "user": "user human customer client",
    "assistant": "assistant ai model agent bot chatbot llm gpt",
    "call": "toolcall functioncall tooluse",
    "tool": "tool function toolresult toolresponse tooloutput functionresult functionresponse "
    "functioncalloutput observation",
}
_SPEAKERS = {word: speaker for speaker, words in _SPEAKING.items() for word in words.split()}
_OTHER_STEP = re.compile(
    r"(?:llm|model|chat|agent)(?:call|model|run|request|response|start|end)?|chain|generation|span"
    r"|retriev(?:er|al)|embedding|prompt|parser|guardrail|workflow|thought|reasoning|event"
)
_TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso"), False),
}
_WENT_WRONG = re.compile(
    r"[45]\d\d|err|fail|unsuccess|exception|timeout|timedout|denied|refused|rejected|blocked"
    r"|forbidden|unauthori[sz]ed|invalid|notfound|notok|ratelimit|abort|cancel|crash|.*error$"
)
_DID_NOT = re.compile(
    r"[23]\d\d|ok|succe|complete|done|finished|pass|resolved|unset|pending|running|inprogress"
)


def is_nothing(cell: str) -> bool:
    """Empty, or what a database or a data frame writes for that."""
    return len(cell) < 5 and cell.lower() in _NOTHING


def speaker_of(cell: str) -> Speaker | None:
    return _SPEAKERS.get(cell) or _SPEAKERS.get(header_key(cell[:40]).removesuffix("message"))


def is_other_step(kind: str) -> bool:
    """Whether a step of this kind is known to be no tool call."""
    return _OTHER_STEP.fullmatch(header_key(kind[:40])) is not None


def truth_of(cell: str) -> bool | None:
    return _TRUTHS.get(cell.lower())


def is_failure(status: str) -> bool | None:
    """None for a word that does not say. Nor do 0 and 1, which programs use both ways."""
    key = header_key(status[:100])
    if _WENT_WRONG.match(key):
        return True
    if _DID_NOT.match(key):
        return False
    truth = truth_of(key) if key.isalpha() else None
    return None if truth is None else not truth
