"""A test run as Markdown. Users' text stands only in code blocks, where nothing is markup, a link
or a mention."""

import re
from collections.abc import Iterable, Iterator

from greenroom.core.figures import count, percent
from greenroom.evals.branches.report import PathCoverage
from greenroom.evals.results import Outcome
from greenroom.evals.suite_report import SuiteReport
from greenroom.reports.testing import wording

_FIRST_LINE = "<!-- greenroom test -->"
MARKS = ("".join(_FIRST_LINE.split()),)
# In characters. Together they fit a pull request's comment, which holds 65,536.
_ROOM_FOR_CASES, _ROOM_FOR_A_BLOCK = 36_000, 6_000
_WORST_FIRST = (Outcome.FAILED, Outcome.ERRORED, Outcome.STALE, Outcome.NOT_MEASURED)


def render(result: SuiteReport) -> str:
    manner = wording.manner(result)
    parts = [_FIRST_LINE, f"## Greenroom: {wording.counts(result)}"]
    parts += [f"{manner[0].upper()}{manner[1:]}.", *_cases(result)]
    if result.repeat > 1:
        lowest_first = sorted(result.cases, key=lambda case: case.pass_rate or 0)
        rates = (f"{case.passes} of {case.runs}  {case.id}" for case in lowest_first)
        parts += ["### Runs passed", wording.pass_k(result), code_block(rates)]
    if result.coverage:
        parts += _coverage(result.coverage)
    if result.notes:
        parts.append(code_block(result.notes))
    return "\n\n".join(filter(None, parts)) + "\n"


def _cases(result: SuiteReport) -> Iterator[str]:
    told = wording.worth_telling(result)
    groups = [cases for outcome in _WORST_FIRST for cases in told if cases[0].outcome is outcome]
    room = _ROOM_FOR_CASES
    for number, cases in enumerate(groups):
        block = code_block([wording.as_text(cases)])
        room -= len(block) + 2
        if room < 0:
            yield f"There is no room here for {count(sum(map(len, groups[number:])), 'more case')}."
            return
        yield block


def _coverage(coverage: PathCoverage) -> Iterator[str]:
    yield f"### Policy-path coverage: {percent(coverage.share)}"
    basis = wording.paths_basis(coverage)
    yield f"{basis[0].upper()}{basis[1:]}."
    if failure := wording.paths_shortfall(coverage):
        yield f"**Failed:** {failure}."
    if rows := [f"| {kind} | {counts} |" for kind, counts in wording.kinds(coverage)]:
        yield "\n".join(["| Kind | Reached |", "|---|--:|", *rows])
    if coverage.missed:
        yield "Not reached:"
        yield code_block(f"{wording.place(branch)}  {branch.words}" for branch in coverage.missed)


def code_block(lines: Iterable[str]) -> str:
    """Its fence is longer than any run of backticks in it, so that nothing in it can end it."""
    text = wording.visible("\n".join(lines))
    if (more := len(text) - _ROOM_FOR_A_BLOCK) > 0:
        text = f"{text[:_ROOM_FOR_A_BLOCK]}\n… {count(more, 'more character')}"
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}"
