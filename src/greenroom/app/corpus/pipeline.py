"""The one way from a brief to an outcome: screen, draft, readiness, build.

It is given no name and no expectation. It runs nothing, and the draft and its package stay in
memory.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from greenroom.app.building.folders import Built, build_from_folder
from greenroom.authoring.build.report import BUILD_ERROR
from greenroom.authoring.corpus.observed import Observed, Task
from greenroom.authoring.drafting.codes import family_of
from greenroom.authoring.drafting.draft import Draft
from greenroom.authoring.drafting.examples import REFERENCE, from_example
from greenroom.authoring.drafting.palette import Palette
from greenroom.authoring.drafting.readiness import Issue, readiness
from greenroom.authoring.drafting.screen import Concern, screen
from greenroom.authoring.drafting.skeleton import from_brief
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.store.files.plugin_folder import PluginFolder
from greenroom.store.files.unsaved_folder import UnsavedFolder
from greenroom.store.programs import program_to_build

# It raises a GreenroomError when it can make no draft.
Drafter: TypeAlias = Callable[[Task, Palette, Limits], Draft]


class Attempt(NamedTuple):
    observed: Observed
    draft: Draft | None = None
    built: Built | None = None


def draft_offline(task: Task, palette: Palette, limits: Limits) -> Draft:
    if task.reference is None:
        return from_brief(task.brief, palette)
    return from_example(task.reference, REFERENCE, limits, task.clear_fields, task.clear_slots)


def run_pipeline(
    task: Task, folder: PluginFolder, limits: Limits, drafter: Drafter = draft_offline
) -> Attempt:
    if concerns := screen(task.brief):
        messages = tuple(one.message for one in concerns)
        return Attempt(Observed("seed_fail", "unsafe_brief", _codes(concerns), messages=messages))
    try:
        program = program_to_build(folder, limits)
    except GreenroomError as error:
        return Attempt(_build_failure((BUILD_ERROR,), error.diagnostics))
    palette = Palette(program.plugin, program.agents, program.flows)
    try:
        draft = drafter(task, palette, limits)
    except GreenroomError as error:
        codes, messages = _codes(error.diagnostics), tuple(map(str, error.diagnostics))
        return Attempt(Observed("seed_fail", "seed_error", codes, messages=messages))
    if issues := readiness(draft, palette):
        top, questions = issues[0], tuple(one.question for one in issues)
        family = family_of(top.code)
        asking = Observed("needs_input", family, _codes(issues), top.code, top.slot, questions)
        return Attempt(asking, draft)
    return _build(draft, _free_name({*program.agents, *program.flows}), folder, limits)


def _build(draft: Draft, name: str, folder: PluginFolder, limits: Limits) -> Attempt:
    file = f"flows/{name}.yaml"
    drafted = UnsavedFolder(folder, limits, file, draft.text)
    built = build_from_folder(drafted, limits, name, draw=False)
    if built.report.passed:
        return Attempt(Observed("pass"), draft, built)
    failures = built.report.failures
    if draft.written:  # its lines are the reference's, which is the file to mend
        failures = [
            replace(one, place=replace(one.place, file=REFERENCE))
            if one.place and one.place.file == file
            else one
            for one in failures
        ]
    return Attempt(_build_failure(tuple(built.report.failure_codes), failures), draft, built)


def _build_failure(codes: tuple[str, ...], failures: Iterable[Diagnostic]) -> Observed:
    return Observed("build_fail", "build_error", codes, messages=tuple(map(str, failures)))


def _codes(found: Iterable[Concern | Diagnostic | Issue]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(one.code for one in found))


def _free_name(taken: set[str]) -> str:
    name = "drafted"
    while name in taken:
        name += "_"
    return name
