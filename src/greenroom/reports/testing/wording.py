"""A test run in words, the same on a terminal and in a report."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from greenroom.core.figures import count, percent
from greenroom.core.phrasing import few
from greenroom.evals.branches.report import Branch, PathCoverage
from greenroom.evals.results import CaseResult, Outcome, SuiteResult
from greenroom.reports.run_wording import dollars
from greenroom.reports.thresholds import shortfall

WORDS = {outcome: outcome.replace("_", " ").upper() for outcome in Outcome}
_MOST_NAMED = 5
# What XML cannot hold, and the marks that reorder what a reader sees.
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


class Detail(NamedTuple):
    """One line about a case."""

    kind: Literal["message", "diff", "check", "note"]
    text: str
    check: str = ""  # which starts the line
    outcome: Outcome | None = None  # of that check
    sign: str = ""  # of a line of a diff


def counts(result: SuiteResult) -> str:
    figures = ((getattr(result, outcome), outcome.replace("_", " ")) for outcome in Outcome)
    return ", ".join(f"{n:,} {word}" for n, word in figures if n or word == Outcome.PASSED)


def manner(result: SuiteResult) -> str:
    how = {"replay": "replayed", "record": "recorded live", "live": "live"}[result.mode]
    cost = "price unknown" if result.cost is None else dollars(result.cost)
    return f"{how} in {result.seconds:.1f} s" + ("" if result.mode == "replay" else f", {cost}")


def why(case: CaseResult) -> str:
    said = case.message or ""
    return f"Since it was recorded: {said}" if case.outcome is Outcome.STALE else said


def pass_k(result: SuiteResult) -> str:
    figures = enumerate(result.pass_k or (), 1)
    return "  ".join(
        f"pass^{k} {percent(share)}" for k, share in figures if k <= 8 or k == result.repeat
    )


def visible(text: str) -> str:
    return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def worth_telling(result: SuiteResult) -> list[list[CaseResult]]:
    """One edit makes many cases stale, and one missing key errors them all: that is said once."""
    alike: dict[object, list[CaseResult]] = defaultdict(list)
    for case in result.cases:
        is_shared = case.message and case.outcome is not Outcome.FAILED
        if case.outcome is not Outcome.PASSED or case.notes:
            alike[(case.outcome, case.message, case.diff) if is_shared else case.id].append(case)
    return list(alike.values())


def names(cases: Sequence[CaseResult]) -> str:
    return few([case.id for case in cases], _MOST_NAMED)


def place(of: CaseResult | Branch) -> str:
    return f"{of.file}:{of.line}" if of.line else of.file or ""


def details(cases: Sequence[CaseResult]) -> Iterator[Detail]:
    """Of one case, or of several that went alike."""
    first = cases[0]
    if first.message:
        yield from (Detail("message", f"  {line}") for line in why(first).split("\n"))
    yield from _diff(first.diff, 4)
    for check in first.checks if first.outcome is not Outcome.STALE else ():
        if check.outcome is not Outcome.PASSED:
            yield Detail("check", check.message or "", f"  {check.check}: ", check.outcome)
            yield from _diff(check.diff, 6)
    yield from (Detail("note", f"  {note}") for note in first.notes if len(cases) == 1)


def _diff(lines: Iterable[str], indent: int) -> Iterator[Detail]:
    return (Detail("diff", " " * indent + line, sign=line[:1]) for line in lines)


def as_text(cases: Sequence[CaseResult]) -> str:
    """As on a terminal, without the colours."""
    first = cases[0]
    at = f"  {place(first)}" if len(cases) == 1 and first.file else ""
    lines = [f"{WORDS[first.outcome]} {names(cases)}{at}"]
    lines += [detail.check + detail.text for detail in details(cases)]
    return visible("\n".join([*lines, f"    $ {first.fix}"] if first.fix else lines))


def in_a_line(case: CaseResult) -> str:
    said = (one.check + one.text for one in details([case]) if one.kind in ("message", "check"))
    return visible(next(said, WORDS[case.outcome]).strip().partition("\n")[0])


def paths_basis(coverage: PathCoverage) -> str:
    if not coverage.total:
        return "the plugin has no condition, approval, loop rule, hook, error handler or test rule"
    branches = f"{coverage.reached:,} of {count(coverage.total, 'branch', 'branches')}"
    left_out = f"; {coverage.left_out:,} more left out, as stale, errored or not measured"
    basis = f"{branches}, by {count(coverage.cases, 'case')}{left_out * bool(coverage.left_out)}"
    return f"partial, as only some cases ran: {basis}" if coverage.partial else basis


def kinds(coverage: PathCoverage) -> list[tuple[str, str]]:
    return [
        (kind.replace("_", " ").capitalize(), f"{counts.reached:,} of {counts.total:,}")
        for kind, counts in coverage.kinds.items()
        if counts.total
    ]


def paths_shortfall(coverage: PathCoverage | None) -> str | None:
    if coverage is None:
        return None
    return shortfall("policy-path coverage", coverage.share, coverage.threshold)
