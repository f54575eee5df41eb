"""Which arguments of a recorded call a good agent would send again."""

import re
from collections.abc import Iterable

from greenroom.core.function import ToolSchema
from greenroom.core.message import Json
from greenroom.core.redaction import is_secret
from greenroom.core.redaction.labels import key_words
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


class Stability:
    """Follows a conversation: tell it what is `said`, in order, and ask about each call."""

    def __init__(self, tools: Iterable[ToolSchema] = ()) -> None:
        self._schemas = {tool.name: tool.parameters for tool in tools}
        self._unread: list[Json] = []  # few calls hold a generated id, so reading is put off
        self._tokens: set[str] = set()

    def said(self, *values: Json) -> None:
        self._unread.extend(values)

    def arguments_of(self, call: TurnCall) -> dict[str, Json]:
        """The arguments that are stable throughout."""
        if not isinstance(call.arguments, dict):
            return {}
        schema = self._schemas.get(call.name)
        return {
            key: value
            for key, value in call.arguments.items()
            if self._is_stable(key, value, _part(schema, "properties", key))
        }

    def _is_stable(self, key: str, value: Json, schema: Json) -> bool:
        if isinstance(value, dict):
            return all(
                self._is_stable(name, item, _part(schema, "properties", name))
                for name, item in value.items()
            )
        if isinstance(value, list):
            return all(self._is_stable(key, item, _part(schema, "items")) for item in value)
        if value is None or isinstance(value, bool):
            return True
        choices = _part(schema, "enum")
        if isinstance(choices, list) and value in choices:
            return True
        text, words = str(value), key_words(key)
        if len(text) > _LONGEST or is_secret(key, text) or _is_timestamp(words, text):
            return False
        if isinstance(value, str) and _is_free_text(words, text, schema):
            return False
        is_generated = _GENERATED_KEY.search("".join(words)) or _GENERATED.search(text)
        return not is_generated or self._was_said(text)

    def _was_said(self, text: str) -> bool:
        for value in self._unread:
            self._tokens.update(_TOKEN.findall(text_of(value).replace("\\n", " ")))
        self._unread.clear()
        return self._tokens.issuperset(_TOKEN.findall(text))


def _part(schema: Json, *keys: str) -> Json:
    for key in keys:
        schema = schema.get(key) if isinstance(schema, dict) else None
    return schema


def _is_timestamp(key: list[str], text: str) -> bool:
    if _TIMESTAMP.search(text):
        return True
    named = [word for word in key if word not in _TIME_UNITS]
    return bool(named and named[-1] in _TIME_WORDS and _EPOCH.fullmatch(text))


def _is_free_text(key: list[str], text: str, schema: Json) -> bool:
    if key and key[-1] in _PROSE_WORDS:
        # `reason: duplicate` is taken for an enum, unless the tool's schema says that it is text.
        return _part(schema, "type") == "string" or not _ENUM_MEMBER.fullmatch(text)
    return len(text.split()) > _MOST_WORDS or _SENTENCE.search(text) is not None
