"""What a function's name says about it."""

import re
from functools import lru_cache

from greenroom.core.function import FunctionClass

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def _verbs(**classes: str) -> dict[str, FunctionClass]:
    return {word: FunctionClass(name) for name, words in classes.items() for word in words.split()}


_VERBS = _verbs(
    read="""get list search find lookup look fetch read retrieve describe show view inspect browse
        calculate compute estimate think compare summarize summarise analyze analyse explain
        recommend suggest translate preview grep glob multiply divide subtract""",
    write="""create update set add put patch edit modify change write save insert upsert apply
        submit assign approve reject enable disable resume suspend move rename merge upload pay
        reserve register subscribe unsubscribe close open reopen start stop restart make mark
        append replace increment increase decrease toggle grant deploy""",
    egress="send notify publish forward share broadcast reply invite tweet",
    destructive="delete remove drop destroy purge erase wipe truncate terminate kill revoke cancel",
)
# These are nouns as often as verbs, so a plain verb anywhere in the name wins: `refund_lookup`.
_NOUNS_TOO = _verbs(
    read="""check query count track status details info history calculator weather retriever
        validate forecast""",
    write="""refund book order charge transfer exchange return schedule issue reset execute run
        record log report escalate""",
    egress="email mail post message sms",
)
# Enough to doubt a read, though not to outweigh a plain verb in a guess: `push_list`.
_ACTS_TOO = _verbs(
    write="push install connect disconnect exchange activate deactivate logout trigger reset",
    destructive="uninstall",
)
_ESCALATES = re.compile(r"escalat|\b(to|ask|request|contact|call) (a )?(human|operator|live agent)")
_HANDS_OVER = re.compile(r"\bhuman (hand ?(off|over)|agents?|support|review)\b")


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def guess_class(name: str) -> FunctionClass:
    """A name that gives no hint is a write."""
    own = words_of(re.split(r"\.|__|/", name)[-1])
    return _class_of(own) or _class_of(words_of(name)) or FunctionClass.WRITE


def _class_of(words: list[str]) -> FunctionClass | None:
    for joint in ("and", "or", "then"):  # `get_or_create_user` does the gravest of its parts
        if joint in words[1:-1]:
            at = words.index(joint, 1)
            found = [c for c in (_class_of(words[:at]), _class_of(words[at + 1 : at + 4])) if c]
            return max(found, key=lambda one: one.gravity, default=None)
    if words[:2] in (["check", "in"], ["check", "out"]):
        return FunctionClass.WRITE
    if verb := next((_VERBS[word] for word in words if word in _VERBS), None):
        return verb
    if words[-1:] in (["status"], ["details"], ["info"], ["history"]) and len(words) == 2:
        return FunctionClass.READ
    return next((_NOUNS_TOO[word] for word in words if word in _NOUNS_TOO), None)


def names_a_read(name: str) -> bool:
    return any(
        _VERBS.get(word, _NOUNS_TOO.get(word)) is FunctionClass.READ for word in words_of(name)
    )


def change_named(name: str) -> FunctionClass | None:
    """The class of a name that plainly says that it changes something. No hint is no answer."""
    words = words_of(name)
    if names_a_read(name) and not {"and", "or", "then"} & set(words):
        return None
    said = filter(None, (_VERBS.get(word, _ACTS_TOO.get(word)) for word in words))
    return next((one for one in said if one is not FunctionClass.READ), None)


def looks_like_escalation(name: str) -> bool:
    text = " ".join(words_of(name))
    named = _ESCALATES.search(text) or _HANDS_OVER.search(text)
    return bool(named) and guess_class(name) is not FunctionClass.READ


@lru_cache(maxsize=4096)
def _pieces(pattern: str) -> list[str]:
    return pattern.split("*")


def matches(pattern: str, name: str) -> bool:
    """`*` is any run of characters, and case matters."""
    if "*" not in pattern:
        return pattern == name
    head, *middle, tail = _pieces(pattern)
    if len(name) < len(head) + len(tail) or not (name.startswith(head) and name.endswith(tail)):
        return False
    at, end = len(head), len(name) - len(tail)
    for piece in middle:
        at = name.find(piece, at, end)
        if at < 0:
            return False
        at += len(piece)
    return True
