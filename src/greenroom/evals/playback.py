"""One run's use of a cassette and of its case's script: what was answered, and what was amiss."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace

from greenroom.core.approval import Answer, Approval
from greenroom.core.codec import digest
from greenroom.core.message import Call, Json, Message
from greenroom.core.names import matches
from greenroom.evals.cassettes.format import FORMAT, Cassette, Reply, Result, Said, Setup, as_text
from greenroom.evals.cassettes.matching import Matcher, heard_from_a_harness
from greenroom.evals.cassettes.recording import heard_in, step_key
from greenroom.evals.cassettes.staleness import Staleness, setup_of, staleness
from greenroom.evals.checks import fits
from greenroom.runtime.ports import ModelError, ModelReply, ModelRequest, ToolResult
from greenroom.runtime.scripted import scripted_reply
from greenroom.spec.agent import SCRIPTED
from greenroom.spec.case import Case
from greenroom.spec.catalog import Catalog
from greenroom.spec.checks import HasStatus
from greenroom.spec.json_schema import misfits

T = TypeVar("T")
_STATUSES = {
    "approve": Answer.APPROVED,
    "deny": Answer.DENIED,
    "expire": Answer.EXPIRED,
    "answer": Answer.ANSWERED,
}
_IN_A_PERSONS_PLACE = "test"
_WAITS = HasStatus(status="waiting")


class Playback:
    """It is the `Models` and the `People` of a replay. It holds no provider and no tool."""

    def __init__(self, cassette: Cassette | None, case: Case | None, catalog: Catalog) -> None:
        self._is_missing = cassette is None
        self._was_scripted = False
        self.cassette = cassette = cassette or Cassette(format=FORMAT)
        self._case, self.catalog = case, catalog
        self._replies = {reply.step: reply for reply in cassette.replies}
        self._matcher: Matcher | None = None
        self._unused: dict[str, list[Result]] = {}
        for result in cassette.results:
            self._unused.setdefault(catalog.name_of(result.function), []).append(result)
        self._last: dict[tuple[str, str], Result] = {}
        self._staged: Counter[object] = Counter()
        self._ungated: Counter[str] = Counter()  # asked of a harness, and not yet of the gate
        self._compared: dict[tuple[int, str], Staleness | None] = {}
        self.turn = 1
        self.heard: dict[str, str] = {}
        self.sent: dict[int, Setup] = {}  # what a harness sent, by the recorded setup
        self.notes: list[str] = []
        self.stale: Staleness | None = None
        self.falls_short = self.has_drifted = self.is_staged = False
        self.attempted: set[str] = set()  # the steps of changing calls that a trial did not run
        self._asked: set[str] = set()
        self.overrun: str | None = None  # the job went past the end of the recording
        self.lacks: str | None = None  # what the case cannot be run without
        self.unmeasured: str | None = None

    async def reply(self, request: ModelRequest) -> ModelReply:
        key = step_key(self.turn, request.key)
        recorded = self._matched(key, request) if request.relayed else self._replies.get(key)
        if recorded is None:
            if self._is_missing and request.agent.model == SCRIPTED:
                self._was_scripted = True
                return scripted_reply(request)
            raise ModelError(self.ran_out(f"the model's call {key}"))
        if request.relayed:
            self.sent.setdefault(recorded.setup, setup_of(request))
            heard = heard_from_a_harness(request.messages, request.relayed.after)
        else:
            self.stale = self.stale or self._staleness(recorded, request, request.name)
            heard = heard_in(request.messages, is_first=request.key == "turn1")
        self.heard[recorded.step] = heard
        if recorded.heard not in (None, heard):
            self.differs(f"The model's call {key} was sent other messages than were recorded.")
        if recorded.error is not None:
            raise ModelError(recorded.error)
        return self._as_reply(recorded, request)

    def _matched(self, key: str, request: ModelRequest) -> Reply | None:
        assert request.relayed is not None
        self._matcher = self._matcher or Matcher(self.cassette.replies)
        sent = digest(setup_of(request))

        def is_fresh(reply: Reply) -> bool:
            return self._staleness(reply, request, sent) is None

        found = self._matcher.take(key, request.messages, request.relayed.after, is_fresh)
        self.stale = self.stale or (self._staleness(found, request, sent) if found else None)
        return found

    def _staleness(self, recorded: Reply, request: ModelRequest, sent: str) -> Staleness | None:
        """`sent` is the same for all requests of one setup."""
        setups, pair = self.cassette.setups, (recorded.setup, sent)
        if setups and pair not in self._compared:
            volatile, name_of = request.agent.volatile, self.catalog.name_of
            found = staleness(setups[recorded.setup], setup_of(request), volatile, name_of)
            if found and "/" in request.key:
                found = found._replace(what=[f"in {request.name}, {one}" for one in found.what])
            self._compared[pair] = found
        return self._compared.get(pair)

    def _as_reply(self, recorded: Reply, request: ModelRequest) -> ModelReply:
        name_of, key = self.catalog.name_of, recorded.step
        # A harness may spell a function otherwise than a trace or the catalog does.
        offered = {name_of(tool.name): tool.name for tool in request.tools if request.relayed}
        calls = [
            Call(
                offered.get(name_of(call.function), call.function),
                call.args,
                f"call_{digest([key, number])[:16]}",
            )
            for number, call in enumerate(recorded.calls)
        ]
        text = None if recorded.text is None else as_text(recorded.text)
        message = Message("assistant", text, tuple(calls))
        reply = ModelReply(message, recorded.input_tokens, recorded.output_tokens, recorded.cost)
        if request.relayed:
            self._ungated.update(name_of(call.function) for call in recorded.calls)
            reply.fault, reply.is_cut_off = recorded.fault, recorded.is_cut_off
            reply.ending = recorded.ending
            done = (new for new, old in zip(calls, recorded.calls, strict=True) if old.by_provider)
            reply.results = tuple(Message("tool", call_id=call.id) for call in done)
        elif recorded.fault:
            raise ModelError(recorded.fault.said)
        return reply

    def differs(self, note: str) -> None:
        self.has_drifted = True
        self.notes.append(note)

    @property
    def unused_results(self) -> list[Result]:
        return [result for results in self._unused.values() for result in results]

    def name_the_unused(self) -> None:
        """After a replay: what the recorded job did, and this one did not."""
        cassette = self.cassette
        skipped = [
            f"the model's call {r.step}" for r in cassette.replies if r.step not in self.heard
        ]
        skipped += [
            f"asking about {one.name}"
            for one in cassette.answers
            if one.asked and one.step not in self._asked
        ]
        skipped += [
            f"the call of {one.function}"
            for function, results in self._unused.items()
            for one in results[self._ungated[function] :]  # a harness runs its own tools itself
            if one.ran and not self.is_staged
        ]
        if skipped:
            more = f", and {len(skipped) - 3:,} more" if len(skipped) > 3 else ""
            self.differs(f"Recorded, and no longer done: {', '.join(skipped[:3])}{more}.")

    def ran_out(self, what: str) -> str:
        self.falls_short = True
        if self._is_missing:
            why = f" of {what}, and a script stands in only for the model" * self._was_scripted
            self.lacks = self.lacks or f"it has no recording{why}"
            return self.lacks
        self.overrun = self.overrun or f"{what} is past the end of the recording"
        return self.overrun

    def staged_result(self, function: str, args: Json) -> ToolResult | None:
        for pattern, results in (self._case.tools if self._case else {}).items():
            if matches(self.catalog.name_of(pattern), function):
                fitting = [one for one in results if fits(one.arguments or {}, args)]
                if fitting:
                    self.is_staged = True
                    chosen = self._next(fitting, (pattern, *map(id, fitting)))
                    return ToolResult(chosen.result, chosen.error, may_pass=True)
        return None

    def recorded_result(
        self, key: str, function: str, args: Json, *, exact: bool
    ) -> ToolResult | None:
        """By function and arguments, in the recorded order. `exact` is a trial's way: nothing else
        will do, and a read that was recorded once can be made again."""
        key, unused = step_key(self.turn, key), self._unused.get(function, [])
        alike = [one for one in unused if fits(one.args, args) and fits(args, one.args)]
        choices = alike if alike or exact else unused
        found = next((one for one in choices if one.step == key), next(iter(choices), None))
        same = (function, digest(args)) if exact else None
        if found is None:
            is_read = not self.catalog.function(function).changes
            found = self._last.get(same) if same and is_read else None
        else:
            unused.remove(found)
            self._ungated -= Counter([function])
            if same:
                self._last[same] = found
            if not alike:
                self.differs(f"{function} ({key}) has other arguments than were recorded.")
            if not found.ran and found.error is None:
                self.notes.append(f"{function} never ran for the recording: its result is made up.")
        return None if found is None else ToolResult(found.result, found.error, found.may_pass)

    def answer(self, key: str, approval: Approval) -> Approval:
        """As the case scripts it, else as it was recorded; else a yes, or no answer in a case
        that expects the job to wait."""
        self._asked.add(key := step_key(self.turn, key))
        said = self._said(key, approval)
        if said is None:
            return approval
        return replace(
            approval,
            status=_STATUSES[said.said],
            answer=said.answer,
            note=said.note,
            answered_by=None if said.said == "expire" else _IN_A_PERSONS_PLACE,
            answered_at=approval.created_at,
        )

    def _said(self, key: str, approval: Approval) -> Said | None:
        name = approval.function
        if approval.kind == "repeat":  # a test never repeats what may have happened
            return Said(name, key, "deny")
        is_question = approval.kind == "question"
        if self._case and is_question and (found := self._scripted(self._case.answers, name)):
            if unfit := misfits(found[0], approval.schema, f"the scripted answer to {name}"):
                self.lacks = unfit[0]
            return Said(name, key, "answer", found[0])
        if (
            self._case
            and not is_question
            and (verdict := self._scripted(self._case.approvals, name))
        ):
            return Said(name, key, verdict[0])
        recorded = [one for one in self.cassette.answers if one.name == name]
        is_unanswered = all(one.step != key for one in recorded)
        if is_unanswered and self._case and _WAITS in self._case.checks:
            return None
        if recorded:
            return next((one for one in recorded if one.step == key), None) or self._next(
                recorded, name
            )
        if is_question:
            self.lacks = f"nothing answers the question {name}; script it under `answers`"
        return Said(name, key, "deny" if is_question else "approve")

    def _scripted(self, script: Mapping[str, Sequence[T]], name: str) -> tuple[T] | None:
        """A step inside a loop is `each[2].review`, and is scripted as `review`."""
        names = (name, name.rpartition("].")[2])
        for pattern, answers in script.items():
            if any(matches(self.catalog.name_of(pattern), one) for one in names):
                return (self._next(answers, id(answers)),)
        return None

    def _next(self, choices: Sequence[T], counter: object) -> T:
        self._staged[counter] += 1
        return choices[min(self._staged[counter], len(choices)) - 1]
