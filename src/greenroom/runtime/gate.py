"""The one gate that every call passes: schema, hooks, the policy, a person, and then the tool.

A call's step is `waiting` for a person, `intent` from just before the tool may begin, and `done`.
Found at `intent` when the job resumes, its outcome is unknown.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from msgspec.structs import replace

from greenroom.core.approval import Answer, Approval, ApprovalKind
from greenroom.core.codec import digest
from greenroom.core.decision import Action, Decision
from greenroom.core.job import Gated, StepKind
from greenroom.core.message import Json
from greenroom.policy.call import ToolCall
from greenroom.policy.state import JobState
from greenroom.policy.terms import terms_of_call
from greenroom.runtime import hooks
from greenroom.runtime.asking import answer_to, denial, new_approval
from greenroom.runtime.doing import Outcome
from greenroom.runtime.journal import Audited, Commit, Entry, PolicyChangedError, State
from greenroom.runtime.place import Place
from greenroom.runtime.ports import SetupError, ToolResult, UnknownOutcomeError
from greenroom.runtime.shadow import watch_for
from greenroom.spec.json_schema import misfits

_TRIES_AFTER_SILENCE = 2  # a time-out, or a lost connection
_TRIES_AFTER_CRASH = 5


@dataclass
class Request:
    key: str  # in the whole tree
    function: str  # as the catalog names it
    args: Json
    schema: Json = None
    call_id: str | None = None
    problem: str | None = None  # why it cannot be called at all
    # One of these does it. `steps` is made of durable steps itself, so it can always be resumed.
    tool: Callable[[dict[str, Json]], Awaitable[ToolResult]] | None = None
    steps: Callable[[dict[str, Json]], Awaitable[Outcome]] | None = None


async def pass_gate(place: Place, request: Request) -> Outcome:
    return await _Call(place, request).outcome()


class _Call:
    def __init__(self, place: Place, request: Request) -> None:
        self.place, self.request, self.execution = place, request, place.execution
        catalog = self.execution.world.catalog
        self.function = function = catalog.function(request.function)
        self.spec = catalog.spec_of(function.name)
        listed = catalog.listed.get(function.name)
        is_declared_read = not function.changes and not function.guessed
        is_idempotent = self.spec.idempotent or bool(listed and listed.idempotent)
        self.may_repeat = is_declared_read or is_idempotent

    async def outcome(self) -> Outcome:
        execution, request = self.execution, self.request
        entry = execution.entries.get(request.key)
        if entry is None:
            async with execution.admitting:
                entry = await self._admit()
        elif entry.state == "intent":
            entry = await self._after_unknown(entry, "its process stopped", _TRIES_AFTER_CRASH)
        while entry.state != "done":
            if entry.state == "waiting":
                entry = await self._after_answer(entry)
            elif entry.state == "ready":
                entry = await self._decide_again(entry)
            else:
                entry = await self._run(entry)
        if entry.failure not in (None, "failed"):
            return entry.outcome
        return await hooks.after_call(
            self.place, entry.key, self.function.name, entry.input, entry.outcome
        )

    async def _admit(self) -> Entry:
        place, request = self.place, self.request
        args, unfit = request.args, request.problem or self._misfit(request.args)
        stop = Outcome(None, unfit, "invalid") if unfit else None
        if stop is None:
            hooked = await hooks.before_call(place, request.key, self.function.name, args)
            if hooked.failure:
                stop = Outcome(None, hooked.error, hooked.failure)
            elif hooked.value is not args and (unfit := self._misfit(hooked.value)):
                stop = Outcome(None, f"after the hooks, {unfit}", "invalid")
            args = hooked.value
        entry = place.new_entry(request.key, StepKind.TOOL, self.function.name, "ready")
        entry.input, entry.call_id = args, request.call_id
        if stop:
            return await self.execution.write(Commit([self.execution.ended(entry, stop)]))
        written = await self._under_present_policy(lambda: self._first_decision(entry))
        if written.state != "done":  # the calls after it count it, though it has yet to run
            self.execution.state.read(self.function)
        return written

    def _misfit(self, args: Json) -> str | None:
        if not isinstance(args, dict):
            return "the arguments are not a JSON object"
        found = misfits(args, self.request.schema, "args")
        return f"the arguments do not fit the schema: {'; '.join(found)}" if found else None

    async def _under_present_policy(self, decide: Callable[[], Commit]) -> Entry:
        """The commit holds only if the policy that decided is still the present one."""
        execution = self.execution
        while True:
            commit = replace(decide(), begins=True, decided_under=execution.version)
            try:
                return await execution.write(commit)
            except PolicyChangedError:
                execution.version, execution.decider = await execution.journal.policy()

    def _decide(self, entry: Entry, state: JobState, at: int) -> Decision:
        call = ToolCall(self.function, entry.input, self.place.caller)
        return self.execution.decider.decide(call, state, at)

    def _first_decision(self, entry: Entry) -> Commit:
        execution = self.execution
        decided = self._decide(entry, execution.state, entry.step.started_at or 0)
        entry, audit = self._with_decision(entry, decided)
        entry.watch = watch_for(decided, execution.decider.policy, self.function, self.place.name)
        if decided.decision is Action.DENY:
            return Commit([execution.ended(entry, self._refusal(decided))], audit=audit)
        # A model that is told of an error often tries again.
        is_in_doubt = (
            bool(execution.in_doubt)
            and not self.may_repeat
            and _call_digest(entry) in execution.in_doubt
        )
        if decided.decision is Action.ALLOW and not is_in_doubt:
            return Commit([self._begun(entry)], audit=audit)
        kind: ApprovalKind = "call" if decided.decision is Action.ASK else "repeat"
        doubt = "The same call may have taken effect earlier in this job." if is_in_doubt else None
        return replace(self._put_to_a_person(entry, kind, execution.state, doubt), audit=audit)

    def _with_decision(self, entry: Entry, decided: Decision) -> tuple[Entry, list[Audited]]:
        action, version = decided.decision, self.execution.version
        gated = Gated(action, version, decided.rule, decided.would_have, ran=entry.tries > 0)
        about = {"function": self.function.name, "agent": self.place.name}
        details = about | {"decision": action.value, "rule": decided.rule, "policy": version}
        return replace(entry, step=replace(entry.step, gated=gated)), [
            Audited("tool.call", details)
        ]

    def _begun(self, entry: Entry) -> Entry:
        assert entry.step.gated is not None
        step = replace(entry.step, gated=replace(entry.step.gated, ran=True))
        state: State = "open" if self.request.steps else "intent"
        return replace(entry, step=step, state=state, tries=entry.tries + 1)

    def _put_to_a_person(
        self, entry: Entry, kind: ApprovalKind, state: JobState, prompt: str | None = None
    ) -> Commit:
        place, execution = self.place, self.execution
        call = ToolCall(self.function, entry.input, place.caller)
        own = (self.spec.approval, place.approval)
        terms = terms_of_call(execution.decider, call, state, execution.world.now(), own)
        entry = replace(entry, state="waiting", asked=entry.asked + 1)
        key = f"{entry.key}:approval{entry.asked}"
        asking, approval = new_approval(place, key, kind, self.function.name, terms, entry.key)
        approval.details, approval.prompt = entry.input, prompt
        if kind == "repeat":
            asking.input = {"prompt": prompt}
        elif gated := entry.step.gated:
            approval.rule, approval.reason = gated.rule, self._reason(gated.rule)
        return Commit([entry, asking], opens=approval)

    async def _after_answer(self, entry: Entry) -> Entry:
        execution = self.execution
        asking = execution.entries[f"{entry.key}:approval{entry.asked}"]
        answered, approval = answer_to(self.place, asking)
        if approval.status is Answer.APPROVED and _is_for(approval, entry):
            return await self._decide_again(entry, answered, approval.id)
        if approval.status is Answer.ANSWERED:
            outcome = Outcome(approval.answer)
            execution.state.recall(self.function, approval.answer)
        elif approval.kind == "repeat" or entry.tries:
            said = f"it may or may not have taken effect, and was not repeated: {denial(approval)}"
            outcome = Outcome(None, said, "unknown")
        else:
            outcome = Outcome(None, f"the call did not run: {denial(approval)}", "denied")
        return await execution.write(Commit([execution.ended(entry, outcome), answered]))

    async def _decide_again(
        self, entry: Entry, answered: Entry | None = None, approval: str | None = None
    ) -> Entry:
        """With the intent, and with using the approval: a newer refusal wins. So does a newer ask,
        unless a person has said yes to this call."""
        execution, was = self.execution, entry.step.gated
        assert was is not None
        others = [answered] if answered else []
        is_approved = approval is not None or was.decision is Action.ASK

        def commit() -> Commit:
            state = self._state_before(entry, is_approved=is_approved)
            decided = self._decide(entry, state, execution.world.now())
            if decided.decision is Action.ALLOW or (decided.decision is Action.ASK and is_approved):
                return Commit([self._begun(entry), *others], uses=approval)
            stopped, audit = self._with_decision(entry, decided)
            if decided.decision is Action.ASK:
                return replace(self._put_to_a_person(stopped, "call", state), audit=audit)
            outcome = self._refusal(decided)
            if entry.tries:
                said = f"it may or may not have taken effect, and then {outcome.error}"
                outcome = Outcome(None, said, "unknown")
            return Commit([execution.ended(stopped, outcome), *others], uses=approval, audit=audit)

        async with execution.admitting:
            written = await self._under_present_policy(commit)
            if written.state != "done" and not was.ran:
                execution.state.read(self.function)
        return written

    def _state_before(self, entry: Entry, *, is_approved: bool) -> JobState:
        """A call must not count as having followed itself. Working that state out takes a pass
        over the whole job, so it is done only where it can matter."""
        execution = self.execution
        rules = execution.decider.plan(self.function, self.place.caller).rules
        reads_it = any("job" in r.reads or not r.is_plain for r in rules if not r.is_built_in)
        may_taint_itself = self.function.untrusted and not is_approved
        return (
            execution.state_without(entry.key) if reads_it or may_taint_itself else execution.state
        )

    async def _run(self, entry: Entry) -> Entry:
        execution, request = self.execution, self.request
        if request.steps:
            outcome = await request.steps(entry.input)
        elif request.tool is None:  # its source has dropped it while the job waited
            outcome = Outcome(None, request.problem, "invalid")
        else:
            try:
                outcome = self._outcome_of(await request.tool(entry.input))
            except UnknownOutcomeError as error:
                return await self._after_unknown(entry, str(error), _TRIES_AFTER_SILENCE)
            except SetupError:
                await execution.write(
                    Commit([replace(entry, state="ready", tries=entry.tries - 1)])
                )
                raise
        written = await execution.write(Commit([execution.ended(entry, outcome)]))
        execution.state.recall(
            self.function, outcome.error if outcome.value is None else outcome.value
        )
        return written

    def _outcome_of(self, result: ToolResult) -> Outcome:
        if result.error is None:
            return Outcome(result.value)
        return Outcome(result.value, result.error, "failed", result.may_pass or self.may_repeat)

    async def _after_unknown(self, entry: Entry, why: str, most_tries: int) -> Entry:
        """Only a declared read or idempotent function is repeated. Any other is put to a person."""
        execution = self.execution
        if self.may_repeat and entry.tries < most_tries:
            return await self._decide_again(entry)
        if self.may_repeat:
            outcome = Outcome(None, f"no result came in {entry.tries} tries: {why}", "failed", True)
            return await execution.write(Commit([execution.ended(entry, outcome)]))
        state = self._state_before(entry, is_approved=True)
        prompt = f"This call may or may not have taken effect: {why}."
        commit = self._put_to_a_person(entry, "repeat", state, prompt)
        return await execution.write(replace(commit, begins=True))

    def _reason(self, rule_id: str | None) -> str | None:
        rules = (one.rule for one in self.execution.decider.rules)
        return next((rule.reason for rule in rules if rule.id == rule_id), None)

    def _refusal(self, decided: Decision) -> Outcome:
        by = decided.rule or f"the default for {self.function.function_class} functions"
        said = f"the tool policy refused the call ({by})"
        if decided.by_error:
            said += f", as a condition could not be checked ({decided.errors[-1].message})"
        reason = self._reason(decided.rule)
        return Outcome(None, f"{said}: {reason}" if reason else said, "refused")


def _call_digest(entry: Entry) -> str:
    return digest([entry.step.name, entry.input])


def _is_for(approval: Approval, entry: Entry) -> bool:
    """An approval is bound to the exact call."""
    return digest([approval.function, approval.details]) == _call_digest(entry)
