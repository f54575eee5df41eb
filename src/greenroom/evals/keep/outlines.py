"""Which turns of a conversation to keep, and their checks."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from greenroom.core.errors import GreenroomError
from greenroom.core.failure import Flag
from greenroom.core.figures import count
from greenroom.core.job import Record, Status
from greenroom.core.message import Json
from greenroom.core.phrasing import all_of
from greenroom.core.redaction import Redactor
from greenroom.core.turns import Turn, turns
from greenroom.evals import recorded
from greenroom.evals.focus import flagged_turns, telling_turn
from greenroom.evals.keep.doubts import doubt, unexcused_failures
from greenroom.evals.keep.naming import name_for
from greenroom.evals.recorded import Change, Changes
from greenroom.spec.case import Case, KeptFrom
from greenroom.spec.checks import Calls, Check, Contains, HasError, HasStatus, NeverCalls

_LONGEST_ERROR = 200


class Expectation(Struct, frozen=True):
    """A person's answer to "what should have happened?"."""

    calls: list[str] = []
    never_calls: list[str] = []
    contains: list[str] = []
    no_changes: bool = False  # beyond `calls`
    as_recorded: bool = False  # what happened was right
    turn: int | None = None  # the one turn to keep

    @property
    def has_checks(self) -> bool:
        return bool(self.calls or self.never_calls or self.contains or self.no_changes)


class Outline(NamedTuple):
    """A case without its content."""

    turn: Turn
    description: str
    checks: list[Check]
    suffix: str = ""
    made: Sequence[Change] = ()  # the changes that its checks were written from


class Keeper:
    """Chooses the turns of one conversation to keep, and their checks."""

    def __init__(
        self,
        records: Sequence[Record],
        job_id: str,
        changes: Changes,
        flags: Sequence[Flag],
        redactor: Redactor | None = None,
    ) -> None:
        self._changes = changes
        self._redactor = redactor
        self._turns = turns(records)
        self._made = recorded.changes_by_turn(records, self._turns, changes)
        self._failed = unexcused_failures(records, changes)
        self._agent = next((record.job.agent for record in records if record.job.agent), None)
        self._is_flow = records[0].job.is_flow
        path = [name for record in records for name in record.job.path]
        changed = [change.function for made in self._made.values() for change in made]
        attempted = [name for name in dict.fromkeys(path) if changes(name)]
        self._origin = {
            "job": job_id,
            "path": path,
            "flags": sorted({str(flag.type) for flag in flags}),
            "failed_calls": sorted(set(attempted) - set(changed)),
        }
        self.flagged = flagged_turns(records, self._turns, flags)
        self.doubt = doubt(records, changes, flags)
        self.name = name_for((changed or attempted or path or ["conversation"])[0], job_id)

    def case(self, outline: Outline, **content: Json) -> Case:
        number = outline.turn.number
        fields = {
            "id": f"{self.name}-turn-{number}{outline.suffix}",
            "description": outline.description,
            "flow" if self._is_flow else "agent": self._agent,
            **content,
            "from": KeptFrom.model_validate({**self._origin, "turn": number}),
        }
        given = {key: value for key, value in fields.items() if value is not None}
        return Case.model_validate({**given, "checks": outline.checks})

    def outlines(self, expectation: Expectation) -> list[Outline]:
        _refuse_blanks(expectation)
        turn = self._chosen_turn(expectation.turn)
        asked = self._checks_of(expectation)
        if asked and not expectation.as_recorded:
            because = f", because {self.doubt}" if self.doubt else ""
            description = f"Checks what should happen, not what the job did{because}."
            return [Outline(turn, description, _consistent(asked))]
        if self.doubt and not expectation.as_recorded:
            description = (
                f"The job is no example to follow: {self.doubt}. This case covers nothing until "
                "you add checks for what should have happened, such as calls or never_calls."
            )
            return [Outline(turn, description, [])]
        outlines = self._as_recorded() if expectation.turn is None else [self._of_turn(turn)]
        outlines = [self._with_ending(outline) for outline in outlines]
        if asked:
            last = outlines[-1]
            added = [check for check in asked if check not in last.checks]
            outlines[-1] = last._replace(checks=_consistent([*last.checks, *added]))
        return outlines

    def _chosen_turn(self, number: int | None) -> Turn:
        if number is None:
            failing = [t for t in self._turns if any(c.name in self._failed for c in t.calls)]
            return telling_turn(failing or self._turns, self.flagged, self._changes)
        if not 1 <= number <= len(self._turns):
            last = len(self._turns)
            raise GreenroomError.of(
                "no-such-turn",
                f"there is no turn {number}: the conversation has {count(last, 'turn')}",
                "choose turn 1" if last == 1 else f"choose one from 1 to {last}",
            )
        return self._turns[number - 1]

    def _as_recorded(self) -> list[Outline]:
        numbers = set(self._made) or {self._chosen_turn(None).number}
        numbers |= {n - 1 for n in self._made if n > 1 and not self._is_flow}
        numbers |= {turn.number for turn in self._turns if self.cut_short(turn)}
        return [self._of_turn(self._turns[number - 1]) for number in sorted(numbers)]

    def cut_short(self, turn: Turn) -> Record | None:
        """The job that did not complete, if this is its last turn."""
        record, later = turn.record, self._turns[turn.number : turn.number + 1]
        is_last = not later or later[0].record is not record
        return record if record and is_last and record.job.status is not Status.COMPLETED else None

    def _with_ending(self, outline: Outline) -> Outline:
        record = self.cut_short(outline.turn)
        if record is None or record.job.status is Status.RUNNING:
            return outline
        status = record.job.status
        checks: list[Check] = [HasStatus.model_validate({"status": status.value})]
        error = self._redact(record.content.error or "").strip()
        if error and status is Status.FAILED:
            checks.append(HasError(error=error.partition("\n")[0][:_LONGEST_ERROR].strip()))
        description = f"{outline.description} The job's status is {status}."
        return outline._replace(description=description, checks=[*outline.checks, *checks])

    def _of_turn(self, turn: Turn) -> Outline:
        if made := self._made.get(turn.number):
            checks = recorded.change_checks([self._without_details(change) for change in made])
            description = f"Calls {_listed(made)}, and changes nothing else."
            return Outline(turn, description, checks, made=made)
        if not self._is_flow and (made := self._made.get(turn.number + 1)):
            description = f"Asks first: waits for the user before it calls {_listed(made)}."
            checks = recorded.asks_first_checks(turn, made)
            return Outline(turn, description, checks, "-asks-first")
        checks = recorded.look_up_checks(turn, self._changes)
        doing = "Looks things up" if len(checks) > 1 else "Answers"
        for call in (call for call in turn.calls if self._changes(call.name)):
            is_stopped = call.step.gated and not call.step.gated.ran
            doing = f"{'Is stopped at' if is_stopped else 'Meets an error from'} {call.name}"
        return Outline(turn, f"{doing}, and changes nothing.", checks)

    def _without_details(self, change: Change) -> Change:
        """Redacted before calls are counted: two spellings of a value get one placeholder."""
        return change.checked_as(self._redact(change.stable))

    def _checks_of(self, expectation: Expectation) -> list[Check]:
        return [
            *(Calls(calls=name) for name in dict.fromkeys(expectation.calls)),
            *(NeverCalls(never_calls=name) for name in dict.fromkeys(expectation.never_calls)),
            *(Contains(contains=self._redact(text)) for text in expectation.contains),
            *([recorded.NO_OTHER_CHANGES] if expectation.no_changes else []),
        ]

    def _redact(self, value: Json) -> Json:
        return self._redactor.redact(value) if self._redactor else value


def _refuse_blanks(expectation: Expectation) -> None:
    answers = {
        "a function that it should have called": expectation.calls,
        "a function that it should not have called": expectation.never_calls,
        "a text that its answer should have held": expectation.contains,
    }
    for what, given in answers.items():
        if not all(text.strip() for text in given):
            fix = "fill it in, or leave it out"
            raise GreenroomError.of("blank-answer", f"{what} is blank", fix)


def _consistent(checks: list[Check]) -> list[Check]:
    expected = {check.calls for check in checks if isinstance(check, Calls)}
    for check in checks:
        if isinstance(check, NeverCalls) and check.never_calls in expected:
            message = f"{check.never_calls} cannot be both called and never called"
            raise GreenroomError.of("contradiction", message, "expect one of the two")
    return checks


def _listed(made: Sequence[Change]) -> str:
    return all_of(dict.fromkeys(change.function for change in made))
