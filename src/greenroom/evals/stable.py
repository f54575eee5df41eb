"""Which arguments of a recorded call a good agent would send again."""

import re
from collections.abc import Iterable

from greenroom.core.function import ToolSchema
from greenroom.core.message import Json
from greenroom.core.redaction import dates, is_secret
from greenroom.core.redaction.words import key_words
from greenroom.core.turns import TurnCall, text_of

_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T _]\d\d[:-]\d\d|\d{8}T\d{4}|\d\d:\d\d:\d\d")
_EPOCH = re.compile(r"[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?")
_TIME_WORDS = frozenset({"at", "time", "timestamp", "ts", "date", "epoch", "expires", "created"})
_TIME_UNITS = frozenset({"ms", "ns", "utc", "unix", "seconds"})

_PROSE_WORDS = frozenset(
    {
        "body", "comment", "comments", "content", "description", "details", "explanation",
        "feedback", "instructions", "justification", "memo", "message", "msg", "note", "notes",
        "prompt", "query", "question", "reason", "reasoning", "subject", "summary", "text",
        "thought", "title",
    }
)  # fmt: skip
_ENUM_MEMBER = re.compile(r"[a-z0-9_.:-]{1,40}|[A-Z0-9_.:-]{1,40}")
_SENTENCE = re.compile(r"\n|\A\s*[\[{]|\s.*[.!?]\Z|[。！？，]|[\u0e00-\u0e7f\u3040-\u9fff]{12}")  # noqa: RUF001
_MOST_WORDS = 3
_MOST_WORDS_GIVEN = 12  # of a value that the user gave word for word
_LONGEST = 200

_GENERATED_KEY = re.compile(
    r"idempoten|nonce|dedup|[ug]uid\Z|(?:request|correlation|trace)id\Z|clienttoken\Z"
)
_GENERATED = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|(?=[a-z]{0,15}[0-9])(?=[0-9]{0,15}[a-z])[a-z0-9]{16}"
    r"|[-_]1[0-9]{9}(?:[0-9]{3})?\b",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"[^\W_]+")

_RELATIVE_DAY = re.compile(
    r"\b(?:today|tonight|tomorrow|yesterday|weekend|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|(?:next|this|last|coming|end of(?: the)?) "
    r"(?:week|month|quarter|year|morning|afternoon|evening|night|mon|tues?|wed|thu|thurs|fri|sat|sun)"
    r"|in (?:\w{1,12} ){1,3}(?:day|week|fortnight|month|year)s?"
    r"|(?:day|week|month|year)s? (?:ago|from now))\b",
    re.IGNORECASE,
)

_LEFT_OUT = object()


class Stability:
    """Follows a conversation: tell it what is `said`, in order, and ask about each call."""

    def __init__(self, tools: Iterable[ToolSchema] = ()) -> None:
        self._schemas = {tool.name: tool.parameters for tool in tools}
        self._unread: list[Json] = []  # few calls hold an id or a date, so reading is put off
        self._tokens: set[str] = set()
        self._days: set[tuple[int, int]] = set()
        self._users_words: list[str] = []
        self._user_was_relative = False

    def said(self, *values: Json) -> None:
        self._unread.extend(values)

    def user_said(self, text: str | None) -> None:
        self.said(text)
        words = " ".join((text or "").split())
        self._users_words.append(words)
        self._user_was_relative = self._user_was_relative or bool(_RELATIVE_DAY.search(words))

    def arguments_of(self, call: TurnCall) -> dict[str, Json]:
        """The arguments with only their stable leaves."""
        if not isinstance(call.arguments, dict):
            return {}
        return self._members(call.arguments, self._schemas.get(call.name))

    def _members(self, members: dict[str, Json], schema: Json) -> dict[str, Json]:
        parts = (
            (key, self._stable_part(key, value, _part(schema, "properties", key)))
            for key, value in members.items()
        )
        return {key: part for key, part in parts if part is not _LEFT_OUT}

    def _stable_part(self, key: str, value: Json, schema: Json) -> Json:
        if isinstance(value, dict):
            return (self._members(value, schema) or _LEFT_OUT) if value else value
        if isinstance(value, list):
            return self._items(key, value, _part(schema, "items")) if value else value
        return value if self._is_stable(key, value, schema) else _LEFT_OUT

    def _items(self, key: str, items: list[Json], schema: Json) -> Json:
        """Lists match by position. `{}` can hold an object's place; nothing can hold a text's."""
        parts = [
            self._members(item, schema)
            if isinstance(item, dict)
            else self._stable_part(key, item, schema)
            for item in items
        ]
        is_emptied = parts != items and all(part == {} for part in parts)
        return _LEFT_OUT if is_emptied or _LEFT_OUT in parts else parts

    def _is_stable(self, key: str, value: Json, schema: Json) -> bool:
        if value is None or isinstance(value, bool):
            return True
        choices = _part(schema, "enum")
        if isinstance(choices, list) and value in choices:
            return True
        text, words = str(value), key_words(key)
        if len(text) > _LONGEST or is_secret(key, text):
            return False
        if _is_timestamp(words, text) or (
            isinstance(value, str) and _is_free_text(words, text, schema)
        ):
            return not _is_prose_key(words) and self._user_gave(text)
        if self._is_derived_date(text):
            return False
        is_generated = _GENERATED_KEY.search("".join(words)) or _GENERATED.search(text)
        return not is_generated or self._was_said(text)

    def _user_gave(self, text: str) -> bool:
        is_short = len(text.split()) <= _MOST_WORDS_GIVEN
        return is_short and any(text in words for words in self._users_words)

    def _is_derived_date(self, text: str) -> bool:
        """Worked out from "tomorrow", so another day's run would send another."""
        if not (self._user_was_relative and dates.is_date(text)):
            return False
        self._read()
        return self._days.isdisjoint(dates.days_in(text))

    def _was_said(self, text: str) -> bool:
        self._read()
        return self._tokens.issuperset(_TOKEN.findall(text))

    def _read(self) -> None:
        for value in self._unread:
            text = text_of(value).replace("\\n", " ")
            self._tokens.update(_TOKEN.findall(text))
            self._days.update(dates.days_in(text))
        self._unread.clear()


def _part(schema: Json, *keys: str) -> Json:
    for key in keys:
        schema = schema.get(key) if isinstance(schema, dict) else None
    return schema


def _is_timestamp(key: list[str], text: str) -> bool:
    if _TIMESTAMP.search(text):
        return True
    named = [word for word in key if word not in _TIME_UNITS]
    return bool(named and named[-1] in _TIME_WORDS and _EPOCH.fullmatch(text))


def _is_prose_key(key: list[str]) -> bool:
    return bool(key) and key[-1] in _PROSE_WORDS


def _is_free_text(key: list[str], text: str, schema: Json) -> bool:
    if _is_prose_key(key):
        # `reason: duplicate` is taken for an enum, unless the tool's schema says that it is text.
        return _part(schema, "type") == "string" or not _ENUM_MEMBER.fullmatch(text)
    return len(text.split()) > _MOST_WORDS or _SENTENCE.search(text) is not None
