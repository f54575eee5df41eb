"""The operations that keep a job as cases: first a draft to look at, then its writing."""

from collections.abc import Sequence
from itertools import count as counter

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.source import MOST_TURNS, Source
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import count
from greenroom.core.job import Record
from greenroom.core.redaction import Replacement
from greenroom.core.turns import turns
from greenroom.coverage.agent_map import AgentMap
from greenroom.coverage.flags import excerpt
from greenroom.evals.keep import Expectation, KeepPlan, plan_keep
from greenroom.spec.case import Case
from greenroom.spec.plugin import Plugin
from greenroom.spec.write import dump_cases
from greenroom.store.plugin_folder import CASES

UNVERIFIED = "unverified"  # the cases have not been run against a model


class KeepRequest(Struct):
    job: str  # an id, or the start of one
    expectation: Expectation = Expectation()
    redact: list[str] = []  # more values to replace


class TurnOutline(Struct):
    number: int
    input: str
    calls: list[str]


class Draft(Struct):
    """What keeping a job would write."""

    job: str
    file: str
    text: str
    cases: list[str]
    has_checks: bool
    doubt: str | None  # why the job is no example to follow, as a clause
    turns: list[TurnOutline]
    turn: int | None  # of the last case
    replaced: list[Replacement]
    notes: list[str]
    already_kept: bool = False  # then `file` and `cases` are the existing ones
    replaces: bool = False  # a case with no checks that an earlier keep wrote


class Kept(Struct):
    cases: list[str]
    files: list[str]
    label: str = UNVERIFIED
    written: bool = True  # False when the job was kept before
    without_checks: list[str] = []
    replaced: list[Replacement] = []
    notes: list[str] = []


def draft_cases(context: Context, source: Source, request: KeepRequest) -> Draft:
    plugin = context.folder.load()
    agent_map = AgentMap(plugin)
    job_id = source.resolve(request.job)
    records = source.turns(job_id)
    if len(records) >= MOST_TURNS:
        message = f"the job is in a conversation of {count(MOST_TURNS, 'trace')} or more"
        raise GreenroomError.of("long-conversation", message, "keep it alone with `--by trace`")

    def plan(expectation: Expectation) -> KeepPlan:
        return plan_keep(
            records,
            job_id=job_id,
            changes=agent_map.catalog.changes,
            flags=agent_map.flags(records),
            expectation=expectation,
            redact=request.redact,
        )

    planned = plan(request.expectation)
    draft = _draft(job_id, records, planned, planned.name)
    draft.notes += _unknown_functions(request.expectation, records, agent_map)
    ids = {record.job.id for record in records}
    before = [case for case in plugin.cases if case.kept_from and case.kept_from.job in ids]
    if same := _already_kept(before, planned, is_answered=request.expectation != Expectation()):
        draft.already_kept, draft.cases = True, [case.id for case in same]
        draft.file = plugin.case_places[same[0].id].file
        draft.has_checks = all(case.checks for case in same)
    elif before and context.folder.read_text(draft.file) == _unanswered(plan(Expectation())):
        draft.replaces = True
    else:
        name = _free_name(context, plugin, planned)
        draft = _draft(job_id, records, planned, name, draft.notes)
    return draft


def write_draft(context: Context, draft: Draft) -> Kept:
    if not draft.already_kept:
        context.folder.write_text(draft.file, draft.text, overwrite=draft.replaces)
    return Kept(
        draft.cases,
        [draft.file],
        written=not draft.already_kept,
        without_checks=[] if draft.has_checks else draft.cases,
        replaced=draft.replaced,
        notes=draft.notes,
    )


def _draft(
    job_id: str, records: list[Record], plan: KeepPlan, name: str, notes: list[str] | None = None
) -> Draft:
    cases = _renamed(plan, name)
    outline = [
        TurnOutline(turn.number, excerpt(turn.input or "", 100), [call.name for call in turn.calls])
        for turn in turns(records)
    ]
    return Draft(
        job=job_id,
        file=f"{CASES}/{name}.yaml",
        text=dump_cases(cases),
        cases=[case.id for case in cases],
        has_checks=all(case.checks for case in cases),
        doubt=plan.doubt,
        turns=outline,
        turn=cases[-1].kept_from.turn if cases[-1].kept_from else None,
        replaced=plan.replaced,
        notes=list(plan.notes) if notes is None else notes,
    )


def _renamed(plan: KeepPlan, name: str) -> list[Case]:
    return [c.model_copy(update={"id": name + c.id.removeprefix(plan.name)}) for c in plan.cases]


def _unanswered(plan: KeepPlan) -> str | None:
    """The file that keep writes when its question gets no answer."""
    return None if any(case.checks for case in plan.cases) else dump_cases(plan.cases)


def _already_kept(before: Sequence[Case], plan: KeepPlan, *, is_answered: bool) -> list[Case]:
    """The existing cases that make these needless. People edit kept cases, and keep their ids."""
    if not any(case.checks for case in plan.cases):
        return list(before)

    def stands_for(old: Case, new: Case) -> bool:
        is_same = (old.checks, old.input) == (new.checks, new.input)
        return is_same or (old.id == new.id and bool(old.checks) and not is_answered)

    found = [next((old for old in before if stands_for(old, new)), None) for new in plan.cases]
    return [case for case in found if case] if all(found) else []


def _free_name(context: Context, plugin: Plugin, plan: KeepPlan) -> str:
    names = (plan.name if number == 1 else f"{plan.name}-{number}" for number in counter(1))
    return next(
        name
        for name in names
        if context.folder.find(f"{CASES}/{name}") is None
        and not any(case.id in plugin.case_places for case in _renamed(plan, name))
    )


def _unknown_functions(
    expectation: Expectation, records: list[Record], agent_map: AgentMap
) -> list[str]:
    """An answer may rightly name a function that the job never had, so a near miss only warns."""
    known = {name for record in records for name in record.job.path} | agent_map.catalog.declared
    known |= {tool.name for record in records for tool in record.content.tools}
    named = (*expectation.calls, *expectation.never_calls)
    hints = ((name, did_you_mean(name, known)) for name in named if name not in known)
    return [f"The job has no function {name!r}; {hint}" for name, hint in hints if hint]
