"""A kept turn's recording, and what its case says in people's place."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from greenroom.core.job import Record, StepKind
from greenroom.core.message import Json
from greenroom.core.redaction import Kind, Redactor
from greenroom.core.turns import Turn, text_of
from greenroom.evals.cassettes.call_by_call import call_by_call
from greenroom.evals.cassettes.format import Cassette, Said
from greenroom.evals.cassettes.from_trace import cassette_from_trace
from greenroom.evals.cassettes.redacting import redacted, said_by_the_model


class Recorded(NamedTuple):
    cassette: Cassette  # redacted
    left_out: str | None  # why it must not be written, as a clause
    remarks: Sequence[str]


def recorded_turn(
    turn: Turn,
    ran: Mapping[str, Cassette],
    cut_short: Record | None,
    redactor: Redactor,
    *,
    for_a_harness: bool = False,
) -> Recorded | None:
    remarks: Sequence[str] = ()
    if turn.record and turn.record.job.id in ran:
        raw = ran[turn.record.job.id]
    elif traced := cassette_from_trace(turn, cut_short):
        raw, remarks = traced
        if for_a_harness and cut_short is None and (exact := call_by_call(turn, raw)):
            raw, remarks = exact, ()
    else:
        return None
    clean = redacted(raw, redactor)
    return Recorded(clean, _why_left_out(raw, clean, redactor), remarks)


def _why_left_out(raw: Cassette, clean: Cassette, redactor: Redactor) -> str | None:
    if any(redactor.holds_extra(text_of(part)) for said in said_by_the_model(raw) for part in said):
        return "the model's answers hold a value that you redacted"
    said = text_of(said_by_the_model(clean))
    if any(one.kind is Kind.SECRET and one.placeholder in said for one in redactor.report()):
        return "the model's answers hold a secret"
    tools = [[one.description, one.parameters] for s in raw.setups for one in s.tools or ()]
    if redactor.holds_extra(text_of([tools, raw.listings])):  # these are never rewritten
        return "a tool's description or schema holds a value that you redacted"
    return None


def scripted_people(cassette: Cassette, record: Record) -> dict[str, Json]:
    """A case's `approvals` and `answers`. In a test a person says yes, unless these say otherwise.

    They apply in order, so a function of which only some calls were put to a person is left to
    the recording, which knows the steps.
    """
    by_name: dict[str, list[Said]] = {}
    for said in cassette.answers:
        by_name.setdefault(said.name, []).append(said)
    questions = {step.name for step in record.job.steps if step.kind is StepKind.QUESTION}
    people = (StepKind.APPROVAL, StepKind.QUESTION)
    asked = Counter(step.name for step in record.job.steps if step.kind in people)
    made = Counter(record.job.path)
    approvals, answers = {}, {}
    for name, replies in by_name.items():
        verdicts = [one.said for one in replies]
        if len(replies) != asked[name] or asked[name] < made[name]:
            continue
        if name in questions and set(verdicts) == {"answer"}:
            answers[name] = [one.answer for one in replies]
        elif name not in questions and set(verdicts) != {"approve"}:
            approvals[name] = verdicts
    return {key: one for key, one in (("approvals", approvals), ("answers", answers)) if one}
