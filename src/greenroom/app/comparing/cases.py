"""Which cases both sides are judged by. A draft cannot win by deleting or weakening its own."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from greenroom.app.comparing.plan import Plan
from greenroom.app.context import Context
from greenroom.app.testing.basis import case_digest
from greenroom.app.testing.testing import target_of
from greenroom.core.codec import digest
from greenroom.core.diagnostic import Diagnostic, Place, did_you_mean
from greenroom.core.errors import GreenroomError, NotFoundError, PluginError
from greenroom.core.figures import count
from greenroom.core.names import matches
from greenroom.evals.cassettes.format import Cassette, file_of, read_cassette
from greenroom.evals.checks import Rubric
from greenroom.reports.comparing.wording import names
from greenroom.runtime.ports import SetupError
from greenroom.spec.agent import HARNESS, SCRIPTED
from greenroom.spec.case import Case
from greenroom.spec.plugin import Plugin
from greenroom.spec.program import Program


@dataclass(eq=False)
class Version:
    """One side: a context whose folder holds that version's files."""

    context: Context
    label: str
    revision: str
    files: Mapping[str, str]

    @cached_property
    def loaded(self) -> tuple[Program, Plugin]:
        try:
            return self.context.tenant.programs.draft(), self.context.folder.load()
        except PluginError as error:  # both sides have a file of that name
            named = Diagnostic("bad-version", "these files are not valid", Place(self.label))
            raise PluginError(named, *error.diagnostics) from None

    @property
    def program(self) -> Program:
        return self.loaded[0]

    def cases_of(self, target: str) -> dict[str, Case]:
        return {case.id: case for case in self.loaded[1].cases if self._is_for(case, target)}

    def _is_for(self, case: Case, target: str) -> bool:
        """A case that names no agent counts for every agent."""
        if case.target is None:
            return target in self.program.agents or not self.program.agents
        try:
            return target_of(self.program, case, None) == target
        except SetupError:
            return False

    def cassette(self, case: str, target: str) -> Cassette | None:
        file = file_of(case, is_flow=target in self.program.flows)
        text = self.context.folder.read_text(file)
        return None if text is None else read_cassette(text, file)


@dataclass(frozen=True)
class Shared:
    """A case as both sides run it."""

    case: Case
    owner: Version  # whose Python checks judge it

    def recordings(self, target: str, *sides: Version) -> list[Cassette | None]:
        """One for each side, with the same results: the owner's, then the other's for the calls
        that those do not answer. Only what an MCP source lists is each side's own."""
        own = {side: side.cassette(self.case.id, target) for side in sides}
        found = [one for side in (self.owner, *sides) if (one := own[side])]
        if not found:
            return [None for _ in sides]
        results = list(found[0].results)
        for other in found[1:]:
            known = {(one.function, digest(one.args)) for one in results}
            results += [
                one for one in other.results if (one.function, digest(one.args)) not in known
            ]
        return [
            replace(found[0], results=results, listings=(own[side] or found[0]).listings)
            for side in sides
        ]


@dataclass(frozen=True)
class Pairing:
    target: str
    baseline: Version
    draft: Version
    cases: list[Shared]
    notes: list[str]


def pairing_of(target: str, baseline: Version, draft: Version, plan: Plan) -> Pairing:
    """The baseline's cases as it has them, and those that only the draft has."""
    for side in (draft, baseline):
        try:
            side.program.runnable(target)
        except NotFoundError as error:
            found = error.diagnostics[0]
            raise NotFoundError.of(
                found.code, found.message, found.fix, Place(side.label)
            ) from None
    whole = baseline.cases_of(target), draft.cases_of(target)
    for pattern in plan.only:
        if not any(matches(pattern, case) for case in whole[0] | whole[1]):
            fix = did_you_mean(pattern, whole[0] | whole[1]) or "`greenroom case list` lists them"
            raise GreenroomError.of("no-case", f"{target} has no case {pattern!r}", fix)
    before, after = (_chosen(cases, plan) for cases in whole)
    owners = dict.fromkeys(after, draft)
    if not plan.drafts_cases:
        owners = dict.fromkeys(before, baseline) | {c: draft for c in after if c not in before}
    judge = _judge(target, baseline, draft)
    cases = [
        Shared(_judged_by((after if owner is draft else before)[case], judge), owner)
        for case, owner in owners.items()
    ]
    is_agent = target in draft.program.agents
    bare = {one.case.id for one in cases if not _can_run(one.case, is_agent=is_agent)}
    if len(bare) == len(cases):
        fix = "`greenroom keep JOB` makes some, in evals/cases/"
        raise GreenroomError.of("no-case", f"{target} has no case with an input and a check", fix)
    notes = list(_differences(before, after, plan))
    if bare:
        notes.append(f"Not run, for want of an input or a check: {names(sorted(bare))}.")
    return Pairing(target, baseline, draft, [c for c in cases if c.case.id not in bare], notes)


def comparable(baseline: Version, draft: Version) -> dict[str, int]:
    """The agents and flows that both have and that have cases to run, with how many."""
    found = {}
    for name in (name for name in draft.program.lines if name in baseline.program.lines):
        cases = draft.cases_of(name) | baseline.cases_of(name)
        is_agent = name in draft.program.agents
        found[name] = sum(_can_run(case, is_agent=is_agent) for case in cases.values())
    return {name: cases for name, cases in found.items() if cases}


def _chosen(cases: dict[str, Case], plan: Plan) -> dict[str, Case]:
    patterns = plan.only or ["*"]
    return {name: c for name, c in cases.items() if any(matches(one, name) for one in patterns)}


def _can_run(case: Case, *, is_agent: bool) -> bool:
    return bool(case.checks) and (case.input is not None or bool(case.turns) or not is_agent)


def _judge(target: str, *sides: Version) -> str | None:
    models = (side.program.agents[target].model for side in sides if target in side.program.agents)
    return next((model for model in models if model not in (SCRIPTED, HARNESS)), None)


def _judged_by(case: Case, model: str | None) -> Case:
    """A rubric's judge is the agent's own model by default, and a draft may change that."""
    checks = [
        check.model_copy(update={"model": check.model or model})
        if isinstance(check, Rubric)
        else check
        for check in case.checks
    ]
    return case.model_copy(update={"checks": checks})


def _differences(before: dict[str, Case], after: dict[str, Case], plan: Plan) -> Iterator[str]:
    whose = "the draft's" if plan.drafts_cases else "the baseline's"
    edited = [c for c in before if c in after and case_digest(before[c]) != case_digest(after[c])]
    kinds = (
        ("edits", edited, f"Both sides are judged by {whose} version"),
        (
            "deletes",
            [case for case in before if case not in after],
            "Neither side runs them" if plan.drafts_cases else "Both sides still run them",
        ),
        ("adds", [case for case in after if case not in before], "Both sides run them"),
    )
    for verb, cases, then in kinds:
        if cases:
            then = then if len(cases) > 1 else then.replace("them", "it")
            yield f"The draft {verb} {count(len(cases), 'case')} ({names(cases)}). {then}."
