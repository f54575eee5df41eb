"""A draft from a model: one answer, and a bounded number of rounds to repair it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from msgspec import Struct

from greenroom.authoring.drafting import prompt
from greenroom.authoring.drafting.draft import Draft
from greenroom.authoring.drafting.palette import Palette
from greenroom.authoring.drafting.replies import MalformedError, RefusedError, read_reply
from greenroom.core.message import Message
from greenroom.runtime.ports import ModelError, ModelRequest, Models, SetupError
from greenroom.spec.agent import Agent, ModelSettings

REPAIRS = 2
SECONDS = 240  # for one call
ModelFailure: TypeAlias = Literal[
    "provider_unavailable", "provider_timeout", "malformed_model_json", "model_refusal"
]


class Exchange(Struct):
    """One call."""

    sent: list[Message]
    reply: str | None = None
    mistakes: list[str] = []  # that were found in it


@dataclass
class Asked:
    """A draft, or else a failure. A draft may still have open slots, or fail its build."""

    draft: Draft | None = None
    failure: ModelFailure | None = None
    why: str = ""
    exchanges: list[Exchange] = field(default_factory=list)


@dataclass(frozen=True)
class Drafter:
    models: Models
    model: str
    seconds: int = SECONDS
    repairs: int = REPAIRS

    async def from_model(
        self, brief: str, palette: Palette, mistakes_in: Callable[[Draft], list[str]]
    ) -> Asked:
        """`mistakes_in` builds a draft that has no open slot. The last draft that could be read
        stands, whatever becomes of a later round."""
        # With no retries, each call that is counted is one request.
        settings = ModelSettings(max_tokens=4000, timeout=f"{self.seconds}s", retries=0)
        agent = Agent(model=self.model, settings=settings)
        asked = Asked()
        messages = opening = prompt.opening(brief, palette)
        for number in range(1, self.repairs + 2):
            exchange = Exchange(messages)
            asked.exchanges.append(exchange)
            try:
                reply = await self.models.reply(ModelRequest(f"draft{number}", agent, messages, ()))
                exchange.reply = reply.message.text or ""
                asked.draft, exchange.mistakes = read_reply(exchange.reply, brief, palette)
                if not asked.draft.open_slots():
                    exchange.mistakes = mistakes_in(asked.draft)
            except MalformedError as error:
                asked.why = "the answer was cut off" if reply.is_cut_off else str(error)
                asked.failure, exchange.mistakes = "malformed_model_json", [asked.why]
            except (ModelError, SetupError, RefusedError) as error:
                asked.failure, asked.why = _failure_of(error), str(error)
                if asked.failure == "provider_timeout":
                    asked.why = f"{self.model} gave no answer within {self.seconds} s"
            if not exchange.mistakes:
                break
            messages = [*opening, *prompt.correction(exchange.reply or "", exchange.mistakes)]
        return Asked(asked.draft, exchanges=asked.exchanges) if asked.draft else asked


def _failure_of(error: Exception) -> ModelFailure:
    cause = error.cause if isinstance(error, ModelError) else None
    if isinstance(error, RefusedError) or cause == "withheld":
        return "model_refusal"
    return "provider_timeout" if cause == "timeout" else "provider_unavailable"
