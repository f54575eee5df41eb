"""The operations that read cases."""

from collections.abc import Iterable
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

from greenroom.app.cases.check_kinds import CheckData, kind_of, quoting_keys
from greenroom.app.cases.finding import CaseId, case_named, file_of, measured_now
from greenroom.app.cases.versions import serve
from greenroom.app.cases.withholding import (
    is_withheld,
    kept_job,
    look_at,
)
from greenroom.app.context import Context
from greenroom.app.coverage.measuring import Measured
from greenroom.app.operation import Count, Nothing, Request, operation
from greenroom.core.access import VIEW
from greenroom.core.errors import ConflictError
from greenroom.core.message import Json
from greenroom.coverage.report import FunctionRow, WeakCase
from greenroom.spec.case import Case
from greenroom.spec.checks import NeverCalls
from greenroom.spec.edits.case_edit import as_written
from greenroom.spec.write import staged_in

Standing: TypeAlias = Literal["ok", "weak", "no_checks"]

_MOST_PATHS = 8
_MOST_SUGGESTED = 12


class CaseQuery(Request):
    search: Annotated[str, Meta(max_length=1000)] | None = None  # never in a kept case's content
    agent: str | None = None  # the cases that count for it
    standing: Standing | None = None
    limit: Count = 50  # 0: all
    offset: Count = 0


class CaseLine(Struct):
    id: str
    agent: str | None
    flow: str | None
    file: str
    line: int | None
    description: str | None
    checks: int
    expects: list[str]
    kept_from: str | None  # a job's id
    standing: Standing
    paths: int  # that it covers
    jobs: int  # on those paths
    failure_modes: int


class CaseList(Struct):
    total: int  # that match
    cases: list[CaseLine]
    standings: dict[Standing, int]  # of those that match the other filters
    jobs: int  # all that there are
    functions: list[FunctionRow]  # that the listed cases expect


class CheckView(Struct):
    kind: str
    check: CheckData
    withheld: list[str] = []  # keys that it has, and that are left out


class Origin(Struct):
    job: str | None
    is_stored: bool
    path: list[str] | None
    turn: int | None
    flags: list[str]


class CoveredPath(Struct):
    tools: list[str]
    jobs: int
    capability: str


class CaseView(Struct):
    case: CaseLine
    version: str  # of its file; an edit carries it
    withheld: bool  # then `history`, `input`, `turns` and `scripted` are empty
    history: list[dict[str, Json]]
    input: Json
    turns: list[Json]
    scripted: dict[str, Json]  # its `tools`, `approvals` and `answers`, where it has them
    checks: list[CheckView]
    origin: Origin | None
    weakness: WeakCase | None
    covers: list[CoveredPath]  # the busiest
    suggested: list[CheckData]  # from the path that it was kept from


class Choices(Struct):
    functions: list[FunctionRow]
    agents: list[str]
    score: float | None


@operation("case.list", VIEW)
def list_cases(context: Context, query: CaseQuery) -> CaseList:
    """The plugin's cases, with what each covers, and whether it is weak or has no checks."""
    measured = measured_now(context)
    survey = _Survey(measured)
    words = (query.search or "").casefold().split()
    found = [
        case
        for case in measured.plugin.cases
        if (query.agent is None or case.target in (None, query.agent))
        and (not words or survey.mentions(case, words))
    ]
    standings: dict[Standing, int] = {"ok": 0, "weak": 0, "no_checks": 0}
    for case in found:
        standings[survey.standing(case)] += 1
    found = [case for case in found if query.standing in (None, survey.standing(case))]
    lines = [survey.line(case) for case in found[query.offset :][: query.limit or None]]
    functions = _functions(measured, {name for line in lines for name in line.expects})
    return CaseList(len(found), lines, standings, measured.tally.jobs, functions)


@operation("case.show", VIEW)
def show_case(context: Context, request: CaseId) -> CaseView:
    """One case. A kept case's conversation, arguments and texts need `content`."""
    file = file_of(context.folder.load(), request.id)
    # Read on both sides of loading, so that the version is that of the very text that is shown.
    text = context.folder.read_text(file) or ""
    measured = measured_now(context)
    case = case_named(measured.plugin.cases, request.id)
    if case is None or context.folder.read_text(file) != text:
        raise ConflictError.of("changed", "the case's file is being changed", "try again")
    withheld = is_withheld(context, case)
    look_at(context, "case.show", [case])
    survey = _Survey(measured)
    paths = sorted(measured.board.paths_of([case]), key=lambda p: (-p.jobs, sorted(p.path)))
    return CaseView(
        case=survey.line(case),
        version=serve(context.tenant, file, text),
        withheld=withheld,
        history=[] if withheld else case.history,
        input=None if withheld else case.input,
        turns=[] if withheld else case.turns,
        scripted={} if withheld else staged_in(case),
        checks=[_check_view(as_written(check), withheld=withheld) for check in case.checks],
        origin=_origin(case, measured),
        weakness=survey.weak.get(case.id),
        covers=[
            CoveredPath(sorted(path.path), path.jobs, path.capability.spec.name)
            for path in paths[:_MOST_PATHS]
        ],
        suggested=_suggested(case, measured),
    )


@operation("case.choices", VIEW)
def case_choices(context: Context, _request: Nothing) -> Choices:
    """The functions and agents that a case may name, and the score as it stands."""
    measured = measured_now(context)
    agent_map, cases = measured.tally.map, measured.plugin.cases
    names = {row.name for row in measured.report.functions} | agent_map.catalog.declared
    names |= agent_map.path(measured.traffic.offered)
    agents = {path.agent for path in measured.tally.paths.values()} | {c.agent for c in cases}
    return Choices(_functions(measured, names), sorted(filter(None, agents)), measured.report.score)


class _Survey:
    def __init__(self, measured: Measured) -> None:
        self._measured = measured
        self.weak = {weak.id: weak for weak in measured.report.weak_cases}

    def standing(self, case: Case) -> Standing:
        return "no_checks" if not case.checks else "weak" if case.id in self.weak else "ok"

    def mentions(self, case: Case, words: list[str]) -> bool:
        file = self._measured.plugin.case_places[case.id].file
        texts = [case.id, file, case.description, case.target, *_named(case), kept_job(case)]
        if not kept_job(case) and isinstance(case.input, str):
            texts.append(case.input)
        whole = "\n".join(filter(None, texts)).casefold()
        return all(word in whole for word in words)

    def line(self, case: Case) -> CaseLine:
        board, place = self._measured.board, self._measured.plugin.case_places[case.id]
        paths = board.paths_of([case])
        return CaseLine(
            id=case.id,
            agent=case.agent,
            flow=case.flow,
            file=place.file,
            line=place.line,
            description=case.description,
            checks=len(case.checks),
            expects=sorted(case.expected_functions),
            kept_from=kept_job(case),
            standing=self.standing(case),
            paths=len(paths),
            jobs=sum(path.jobs for path in paths),
            failure_modes=sum(case.id in ids for ids in board.mode_cases.values()),
        )


def _origin(case: Case, measured: Measured) -> Origin | None:
    kept = case.kept_from
    if kept is None:
        return None
    return Origin(kept.job, kept.job in measured.traffic.kept, kept.path, kept.turn, kept.flags)


def _named(case: Case) -> set[str]:
    forbidden = {check.never_calls for check in case.checks if isinstance(check, NeverCalls)}
    return forbidden | case.expected_functions


def _functions(measured: Measured, names: Iterable[str]) -> list[FunctionRow]:
    jobs = {row.name: row.jobs for row in measured.report.functions}
    functions = {name: measured.tally.map.catalog.function(name) for name in sorted(names)}
    return [
        FunctionRow(name, one.function_class, one.changes, one.guessed, jobs.get(one.name, 0))
        for name, one in functions.items()
    ]


def _check_view(check: CheckData, *, withheld: bool) -> CheckView:
    hidden = quoting_keys(check) if withheld else []
    shown = {key: value for key, value in check.items() if key not in hidden}
    return CheckView(kind_of(check) or "", shown, hidden)


def _suggested(case: Case, measured: Measured) -> list[CheckData]:
    """Of a changing call, either may be right: the job may have gone wrong by making it."""
    if case.kept_from is None or case.kept_from.path is None:
        return []
    catalog = measured.tally.map.catalog
    path = list(dict.fromkeys(map(catalog.name_of, case.kept_from.path)))
    named = catalog.names_of(_named(case))
    unnamed = [name for name in path if name not in named]
    kinds = {kind_of(as_written(check)) for check in case.checks}
    found: list[CheckData] = [
        {kind: name}
        for name in filter(catalog.changes, unnamed)
        for kind in ("calls", "never_calls")
    ]
    found += [{"calls": name} for name in unnamed if not catalog.changes(name)]
    del found[_MOST_SUGGESTED:]
    if 1 < len(path) <= _MOST_SUGGESTED and "calls_in_order" not in kinds:
        found.append({"calls_in_order": path})
    if "no_other_changes" not in kinds:
        found.append({"no_other_changes": True})
    return found
