"""A conversation's cases and their recordings, redacted alike so that they replay."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from greenroom.core.failure import Flag
from greenroom.core.job import Record
from greenroom.core.message import RUNTIME, Json, Message
from greenroom.core.redaction import Redactor, Replacement
from greenroom.core.turns import Turn
from greenroom.evals.cassettes.format import Cassette
from greenroom.evals.keep import notes
from greenroom.evals.keep.outlines import Expectation, Keeper
from greenroom.evals.keep.recordings import Recorded, recorded_turn, scripted_people
from greenroom.evals.recorded import Changes
from greenroom.spec.case import Case


class KeepPlan(Struct, frozen=True):
    name: str  # a file's stem, and the start of each case's id
    cases: list[Case]
    doubt: str | None  # whether or not the expectation answered it
    replaced: list[Replacement]
    notes: list[str]
    recordings: list[Recorded | None]  # one for each case


def plan_checks(
    records: Sequence[Record], *, job_id: str, changes: Changes, flags: Sequence[Flag]
) -> list[Case]:
    """The cases of `plan_keep` without history or input. Not redacted: never write them."""
    keeper = Keeper(records, job_id, changes, flags)
    return [keeper.case(outline) for outline in keeper.outlines(Expectation())]


def plan_keep(
    records: Sequence[Record],
    *,
    job_id: str,
    changes: Changes,
    flags: Sequence[Flag],
    expectation: Expectation | None = None,
    redact: Sequence[str] = (),
    ran: Mapping[str, Cassette] | None = None,
    for_a_harness: bool = False,
) -> KeepPlan:
    """For one conversation's jobs, given in time order. `ran` holds the cassettes of those that
    Greenroom ran, by their ids."""
    redactor, ran = redactor_for(records, redact), ran or {}
    keeper = Keeper(records, job_id, changes, flags, redactor)
    outlines = keeper.outlines(expectation or Expectation())
    cases = [keeper.case(one, **_content_of(one.turn, redactor)) for one in outlines]
    recordings = [
        recorded_turn(turn, ran, keeper.cut_short(turn), redactor, for_a_harness=for_a_harness)
        for turn in (one.turn for one in outlines)
    ]
    for number, (outline, recording) in enumerate(zip(outlines, recordings, strict=True)):
        if recording and outline.turn.record:
            people = scripted_people(recording.cassette, outline.turn.record)
            cases[number] = cases[number].model_copy(update=people)
    replaced = redactor.report()  # before the id is tried: nothing is replaced in that
    said = [
        *notes.content_notes(outlines, changes),
        *notes.argument_notes(outlines),
        *notes.flag_notes(outlines, keeper.flagged),
        *notes.recording_notes(outlines, recordings),
    ]
    if redactor.redact(job_id) != job_id:
        said.append(
            "The job's id seems to hold a personal detail or a secret. It is written unchanged "
            "in from.job, which ties the cases to the job."
        )
    return KeepPlan(keeper.name, cases, keeper.doubt, replaced, said, recordings)


def _content_of(turn: Turn, redactor: Redactor) -> dict[str, Json]:
    record = turn.record
    is_flow = record is not None and record.job.is_flow
    history = [] if is_flow else [_redacted(message, redactor) for message in turn.history]
    given = turn.input if record is None or record.content.given is None else record.content.given
    return {"history": history or None, "input": redactor.redact(given)}


def redactor_for(records: Sequence[Record], extra: Sequence[str]) -> Redactor:
    """Knows the whole conversation: a later result may name what an early message only says."""
    redactor = Redactor(extra)
    for content in (record.content for record in records):
        redactor.learn([[step.input, step.output, step.error] for step in content.steps])
        for message in content.messages:
            redactor.learn([message.text, *(call.arguments for call in message.calls)])
        redactor.learn([content.request, content.answer, content.error, content.given])
    return redactor


def _redacted(message: Message, redactor: Redactor) -> dict[str, Json]:
    """Roles, call ids and the names of functions stay as they are."""
    chat = message.as_chat()
    if "content" in chat:
        chat["content"] = redactor.redact(chat["content"])
    if message.role == "user" and message.name not in (None, RUNTIME):
        chat["name"] = redactor.redact({"full_name": chat["name"]})["full_name"]
    for call in chat.get("tool_calls", ()):
        call["arguments"] = redactor.redact(call["arguments"])
    return chat
