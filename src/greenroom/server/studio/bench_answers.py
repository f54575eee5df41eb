"""The bench's choice of where a run's answers come from."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import msgspec
from msgspec import Struct
from starlette.datastructures import ImmutableMultiDict

from greenroom.app.operation import Name
from greenroom.app.runs.recorded import Recording, RecordingsQuery, ReplayRequest, list_recordings
from greenroom.app.runs.starting import Runnable
from greenroom.core.access import ADMINISTER, VIEW_CONTENT, Access
from greenroom.core.errors import GreenroomError
from greenroom.server.studio.schema_form import SchemaForm, Typed, parsed
from greenroom.server.studio.visit import Visit

Kind: TypeAlias = Literal["live", "model", "steps", "record"]


class Choice(NamedTuple):
    label: str
    about: str
    access: Access = Access()
    is_for_flows: bool = False


CHOICES: dict[Kind, Choice] = {
    "live": Choice("Live", "Models and tools are called, and paid for."),
    "model": Choice(
        "Recorded model answers", "A recording answers for the model, at no cost.", ADMINISTER
    ),
    "steps": Choice(
        "Recorded step outputs",
        "Conditions and expressions run. No tool, model or person is called.",
        ADMINISTER,
        is_for_flows=True,
    ),
    "record": Choice(
        "Live, and record the steps",
        "It runs live, and then shows its recording, to keep as a case.",
        VIEW_CONTENT,
        is_for_flows=True,
    ),
}


class Asked(Struct):
    """The form's fields."""

    answers: Kind = "live"
    recording: Name | None = None
    pasted: str | None = None
    history: str | None = None
    live_tools: bool = False
    after: Name | None = None

    def replay(self, visit: Visit) -> ReplayRequest | None:
        if self.after:
            return ReplayRequest(after=self.after)
        if self.answers not in ("model", "steps"):
            return None
        if not (self.recording or self.pasted):
            raise GreenroomError.of("no-recording", "pick a recording, or paste one")
        history = self.history and parsed(self.history, visit.context.limits, "history")
        try:
            return msgspec.convert(
                {
                    "recording": self.recording,
                    "text": None if self.recording else self.pasted,
                    "history": history,
                    "live_tools": self.live_tools and self.answers == "model",
                },
                ReplayRequest,
            )
        except msgspec.ValidationError:
            fix = 'write it as `[{"role": "user", "content": "…"}]`'
            raise GreenroomError.of(
                "bad-history", "the history is no list of messages", fix
            ) from None


@dataclass(frozen=True)
class Answers:
    """What the form offers for one agent or flow."""

    barred: dict[Kind, str]  # why a kind cannot be chosen
    recordings: list[Recording]
    problem: str | None  # why they cannot be listed


def answers_for(visit: Visit, chosen: Runnable) -> Answers:
    barred: dict[Kind, str] = {}
    for kind, choice in CHOICES.items():
        if choice.is_for_flows and chosen.kind != "flow":
            barred[kind] = "Only for a flow."
        elif lacking := choice.access.lacks(visit.context.person):
            barred[kind] = f"Needs {lacking}."
    if not visit.may(ADMINISTER):
        return Answers(barred, [], None)
    try:
        found = visit.call(list_recordings, RecordingsQuery(name=chosen.name, content=False))
    except GreenroomError as error:
        return Answers(barred, [], str(error.diagnostics[0]))
    return Answers(barred, found.recordings, None)


def filled_in(visit: Visit, chosen: Runnable, form: SchemaForm, recording: str) -> Typed:
    """The form, with a recording picked and its case's input and history typed in."""
    query = RecordingsQuery(name=chosen.name, recording=recording)
    (found,) = visit.call(list_recordings, query).recordings
    fields = [("answers", "steps" if chosen.kind == "flow" else "model"), ("recording", found.name)]
    if found.input is not None:
        fields += form.as_typed(found.input)
    if found.history:
        fields.append(("history", msgspec.json.format(msgspec.json.encode(found.history)).decode()))
    return ImmutableMultiDict(fields)
