"""What keeping a job would write into a plugin's folder, and the writing of it."""

from collections.abc import Sequence
from itertools import count as counter

from msgspec import Struct

from greenroom.core.diagnostic import Place, did_you_mean
from greenroom.core.errors import GreenroomError
from greenroom.core.job import Record
from greenroom.core.redaction import Replacement
from greenroom.core.turns import turns
from greenroom.coverage.agent_map import AgentMap
from greenroom.coverage.flags import excerpt
from greenroom.evals.keep import Expectation, KeepPlan, plan_keep
from greenroom.spec.case import Case
from greenroom.spec.plugin import Plugin
from greenroom.spec.write import dump_cases
from greenroom.store.plugin_folder import CASES, PluginFolder

UNVERIFIED = "unverified"  # the cases have not been run against a model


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
    replaces: bool = False  # a file that an earlier keep wrote, and that no one has edited


class Kept(Struct):
    cases: list[str]
    files: list[str]
    label: str = UNVERIFIED
    written: bool = True  # False when the job was kept before
    without_checks: list[str] = []
    replaced: list[Replacement] = []
    notes: list[str] = []


def draft_cases(
    folder: PluginFolder, job_id: str, records: list[Record], answer: Expectation, redact: list[str]
) -> Draft:
    """`records` are the turns of the job's conversation."""
    plugin = folder.load()
    agent_map = AgentMap(plugin)

    def plan(expectation: Expectation, more: list[str]) -> KeepPlan:
        return plan_keep(
            records,
            job_id=job_id,
            changes=agent_map.catalog.changes,
            flags=agent_map.flags(records),
            expectation=expectation,
            redact=more,
        )

    planned = plan(answer, redact)
    draft = _draft(job_id, records, planned, planned.name)
    draft.notes += _unknown_functions(answer, records, agent_map)
    ids = {record.job.id for record in records}
    before = [case for case in plugin.cases if case.kept_from and case.kept_from.job in ids]
    written = folder.read_text(draft.file) if before else None
    unredacted = dump_cases(plan(answer, []).cases) if written and redact else None
    same = _already_kept(before, planned, is_answered=answer != Expectation())
    if written and written != draft.text and written == unredacted:
        draft.replaces = True
    elif same:
        draft.already_kept, draft.cases = True, [case.id for case in same]
        draft.file = plugin.case_places[same[0].id].file
        draft.has_checks = all(case.checks for case in same)
    elif written and written == _unanswered(plan(Expectation(), [])):
        draft.replaces = True
    else:
        draft = _draft(job_id, records, planned, _free_name(folder, plugin, planned), draft.notes)
        draft.notes += [
            f"The case {case.id} in {plugin.case_places[case.id].file} was edited, so it stays, "
            "still with no checks."
            for case in before
            if not case.checks
        ]
    files = {plugin.case_places[case.id].file for case in before}
    _refuse_leftovers(folder, files - ({draft.file} if draft.replaces else set()), redact)
    return draft


def _refuse_leftovers(folder: PluginFolder, files: set[str], redact: list[str]) -> None:
    """No one should think that a value is gone while a file that keep may not rewrite holds it."""
    for file in sorted(files):
        text = (folder.read_text(file) or "").lower()
        if any(value.lower() in text for value in redact if value.strip()):
            message = "this file was kept from the job before, and holds what you want redacted"
            fix = "edit it, or delete it and keep the job again"
            raise GreenroomError.of("already-kept", message, fix, Place(file))


def write_draft(folder: PluginFolder, draft: Draft) -> Kept:
    if not draft.already_kept:
        folder.write_text(draft.file, draft.text, overwrite=draft.replaces)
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


def _free_name(folder: PluginFolder, plugin: Plugin, plan: KeepPlan) -> str:
    names = (plan.name if number == 1 else f"{plan.name}-{number}" for number in counter(1))
    return next(
        name
        for name in names
        if folder.find(f"{CASES}/{name}") is None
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
