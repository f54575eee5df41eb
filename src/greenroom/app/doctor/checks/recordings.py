"""Each case has a recording, made under what its agent is now. Nothing is replayed."""

from collections.abc import Iterator

from msgspec.structs import replace

from greenroom.app.doctor.examination import Examination, Finding
from greenroom.app.testing.testing import target_of
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import count
from greenroom.evals.cassettes.format import Cassette, Setup, as_lines, file_of, read_cassette
from greenroom.evals.cassettes.staleness import model_of, settings_of, staleness
from greenroom.evals.results import Outcome
from greenroom.runtime.agent import instructions_of
from greenroom.runtime.ports import SetupError
from greenroom.spec.agent import SCRIPTED
from greenroom.spec.case import Case
from greenroom.spec.program import Program
from greenroom.store.files.last_tests import last_tests
from greenroom.store.files.plugin_folder import PluginFolder


def check(examination: Examination) -> Iterator[Finding]:
    context = examination.context
    program, tests = context.tenant.programs.draft(), last_tests(context.root) or {}
    recorded = unowned = 0
    for case in (case for case in context.folder.load().cases if case.checks):
        fix = examination.commands.about(case.id, ["test"], ["--record", "--stale"])
        last = tests[case.id].outcome if case.id in tests else None
        try:
            cassette = _recording_of(case, context.folder)
            target = target_of(program, case, cassette)
        except GreenroomError:  # its message may quote the recording
            fix = examination.commands.about(case.id, ["test"], ["--record"])
            message = f"The recording of {case.id} cannot be read."
            yield Finding("recording_invalid", "error", message, fix)
            continue
        except SetupError:
            unowned += 1
            continue
        if cassette is None:
            if last != Outcome.PASSED and _needs_one(case, target, program):
                yield Finding("recording_missing", "warning", f"{case.id} has no recording.", fix)
            continue
        recorded += 1
        changes = list(dict.fromkeys(_changes(cassette, target, program)))
        if changes or last == Outcome.STALE:
            why = "; ".join(changes) or "its last test found so"
            yield Finding("recording_stale", "warning", f"{case.id} is stale: {why}.", fix)
    if recorded:
        said = "A change to a tool or a harness is seen only by `greenroom test`."
        examination.left_out.append(said)
    if unowned:
        examination.left_out.append(f"Left out: {count(unowned, 'case')} with no agent here.")


def _recording_of(case: Case, folder: PluginFolder) -> Cassette | None:
    for is_flow in [bool(case.flow)] if case.target else [False, True]:
        file = file_of(case.id, is_flow=is_flow)
        if (text := folder.read_text(file)) is not None:
            return read_cassette(text, file)
    return None


def _needs_one(case: Case, target: str, program: Program) -> bool:
    """A script needs none, nor a flow whose results the case gives."""
    if agent := program.agents.get(target):
        return agent.model != SCRIPTED and (case.input is not None or bool(case.turns))
    return bool(program.uses(target)) and not case.tools


def _changes(cassette: Cassette, target: str, program: Program) -> Iterator[str]:
    used = {reply.setup for reply in cassette.replies if not reply.step.endswith(":summary")}
    for number, recorded in enumerate(cassette.setups):
        agent = program.agents.get(recorded.agent or target)
        if number in used and agent and not agent.harness:
            instructions = "".join(one.text or "" for one in instructions_of(agent))
            now = Setup(recorded.agent, model_of(agent), as_lines(instructions))
            now.settings = settings_of(agent)
            if found := staleness(replace(recorded, tools=None), now, agent.volatile, str):
                yield from found.what
