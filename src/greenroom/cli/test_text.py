"""A test run on a terminal."""

from collections import defaultdict
from collections.abc import Iterable

from greenroom.cli import output
from greenroom.cli.output import Line
from greenroom.core.figures import count, percent
from greenroom.evals.results import CaseResult, Outcome, SuiteResult
from greenroom.reports import test_wording as wording

_STYLES = {
    Outcome.PASSED: "green",
    Outcome.FAILED: "bold red",
    Outcome.ERRORED: "bold red",
    Outcome.STALE: "bold yellow",
    Outcome.NOT_MEASURED: "yellow",
}
_MOST_NAMED = 5


def no_progress(_result: CaseResult) -> None:
    pass


def print_progress(result: CaseResult) -> None:
    output.say([_word(result), f" {result.id}"], stderr=True)


def _word(result: CaseResult) -> tuple[str, str]:
    return wording.WORDS[result.outcome], _STYLES[result.outcome]


def print_result(result: SuiteResult) -> None:
    # One edit makes many cases stale, and one missing key errors them all: say that once.
    alike: dict[object, list[CaseResult]] = defaultdict(list)
    for case in result.cases:
        is_shared = case.message and case.outcome is not Outcome.FAILED
        if case.outcome is not Outcome.PASSED or case.notes:
            alike[(case.outcome, case.message, case.diff) if is_shared else case.id].append(case)
    lines = [line for cases in alike.values() for line in (*_lines(cases), "")]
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
    names = ", ".join(case.id for case in cases[:_MOST_NAMED])
    more = f" and {len(cases) - _MOST_NAMED:,} more" if len(cases) > _MOST_NAMED else ""
    place = f"  {first.file}:{first.line}" if len(cases) == 1 and first.file else ""
    yield [_word(first), (f" {names}{more}", "bold"), (place, "dim")]
    if first.message:
        yield from (f"  {line}" for line in wording.why(first).split("\n"))
    yield from _diff(first.diff, 4)
    for check in first.checks if first.outcome is not Outcome.STALE else ():
        if check.outcome is not Outcome.PASSED:
            yield [(f"  {check.check}: ", _STYLES[check.outcome]), check.message or ""]
            yield from _diff(check.diff, 6)
    yield from ((f"  {note}", "dim") for note in first.notes if len(cases) == 1)
    if first.fix:
        yield output.command(first.fix)


def _diff(lines: Iterable[str], indent: int) -> Iterable[Line]:
    return (
        (" " * indent + line, {"-": "red", "+": "green"}.get(line[:1], "dim")) for line in lines
    )
