"""A model's answers, as a live run records them and a later run is answered from them."""

from collections.abc import Sequence
from typing import Literal

import msgspec
from msgspec import Struct

from greenroom.core.codec import digest
from greenroom.core.message import Message
from greenroom.runtime.ports import (
    ModelCause,
    ModelError,
    ModelReply,
    ModelRequest,
    Models,
    SetupError,
)


class Answer(Struct, omit_defaults=True, forbid_unknown_fields=True):
    text: str | None = None
    is_cut_off: bool = False
    error: str | None = None  # in place of a text
    cause: ModelCause | None = None


class Take(Struct, forbid_unknown_fields=True):
    """Of one brief."""

    answers: list[Answer]
    prompt: str | None = None  # the digest of the first call's messages; None fits any


class Recorded(Struct, kw_only=True, forbid_unknown_fields=True):
    schema: Literal["greenroom.authoring-answers.v1"] = "greenroom.authoring-answers.v1"
    model: str
    takes: dict[str, Take] = {}  # by the row's name


def digest_of(messages: Sequence[Message]) -> str:
    return digest(msgspec.to_builtins(list(messages)))[:16]


class Recorder:
    def __init__(self, models: Models) -> None:
        self._models = models
        self.take = Take([])

    async def reply(self, request: ModelRequest) -> ModelReply:
        self.take.prompt = self.take.prompt or digest_of(request.messages)
        try:
            reply = await self._models.reply(request)
        except (ModelError, SetupError) as error:
            cause = error.cause if isinstance(error, ModelError) else None
            self.take.answers.append(Answer(error=str(error), cause=cause))
            raise
        self.take.answers.append(Answer(reply.message.text or "", reply.is_cut_off))
        return reply


class UnrecordedError(Exception):
    def __init__(self, *, is_stale: bool) -> None:
        super().__init__("the prompt has changed" if is_stale else "no answer is recorded")
        self.is_stale = is_stale


class Player:
    """It has no provider. A call that the recording did not make is no failure of the model's."""

    def __init__(self, take: Take | None) -> None:
        self._take, self._calls = take or Take([]), 0

    async def reply(self, request: ModelRequest) -> ModelReply:
        take = self._take
        if self._calls == len(take.answers):
            raise UnrecordedError(is_stale=False)
        if not self._calls and take.prompt not in (None, digest_of(request.messages)):
            raise UnrecordedError(is_stale=True)
        answer = take.answers[self._calls]
        self._calls += 1
        if answer.error is not None:
            error = ModelError(answer.error)
            error.cause = answer.cause
            raise error
        return ModelReply(Message("assistant", answer.text), is_cut_off=answer.is_cut_off)
