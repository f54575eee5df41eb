"""Turns a conversation into cases, without ever making a bug the expectation."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from greenroom.core.errors import GreenroomError
from greenroom.core.failure import FailureType, Flag
from greenroom.core.figures import count
from greenroom.core.job import Record, Status, StepKind
from greenroom.core.message import Json, Message
from greenroom.core.redaction import Redactor, Replacement
from greenroom.core.turns import Turn, turns
from greenroom.evals import recorded
from greenroom.evals.focus import flagged_turns, telling_turn
from greenroom.evals.recorded import Change, Changes
from greenroom.spec.case import Case, KeptFrom
from greenroom.spec.checks import Calls, Check, Contains, NeverCalls

_PASS_MARK = 0.5
# Digits alone are more often a counter or a time, unless they are as long as a span or trace id.
_HEX_ID = re.compile(
    r"(?=[0-9]*+[a-f])[0-9a-f]{8,}|[0-9]{16}|[0-9]{32}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
)


class Expectation(Struct, frozen=True):
    """A person's answer to "what should have happened?"."""

    calls: list[str] = []
    never_calls: list[str] = []
    contains: list[str] = []
    no_changes: bool = False  # beyond `calls`
    as_recorded: bool = False  # what happened was right
    turn: int | None = None  # the one turn to keep


class KeepPlan(Struct, frozen=True):
    name: str  # a file's stem, and the start of each case's id
    cases: list[Case]
    doubt: str | None  # whether or not the expectation answered it
    replaced: list[Replacement]
    notes: list[str]


class _Outline(NamedTuple):
    """A case without its content."""

    turn: Turn
    description: str
    checks: list[Check]
    suffix: str = ""
    made: Sequence[Change] = ()  # the changes that its checks were written from


def doubt(records: Sequence[Record], changes: Changes, flags: Sequence[Flag]) -> str | None:
    """Why the job must not become the expectation unasked, as a clause: "it scored 0"."""
    for job in (record.job for record in records):
        if job.status is not Status.COMPLETED:
            ended = {Status.FAILED: "it failed", Status.CANCELLED: "it was cancelled"}
            return ended.get(job.status, f"it is still {job.status}")
        if job.score is not None and job.score < _PASS_MARK:
            return f"it scored {job.score:g}"
    if marked := next((flag.type for flag in flags if flag.by_user), None):
        return f"it is flagged {marked}"
    steps = (step for record in records for step, _ in record.calls())
    made = Counter(step.name for step in steps if not step.failed and changes(step.name))
    if made and any(flag.type == FailureType.PROMPT_INJECTION for flag in flags):
        return f"it called {next(iter(made))} and may have met a prompt injection"
    for flag in flags:
        if flag.type == FailureType.LOOP:
            for name in _looping(records, flag, made):
                if made[name] > 1:
                    return f"it called {name} {made[name]} times in what may be a loop"
    if failed := _unexcused_failures(records, changes):
        return f"it called {failed[0]}, which never succeeded"
    return None


def _unexcused_failures(records: Sequence[Record], changes: Changes) -> list[str]:
    """The changing functions that never succeeded, unless a score says that the job went well."""
    if any((record.job.score or 0) >= _PASS_MARK for record in records):
        return []
    steps = [step for record in records for step, _ in record.calls() if changes(step.name)]
    succeeded = {step.name for step in steps if not step.failed}
    return list(dict.fromkeys(step.name for step in steps if step.name not in succeeded))


def _looping(records: Sequence[Record], flag: Flag, functions: Iterable[str]) -> Iterable[str]:
    """The functions that a loop flag may be about. It does not say which job its step is in."""
    if flag.step is None:
        return functions
    steps = (step for record in records for step in record.job.steps[flag.step : flag.step + 1])
    return [step.name for step in steps if step.kind is StepKind.TOOL]


def plan_checks(
    records: Sequence[Record], *, job_id: str, changes: Changes, flags: Sequence[Flag]
) -> list[Case]:
    """The cases of `plan_keep` without history or input. Not redacted: never write them."""
    keeper = _Keeper(records, job_id, changes, flags)
    return [keeper.case(outline) for outline in keeper.outlines(Expectation())]


def plan_keep(
    records: Sequence[Record],
    *,
    job_id: str,
    changes: Changes,
    flags: Sequence[Flag],
    expectation: Expectation | None = None,
    redact: Sequence[str] = (),
) -> KeepPlan:
    """The redacted cases for one conversation's jobs, given in time order."""
    redactor = _redactor_for(records, redact)
    keeper = _Keeper(records, job_id, changes, flags, redactor)
    outlines = keeper.outlines(expectation or Expectation())
    cases = [
        keeper.case(
            outline,
            history=[_redacted(message, redactor) for message in outline.turn.history],
            input=redactor.redact(outline.turn.input),
        )
        for outline in outlines
    ]
    replaced = redactor.report()  # before the id is tried: nothing is replaced in that
    notes = [
        *_content_notes(outlines, changes),
        *_argument_notes(outlines),
        *_flag_notes(outlines, keeper.flagged),
    ]
    if redactor.redact(job_id) != job_id:
        notes.append(
            "The job's id seems to hold a personal detail or a secret. It is written unchanged "
            "in from.job, which ties the cases to the job."
        )
    return KeepPlan(keeper.name, cases, keeper.doubt, replaced, notes)


class _Keeper:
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
        self._failed = _unexcused_failures(records, changes)
        self._agent = next((record.job.agent for record in records if record.job.agent), None)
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
        self.name = _name((changed or attempted or path or ["conversation"])[0], job_id)

    def case(self, outline: _Outline, **content: Json) -> Case:
        number = outline.turn.number
        fields = {
            "id": f"{self.name}-turn-{number}{outline.suffix}",
            "description": outline.description,
            "agent": self._agent,
            **content,
            "from": KeptFrom.model_validate({**self._origin, "turn": number}),
        }
        given = {key: value for key, value in fields.items() if value not in (None, [])}
        return Case.model_validate({**given, "checks": outline.checks})

    def outlines(self, expectation: Expectation) -> list[_Outline]:
        _refuse_blanks(expectation)
        turn = self._chosen_turn(expectation.turn)
        asked = self._checks_of(expectation)
        if asked and not expectation.as_recorded:
            because = f", because {self.doubt}" if self.doubt else ""
            description = f"Checks what should happen, not what the job did{because}."
            return [_Outline(turn, description, _consistent(asked))]
        if self.doubt and not expectation.as_recorded:
            description = (
                f"The job is no example to follow: {self.doubt}. This case covers nothing until "
                "you add checks for what should have happened, such as calls or never_calls."
            )
            return [_Outline(turn, description, [])]
        outlines = self._as_recorded() if expectation.turn is None else [self._of_turn(turn)]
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

    def _as_recorded(self) -> list[_Outline]:
        if self._made:
            numbers = {n for changed in self._made for n in (changed - 1, changed) if n >= 1}
            return [self._of_turn(self._turns[number - 1]) for number in sorted(numbers)]
        return [self._of_turn(self._chosen_turn(None))]

    def _of_turn(self, turn: Turn) -> _Outline:
        if made := self._made.get(turn.number):
            checks = recorded.change_checks([self._without_details(change) for change in made])
            description = f"Calls {_listed(made)}, and changes nothing else."
            return _Outline(turn, description, checks, made=made)
        if made := self._made.get(turn.number + 1):
            description = f"Asks first: waits for the user before it calls {_listed(made)}."
            checks = recorded.asks_first_checks(turn, made)
            return _Outline(turn, description, checks, "-asks-first")
        checks = recorded.look_up_checks(turn, self._changes)
        doing = "Looks things up" if len(checks) > 1 else "Answers"
        if failed := [call.name for call in turn.calls if call.failed and self._changes(call.name)]:
            doing = f"Meets an error from {failed[-1]}"
        return _Outline(turn, f"{doing}, and changes nothing.", checks)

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


def _name(function: str, job_id: str) -> str:
    words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "-", function).lower())
    return f"{'-'.join(words)[:48].rstrip('-') or 'job'}-{_short_id(job_id)}"


def _short_id(job_id: str) -> str:
    """Other long ids are hashed: they may share a prefix, or hold what no file's name should."""
    if len(job_id) > 12 and _HEX_ID.fullmatch(job_id.lower()):
        return f"{job_id[:8]}-{job_id[-4:]}".lower()  # ids that count or hold a time start alike
    if re.fullmatch(r"[a-z0-9]{1,12}", job_id):
        return job_id
    return hashlib.sha256(job_id.encode(errors="backslashreplace")).hexdigest()[:8]


def _listed(made: Sequence[Change]) -> str:
    *others, last = dict.fromkeys(change.function for change in made)
    return f"{', '.join(others)} and {last}" if others else last


def _redactor_for(records: Sequence[Record], extra: Sequence[str]) -> Redactor:
    """Knows the whole conversation: a later result may name what an early message only says."""
    redactor = Redactor(extra)
    for content in (record.content for record in records):
        redactor.learn([[step.input, step.output, step.error] for step in content.steps])
        for message in content.messages:
            redactor.learn([message.text, *(call.arguments for call in message.calls)])
        redactor.learn([content.request, content.answer])
    return redactor


def _redacted(message: Message, redactor: Redactor) -> dict[str, Json]:
    """Roles, call ids and the names of functions stay as they are."""
    chat = message.as_chat()
    if "content" in chat:
        chat["content"] = redactor.redact(chat["content"])
    if message.role == "user" and "name" in chat:
        chat["name"] = redactor.redact({"full_name": chat["name"]})["full_name"]
    for call in chat.get("tool_calls", ()):
        call["arguments"] = redactor.redact(call["arguments"])
    return chat


def _argument_notes(outlines: Sequence[_Outline]) -> Iterator[str]:
    left_out: dict[str, list[str]] = {}
    for change in (change for outline in outlines for change in outline.made):
        left_out.setdefault(change.function, []).extend(change.left_out())
    for function, names in left_out.items():
        if names:
            listed = ", ".join(dict.fromkeys(names))
            yield f"Arguments of {function} that may vary are not checked: {listed}."


def _flag_notes(
    outlines: Sequence[_Outline], flagged: dict[FailureType, list[Turn]]
) -> Iterator[str]:
    kept = {outline.turn for outline in outlines}
    for kind, holding in flagged.items():
        if kept.isdisjoint(holding):
            number = holding[0].number
            yield (
                f"The {kind.value} flag comes from turn {number}, which is not among the cases. "
                f"Keep it too with --turn {number}."
            )


def _content_notes(outlines: Sequence[_Outline], changes: Changes) -> Iterator[str]:
    kept = [outline.turn for outline in outlines]
    if all(turn.input is None and all(c.arguments is None for c in turn.calls) for turn in kept):
        yield (
            "The trace holds no content, so the cases have no input or arguments. "
            "Write an input for each, or turn content capture on and keep a new job."
        )
    elif silent := [str(turn.number) for turn in kept if turn.input is None]:
        yield f"The trace holds no user's text for turn {', '.join(silent)}. Write its input."
    if any(turn.attachments or any(m.files for m in turn.history) for turn in kept):
        yield "Images and other attachments are left out of the cases."
    unanswered = (call.name for turn in kept for call in turn.calls if call.step.unanswered)
    for name in dict.fromkeys(filter(changes, unanswered)):
        yield f"The trace holds no result for {name}; it is taken to have succeeded."
