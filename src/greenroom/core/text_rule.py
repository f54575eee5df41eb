"""A user's pattern over what was said in a job."""

from functools import lru_cache
from typing import Any, Literal, NamedTuple

import re2

from greenroom.core.codec import digest
from greenroom.core.job import Content

Voice = Literal["user_says", "agent_says", "result_says"]
_ROLES = {"user_says": "user", "agent_says": "assistant", "result_says": "tool"}


class TextRule(NamedTuple):
    voice: Voice
    pattern: str  # RE2, in either letter case

    @property
    def mark(self) -> str:
        """What a matching job's signature holds. It tells nothing of the pattern."""
        return _mark(self)

    def find(self, content: Content) -> str | None:
        """The first text that it matches."""
        texts = [m.text for m in content.messages if m.role == _ROLES[self.voice]]
        if self.voice == "result_says":
            texts += [step.output for step in content.steps if type(step.output) is str]
        else:
            texts.append(content.request if self.voice == "user_says" else content.answer)
        search = compiled(self.pattern).search
        for text in filter(None, texts):
            if found := search(text.encode(errors="replace")):
                return str(found.group().decode(errors="replace"))
        return None


@lru_cache(maxsize=1024)
def _mark(rule: TextRule) -> str:
    return f"text:{digest(rule)[:16]}"


@lru_cache(maxsize=1024)
def compiled(pattern: str) -> Any:
    """Raises ValueError, with RE2's reason, for a pattern that is not one."""
    options = re2.Options()
    options.case_sensitive, options.log_errors = False, False
    try:
        return re2.compile(pattern.encode(errors="replace"), options)
    except re2.error as error:
        reason = error.args[0]
        raise ValueError(
            reason.decode(errors="replace") if type(reason) is bytes else reason
        ) from None
