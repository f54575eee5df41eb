"""Finished jobs as the gate would have met them: each call, with the job's state before it."""

from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from functools import cache

from msgspec import Struct

from greenroom.core.function import Function
from greenroom.core.job import Content, Job, Step, StepContent, StepKind
from greenroom.core.message import Json
from greenroom.core.names import matches
from greenroom.policy.call import Caller, ToolCall
from greenroom.policy.decide import Decider
from greenroom.policy.plan import Compiled
from greenroom.policy.rules import ORIGIN_DEFAULT, TAINT_DEFAULT
from greenroom.policy.state import JobState
from greenroom.spec.catalog import Catalog

# Looked up once: a backtest asks for them at each of millions of steps.
_TOOL, _HOLDING_STEPS = StepKind.TOOL, (StepKind.CHILD, StepKind.HARNESS)


class Depth(IntEnum):
    """How much of a job has to be read."""

    SHAPE = 0
    ARGUMENTS = 1
    TEXTS = 2


class Input(Struct, gc=False):
    input: Json = None


class Arguments(Struct, gc=False):
    """The part of a job's `Content` that most conditions need."""

    steps: list[Input]


class PastJob(Struct, gc=False):
    job: Job
    content: Content | Arguments | None


def depth_for(deciders: Iterable[Decider], catalog: Catalog) -> Callable[[str], Depth]:
    """For each function's name, what deciding a call of it may read."""
    rules = [one for decider in deciders for one in decider.rules]
    can_be_tainted = any(spec.untrusted for spec in catalog.specs.values())
    has_labels = can_be_tainted or any(spec.level for spec in catalog.specs.values())

    @cache
    def depth(name: str) -> Depth:
        function = catalog.function(name)
        is_plain_read = not (function.changes or function.outbound or function.guessed)
        needed = Depth.SHAPE
        for one in rules:
            rule = one.rule
            if not matches(rule.match, function.name) or (one.is_built_in and is_plain_read):
                continue
            reads_history = has_labels and "job" in one.reads
            reads_origins = rule.origins or (can_be_tainted and rule.preset == ORIGIN_DEFAULT)
            if reads_history or reads_origins or rule.sequence:
                return Depth.TEXTS
            needed = Depth.ARGUMENTS if one.reads_arguments else needed
        return needed

    return depth


def may_differ(old: Decider, new: Decider, catalog: Catalog) -> Callable[[str], bool]:
    """For each function's name, False when both policies decide all its calls alike: they say the
    same of it, or what they say depends on nothing but the function."""
    can_be_tainted = any(spec.untrusted for spec in catalog.specs.values())

    def about(decider: Decider, function: Function) -> list[Compiled]:
        # A stand-in for a built-in rule bears on the functions that it does not match, too.
        fitting = (
            one
            for one in decider.rules
            if matches(one.rule.match, function.name) or one.rule.preset == TAINT_DEFAULT
        )
        return [one for one in fitting if can_be_tainted or not one.is_built_in]

    def is_fixed(one: Compiled) -> bool:
        is_narrowed = one.rule.callers or one.rule.plugin or one.ends is not None
        return one.is_plain and not is_narrowed and one.reads <= {"tool"}

    @cache
    def differs(name: str) -> bool:
        function = catalog.function(name)
        were, are = about(old, function), about(new, function)
        if all(map(is_fixed, were + are)):
            call = ToolCall(function, {})
            return len({side.decide(call, JobState(), 0).decision for side in (old, new)}) > 1
        sides = ((were, old.policy), (are, new.policy))
        said = [([r.rule.content for r in rules], p.defaults, p.levels) for rules, p in sides]
        return said[0] != said[1]

    return differs


class Conversation:
    """Give it one conversation's jobs in order: the state follows the history across turns."""

    __slots__ = ("_catalog", "_is_first", "_plugin", "state")

    def __init__(self, catalog: Catalog, plugin: str) -> None:
        self._catalog, self._plugin = catalog, plugin
        self._is_first = True
        self.state = JobState()

    def calls(self, past: PastJob) -> Iterator[tuple[int, Step, ToolCall]]:
        """Each tool step with its index. Go through them all, as each adds to `state`."""
        job, content, state = past.job, past.content, self.state
        texts = None
        if type(content) is Content:
            texts = _Texts(content, self._catalog, state, self._is_first)
        self._is_first = False
        own = caller_of(job, job.agent, self._plugin)
        function_of = self._catalog.function
        # A call's result comes after the steps inside it.
        running: list[tuple[int, Function | None]] = []
        for index, step in enumerate(job.steps):
            kind = step.kind
            while running and running[-1][0] != step.parent:
                done, ran = running.pop()
                if ran:
                    state.read(ran, texts and texts.result_of(done))
            if kind is _TOOL:
                function = function_of(step.name)
                args = content.steps[index].input if content else None
                caller = own if step.agent is None else caller_of(job, step.agent, self._plugin)
                yield index, step, ToolCall(function, args if type(args) is dict else None, caller)
                has_run = step.gated.ran if step.gated else job.starter is None or step.ungated
                running.append((index, function if has_run else None))
            elif kind in _HOLDING_STEPS:
                running.append((index, None))
            elif texts and kind is StepKind.MODEL:
                texts.note_model_step(index, step)
            elif texts and kind is StepKind.QUESTION:
                state.origins.note("user", texts.result_of(index))
        for done, ran in reversed(running):
            if ran:
                state.read(ran, texts and texts.result_of(done))


def caller_of(job: Job, agent: str | None, plugin: str) -> Caller:
    who = job.starter
    if who is None:
        return Caller(agent or "", plugin)
    return Caller(agent or "", job.plugin or plugin, who.name, who.role or "", who.teams)


class _Texts:
    """Notes what a job's models were told and said, where origins are looked for."""

    def __init__(self, content: Content, catalog: Catalog, state: JobState, is_first: bool):
        self._content, self._catalog, self._state = content, catalog, state
        self._read = state.read if is_first else state.recall  # earlier turns made these calls
        self._of_steps = {step.message for step in content.steps}
        self._seen = 0
        self._asked: dict[str | None, str] = {}
        state.origins.note("user", content.request)

    def result_of(self, index: int) -> Json:
        step: StepContent = self._content.steps[index]
        result = self._content.output_of(step)
        return step.error if result is None else result

    def note_model_step(self, index: int, step: Step) -> None:
        inner = self._content.steps[index]
        for start, stop in inner.sent:
            for number in range(max(start, self._seen), stop):
                if number not in self._of_steps:
                    self._note(number, is_nested=step.parent is not None)
            self._seen = max(self._seen, stop)
        if inner.message is not None:
            self._note(inner.message, is_nested=True)

    def _note(self, number: int, *, is_nested: bool) -> None:
        message = self._content.messages[number]
        self._state.hear(message, is_nested=is_nested)
        self._asked.update((call.id, call.name) for call in message.calls)
        if message.role == "tool" and (name := message.name or self._asked.get(message.call_id)):
            self._read(self._catalog.function(name), message.text)
