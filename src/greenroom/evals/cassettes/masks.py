"""Placeholders in recorded arguments that stand for what a caller brought along itself.

In a replay it sends the real value again, while one that it read in a result is the placeholder.
"""

import re
from collections.abc import Sequence

import re2

from greenroom.core.codec import encoded
from greenroom.core.message import Json
from greenroom.core.redaction import Kind, Redactor
from greenroom.evals.cassettes.format import Result


def brought_along(results: Sequence[Result], redactor: Redactor) -> list[str]:
    """Of redacted results: the placeholders that stand in arguments before any result has them."""
    parts = [
        part
        for one in redactor.report()
        for part in (one.placeholder.split() if one.kind is Kind.NAME else [one.placeholder])
    ]
    if not parts:
        return []
    pattern, is_callers = _any_of(parts), dict[str, bool]()
    for one in results:
        for value, is_sent in ((one.args, True), ([one.result, one.error], False)):
            for found in pattern.findall(encoded(value)[1].decode()):
                is_callers.setdefault(found.lower(), is_sent)
    return [found for found, is_sent in is_callers.items() if is_sent]


class Masks:
    def __init__(self, placeholders: Sequence[str]) -> None:
        self._pattern = _any_of(placeholders) if placeholders else None

    def fit(self, recorded: Json, sent: Json) -> bool:
        """Whether they are the same, but for any text in the place of a placeholder."""
        if isinstance(recorded, dict) and isinstance(sent, dict):
            is_alike = recorded.keys() == sent.keys()
            return is_alike and all(self.fit(recorded[key], sent[key]) for key in sent)
        if isinstance(recorded, list) and isinstance(sent, list):
            return len(recorded) == len(sent) and all(map(self.fit, recorded, sent))
        if recorded == sent:
            return isinstance(recorded, bool) == isinstance(sent, bool)
        if self._pattern is None or type(recorded) is not type(sent):
            return False
        kept = self._pattern.split(str(recorded))
        return bool(re2.fullmatch("(?s)" + ".+".join(map(re2.escape, kept)), str(sent)))


def _any_of(placeholders: Sequence[str]) -> re.Pattern[str]:
    choices = "|".join(map(re.escape, sorted(set(placeholders), key=len, reverse=True)))
    return re.compile(rf"(?:{choices})(?!\d)", re.IGNORECASE)
