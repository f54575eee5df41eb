"""A test run on a terminal."""

from collections.abc import Iterable

from greenroom.cli import output
from greenroom.cli.output import Line
from greenroom.core.figures import count, percent
from greenroom.evals.branches.report import FILE, PathCoverage
from greenroom.evals.results import CaseResult, Outcome, SuiteResult
from greenroom.reports.testing import wording

_STYLES = {
    Outcome.PASSED: "green",
    Outcome.FAILED: "bold red",
    Outcome.ERRORED: "bold red",
    Outcome.STALE: "bold yellow",
    Outcome.NOT_MEASURED: "yellow",
}
_SIGNS = {"-": "red", "+": "green"}
_MOST_MISSED = 30


def no_progress(_result: CaseResult) -> None:
    pass


def print_progress(result: CaseResult) -> None:
    output.say([_word(result), f" {result.id}"], stderr=True)


def _word(result: CaseResult) -> tuple[str, str]:
    return wording.WORDS[result.outcome], _STYLES[result.outcome]


def print_result(result: SuiteResult) -> None:
    lines = [line for cases in wording.worth_telling(result) for line in (*_lines(cases), "")]
    if lines:
        output.say(*lines)
    if result.repeat > 1:
        rows: list[list[Line]] = [
            [case.id, f"{case.passes} of {case.runs}", percent(case.pass_rate), _word(case)]
            for case in result.cases
        ]
        output.table(("Case", "Runs passed", "Rate", ""), rows, right=[1, 2])
        output.say(*filter(None, [wording.pass_k(result)]), "")
    output.say([(wording.counts(result), "bold"), (f"  {wording.manner(result)}", "dim")])
    if written := sum(case.recording is not None for case in result.cases):
        output.say(
            f"Wrote {count(written, 'recording')} under evals/. Read them before you commit."
        )
    if result.notes:
        output.say(*result.notes)


def _lines(cases: list[CaseResult]) -> Iterable[Line]:
    first = cases[0]
    place = f"  {wording.place(first)}" if len(cases) == 1 and first.file else ""
    yield [_word(first), (f" {wording.names(cases)}", "bold"), (place, "dim")]
    for detail in wording.details(cases):
        if detail.outcome:
            yield [(detail.check, _STYLES[detail.outcome]), detail.text]
        else:
            yield detail.text, "" if detail.kind == "message" else _SIGNS.get(detail.sign, "dim")
    if first.fix:
        yield output.command(first.fix)


def print_coverage(coverage: PathCoverage) -> None:
    output.heading(f"Policy-path coverage {percent(coverage.share)}", wording.paths_basis(coverage))
    if rows := [[f"  {kind}", counts] for kind, counts in wording.kinds(coverage)]:
        output.table((), rows, right=[1])
    if missed := coverage.missed[:_MOST_MISSED]:
        shown = f"{len(missed)} of {len(coverage.missed):,}; --json lists all"
        output.heading("Not reached", shown if len(missed) < len(coverage.missed) else "")
        output.table((), [[(f"  {wording.place(one)}", "dim"), one.words] for one in missed])
    if not coverage.is_kept:
        output.say("", f"{FILE} was left as it is.")
