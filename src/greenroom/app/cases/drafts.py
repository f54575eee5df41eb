"""What keeping a job would write into a plugin's folder, and the writing of it."""

import os
from collections.abc import Sequence
from itertools import count as counter
from typing import NamedTuple

from msgspec import Struct

from greenroom.app.cases.kept_recordings import (
    Recording,
    agent_for,
    fitted,
    is_as_planned,
    is_for_a_harness,
)
from greenroom.app.context import Context
from greenroom.app.testing.secrets import secrets_in
from greenroom.core.diagnostic import Diagnostic, Place, did_you_mean
from greenroom.core.errors import GreenroomError
from greenroom.core.job import Record
from greenroom.core.limits import Limits
from greenroom.core.redaction import Replacement
from greenroom.core.turns import turns
from greenroom.coverage.agent_map import AgentMap
from greenroom.coverage.flags import excerpt
from greenroom.evals.cassettes.format import Cassette, cassette_text, file_of
from greenroom.evals.keep import Expectation, KeepPlan, plan_keep
from greenroom.spec.case import Case
from greenroom.spec.plugin import Plugin
from greenroom.spec.write import dump_cases
from greenroom.spec.yaml.read import read_documents
from greenroom.store.files.plugin_folder import CASES, PluginFolder


class Conversation(Struct):
    job: str
    records: list[Record]
    ran: dict[str, Cassette] = {}  # of the jobs that Greenroom ran, by id; not redacted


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
    recordings: list[Recording] = []
    outdated: list[str] = []  # the recordings of the file that it replaces
    can_verify: bool = False  # the plugin has the agent


class Prepared(NamedTuple):
    draft: Draft
    cases: list[Case]
    cassettes: dict[str, Cassette]  # by case, those that are left out too
    is_imported: bool
    is_as_recorded: bool  # no one has said what should have happened


def prepare(
    context: Context, found: Conversation, answer: Expectation, redact: list[str]
) -> Prepared:
    folder, records = context.folder, found.records
    plugin = folder.load()
    agent_map = AgentMap(plugin)

    def plan(expectation: Expectation, more: list[str]) -> KeepPlan:
        return plan_keep(
            records,
            job_id=found.job,
            changes=agent_map.catalog.changes,
            flags=agent_map.flags(records),
            expectation=expectation,
            redact=[*more, *secrets_in(os.environ)],
            ran=found.ran,
            for_a_harness=is_for_a_harness(context, records[0].job.agent),
        )

    planned = plan(answer, redact)
    ids = {record.job.id for record in records}
    before = [case for case in plugin.cases if case.kept_from and case.kept_from.job in ids]
    file = f"{CASES}/{planned.name}.yaml"
    written = folder.read_text(file) if before else None

    def is_written(one: KeepPlan) -> bool:
        return written == dump_cases(one.cases) and is_as_planned(folder, one)

    same = _already_kept(before, planned, is_answered=answer != Expectation())
    redacts_more = bool(written and redact) and not is_written(planned)
    replaces = redacts_more and is_written(plan(answer, []))
    if written and not replaces and not same:
        replaces = written == _unanswered(plan(Expectation(), []))
    is_new = not (replaces or same)
    name = _free_name(folder, plugin, planned) if is_new else planned.name
    prepared = _prepared(context, found, planned, name, answer)
    draft = prepared.draft
    _require_readable(draft, context.limits)
    draft.notes += _unknown_functions(answer, records, agent_map)
    staying = before
    if replaces:
        staying = [case for case in before if plugin.case_places[case.id].file != file]
        draft.replaces = True
        draft.outdated = [_recording_file(case) for case in before if case not in staying]
    elif same:
        draft.already_kept, draft.cases = True, [case.id for case in same]
        draft.file = plugin.case_places[same[0].id].file
        draft.has_checks = all(case.checks for case in same)
        draft.recordings = list(filter(None, (_stored(folder, case) for case in same)))
    else:
        draft.notes += [
            f"The case {case.id} in {plugin.case_places[case.id].file} was edited, so it stays, "
            "still with no checks."
            for case in before
            if not case.checks
        ]
    files = {plugin.case_places[case.id].file for case in staying}
    _refuse_leftovers(folder, files | set(map(_recording_file, staying)), redact)
    return prepared


def _refuse_leftovers(folder: PluginFolder, files: set[str], redact: list[str]) -> None:
    """No one should think that a value is gone while a file that keep may not rewrite holds it."""
    for file in sorted(files):
        text = (folder.read_text(file) or "").lower()
        if any(value.lower() in text for value in redact if value.strip()):
            message = "this file was kept from the job before, and holds what you want redacted"
            fix = "edit it, or delete it and keep the job again"
            raise GreenroomError.of("already-kept", message, fix, Place(file))


def _require_readable(draft: Draft, limits: Limits) -> None:
    """A job within the limits can make a file past them, which would stop the whole plugin."""
    problems: list[Diagnostic] = []
    list(read_documents(draft.text, draft.file, limits, problems))
    if problems:
        message = f"the job's cases would not load, so none is kept: {problems[0].message}"
        raise GreenroomError.of(problems[0].code, message, problems[0].fix)


def write_draft(folder: PluginFolder, draft: Draft) -> None:
    """The cases go last, so that the next keep completes one that was cut short: a recording with
    no case is an orphan, and is replaced."""
    if draft.already_kept:
        return
    for file in draft.outdated:
        folder.remove(file)
    for recording in draft.recordings:
        folder.write_text(recording.file, recording.text)
    folder.write_text(draft.file, draft.text, overwrite=draft.replaces)


def _recording_file(case: Case) -> str:
    return file_of(case.id, is_flow=bool(case.flow))


def _stored(folder: PluginFolder, case: Case) -> Recording | None:
    text = folder.read_text(_recording_file(case))
    return None if text is None else Recording(case.id, _recording_file(case), text)


def _prepared(
    context: Context, found: Conversation, plan: KeepPlan, name: str, answer: Expectation
) -> Prepared:
    cases = _renamed(plan, name)
    outline = [
        TurnOutline(turn.number, excerpt(turn.input or "", 100), [call.name for call in turn.calls])
        for turn in turns(found.records)
    ]
    draft = Draft(
        job=found.job,
        file=f"{CASES}/{name}.yaml",
        text=dump_cases(cases),
        cases=[case.id for case in cases],
        has_checks=all(case.checks for case in cases),
        doubt=plan.doubt,
        turns=outline,
        turn=cases[-1].kept_from.turn if cases[-1].kept_from else None,
        replaced=plan.replaced,
        notes=list(plan.notes),
    )
    cassettes = {}
    agent = agent_for(context, cases[0])
    draft.can_verify = agent is not None and draft.has_checks
    for case, recorded in zip(cases, plan.recordings, strict=True):
        if recorded is None:
            continue
        cassette = recorded.cassette
        if agent and not found.ran:
            cassette = fitted(context, cassette, agent)
        cassettes[case.id] = cassette
        if not recorded.left_out:
            text = cassette_text(cassette)
            draft.recordings.append(Recording(case.id, _recording_file(case), text))
    return Prepared(draft, cases, cassettes, not found.ran, not answer.has_checks)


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
