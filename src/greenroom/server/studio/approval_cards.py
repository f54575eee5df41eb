"""An approval or a question as its card shows it, in the Inbox and on the bench."""

import json
import unicodedata
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import msgspec
from starlette.datastructures import ImmutableMultiDict

from greenroom.app.runs.answering import ApprovalRequest, show_approval
from greenroom.app.runs.approval_views import ApprovalView
from greenroom.core.durations import SECOND
from greenroom.core.message import Json
from greenroom.server.studio.schema_form import SchemaForm, Typed, form_for
from greenroom.server.studio.visit import Visit

_MOST_CHARACTERS = 2_000
_MOST_ARGUMENTS = 40
_SOON_SECONDS = 3600


class Argument(NamedTuple):
    name: str | None  # None for a value that is not listed by its keys
    text: str
    left_out: int  # characters


@dataclass(frozen=True)
class Card:
    one: ApprovalView
    now: int
    is_whole: bool = False  # nothing long is cut
    typed: Typed = field(default_factory=ImmutableMultiDict)  # of an answer that was refused

    @property
    def form(self) -> SchemaForm:
        return form_for(self.one.schema, ("text",))

    @property
    def arguments(self) -> list[Argument]:
        args = self.one.args
        if isinstance(args, dict) and len(args) <= _MOST_ARGUMENTS:
            return [self._argument(_visible(name), value) for name, value in args.items()]
        return [] if args is None else [self._argument(None, args)]

    @property
    def answer(self) -> Argument:
        return self._argument(None, self.one.answer)

    @property
    def suggested_rule(self) -> str:
        assert self.one.suggestion is not None
        return msgspec.json.encode(self.one.suggestion.rule).decode()

    @property
    def lacks_confirmed(self) -> bool:
        """The argument to type is not there, so the function's name stands in."""
        args = self.one.args if isinstance(self.one.args, dict) else {}
        return self.one.has_content and self.one.confirm not in args

    @property
    def is_urgent(self) -> bool:
        return self._seconds_left < _SOON_SECONDS

    @property
    def time_left(self) -> str:
        hours, minutes = divmod(int(self._seconds_left // 60), 60)
        if hours >= 48:
            return f"{hours // 24} d {hours % 24} h"
        if hours > 0:
            return f"{hours} h {minutes} min"
        return f"{minutes} min" if self._seconds_left >= 60 else "Under a minute"

    @property
    def _seconds_left(self) -> float:
        return datetime.fromisoformat(self.one.deadline).timestamp() - self.now / SECOND

    def _argument(self, name: str | None, value: Json) -> Argument:
        """As JSON, so that `"5"` is not taken for `5`; but text of several lines as it reads."""
        is_prose = isinstance(value, str) and "\n" in value.strip()
        text = value if is_prose else msgspec.json.format(msgspec.json.encode(value)).decode()
        shown = text if self.is_whole else text[:_MOST_CHARACTERS]
        return Argument(name, _visible(shown), len(text) - len(shown))


def _visible(text: str) -> str:
    """What has no width, or turns the writing round, would hide part of what is approved."""
    hidden = (c for c in set(text) - {"\n", "\t"} if unicodedata.category(c) in ("Cc", "Cf"))
    return text.translate({ord(c): json.dumps(c)[1:-1] for c in hidden})


def approved_card(visit: Visit, approval: str | None) -> Card | None:
    """Of a call that was just approved, for the rule that it offers."""
    one = approval and visit.call(show_approval, ApprovalRequest(id=approval))
    return Card(one, visit.context.now()) if one and one.suggestion else None
