"""The coverage report as text."""

from collections.abc import Iterator, Sequence

from greenroom.app.commands import Commands
from greenroom.cli import output
from greenroom.cli.output import Line, Piece
from greenroom.core.figures import amount, count, moment, percent, points
from greenroom.core.phrasing import shortened
from greenroom.coverage.report import Example, FailureMode, Priority, Report, Snapshot, UntestedPath
from greenroom.reports.coverage import wording

_BAR_WIDTH = 20
_STATUS_STYLES = {"covered": "green", "no_checks": "yellow", "untested": "red"}


def print_report(
    report: Report, commands: Commands | None, top: int | None, *, has_tools: bool = True
) -> None:
    """Each list shows its `top` rows, or all. Without `commands`, no next step is offered."""
    if not report.jobs:
        _print_empty(report)
        return
    print_headline(report)
    _print_paths(report, top)
    _print_modes(report, top)
    _print_capabilities(report, top)
    _print_priorities(report, top)
    _print_cases(report, top)
    _print_guesses(report, None if has_tools else commands, top)
    if commands and report.untested_paths:
        output.heading("Next", "the fewest good jobs to keep that raise the score most")
        output.say(output.command(commands.on_selection("coverage", "suggest"), indent=2))


def _print_empty(report: Report) -> None:
    output.say([("Quality coverage ", "bold"), percent(None)])
    if report.agent or report.since:
        output.say("No job matches those filters.")
    else:
        output.say("There are no jobs. Run `greenroom coverage FILE` or `greenroom import FILE`.")


def print_headline(report: Report) -> None:
    output.say([("Quality coverage ", "bold"), (wording.formula(report), "bold")])
    notes = [wording.basis(report), wording.rescaling(report)]
    if report.since and report.untimed:
        notes.append(f"{report.untimed:,} with no time are in every window.")
    output.say((" ".join(filter(None, notes)), "dim"), "")
    parts = report.parts
    details = (
        "weighted by risk, and by money where a field is confirmed",
        f"{parts.traffic.covered:,.0f} of {count(report.jobs, report.unit)} on a tested path",
        f"{parts.failure.covered:,.0f} of {count(len(report.failure_modes), 'failure mode')}",
        f"{parts.behavioral.covered:,.0f} of "
        f"{count(len(report.capabilities), 'capability', 'capabilities')} with a tested path",
    )
    rows: list[list[Line]] = [
        [name, percent(part.value), _bar(part.value), (detail, "dim")]
        for (name, part), detail in zip(wording.named_parts(report), details, strict=True)
    ]
    output.table((), rows, right=[1])
    if report.verified is not None:
        cases = f"{report.verified_cases:,} of {count(report.cases, 'case')}"
        basis = f"  the score over {cases}: passed, with no edit since"
        output.say("", [(f"Verified {percent(report.verified)}", "bold"), (basis, "dim")])


def _bar(share: float | None) -> list[Piece]:
    if share is None:
        return [""]
    filled = min(max(round(share * _BAR_WIDTH), int(share > 0)), _BAR_WIDTH - (share < 1))
    return [("█" * filled, "green"), ("░" * (_BAR_WIDTH - filled), "dim")]


def _shown(rows: Sequence[object], top: int | None) -> str:
    return f"{top} of {len(rows):,}; --top 0 lists all" if top and len(rows) > top else ""


def _chain(report: Report, tools: list[str], sample: Example | None) -> list[Piece]:
    """Each function once, in the order that the example first called it."""
    changing = {row.name for row in report.functions if row.changes}
    order = dict.fromkeys(sample.path if sample else tools)
    return output.chain([(name, 1) for name in order], changing.__contains__, most=len(order))


def _closing(gap: UntestedPath | FailureMode | Priority) -> Line:
    asks = "" if gap.example_is_good else "  # asks what should have happened"
    return [*output.command(gap.command), (asks, "dim")]


def _print_paths(report: Report, top: int | None) -> None:
    if not report.untested_paths:
        return
    output.heading("Busiest untested paths", _shown(report.untested_paths, top))
    lines: list[Line] = []
    for path in report.untested_paths[:top]:
        stake = f", {amount(path.money)} in money" if path.money else ""
        about = f"  {path.capability}{stake}, {points(path.gain)} points"
        chain = _chain(report, path.tools, path.sample)
        lines.append([f"  {count(path.jobs, 'job')}  ", *chain, (about, "dim")])
        if path.sample and path.sample.request:
            lines.append(f"    “{shortened(path.sample.request, 110)}”")
        lines.append(_closing(path))
    output.say(*lines)


def _print_modes(report: Report, top: int | None) -> None:
    if not report.failure_modes:
        return
    # A test that only lacks its checks is the cheapest gap to close, so it is never cut off.
    modes = sorted(report.failure_modes, key=lambda mode: mode.status != "no_checks")
    output.heading("Failure modes", _shown(modes, top))
    output.say(*(line for mode in modes[:top] for line in _mode(mode)))


def _mode(mode: FailureMode) -> Iterator[Line]:
    yield [
        f"  {count(mode.jobs, 'job')}  {mode.capability}: ",
        (wording.failure_label(mode.type), "bold"),
        (" (heuristic)" * mode.heuristic, "dim"),
        (f"  {wording.status_label(mode.status)}", _STATUS_STYLES[mode.status]),
        (f" ({', '.join(mode.cases[:3])})" if mode.cases else "", "dim"),
    ]
    if mode.status == "covered":
        return
    if mode.evidence:
        yield f"    {shortened(mode.evidence, 110)}"
    yield _closing(mode)


def _print_capabilities(report: Report, top: int | None) -> None:
    most = top and 2 * top
    output.heading("Untested risk", _shown(report.capabilities, most))
    rows: list[list[Line]] = [
        [
            [one.name, (" (inferred)" * one.inferred, "dim")],
            f"{one.jobs:,}",
            one.risk,
            f"{percent(one.coverage)} of {one.basis}",
            f"{one.untested_risk:,.1f}",
            "" if one.untested_money is None else amount(one.untested_money),
        ]
        for one in report.capabilities[:most]
    ]
    header = ("Capability", "Jobs", "Risk", "Covered", "Untested risk", "Untested money")
    output.table(header, rows, right=[1, 3, 4, 5])
    if bare := [one.name for one in report.capabilities if not one.tested_paths]:
        output.heading("Capabilities with no tested path", _shown(bare, most))
        output.say(f"  {', '.join(bare[:most])}")


def _print_priorities(report: Report, top: int | None) -> None:
    capabilities = [one for one in report.capabilities if one.priorities]
    if not capabilities:
        return
    output.heading("Top priorities", _shown(capabilities, top))
    lines: list[Line] = []
    for capability in capabilities[:top]:
        for gap in capability.priorities[: 1 if top else None]:
            what: list[Piece] = [wording.failure_label(gap.type or "")]
            if gap.kind == "path":
                sample = next(p.sample for p in report.untested_paths if p.tools == gap.tools)
                what = _chain(report, gap.tools, sample)
            about = f"  {count(gap.jobs, 'job')}, {points(gap.gain)} points"
            lines += [
                [f"  {capability.name}: ", *what, (about, "dim")],
                _closing(gap),
            ]
    output.say(*lines)


def _print_cases(report: Report, top: int | None) -> None:
    if report.weak_cases:
        output.heading("Weak cases", _shown(report.weak_cases, top))
        for case in report.weak_cases[:top]:
            place = f"  {case.place}" if case.place else ""
            output.say([f"  {case.id}", (place, "dim")], f"    {case.reason}; {case.fix}")
    if bare := report.cases_without_checks:
        output.heading("Cases with no checks, which cover nothing", _shown(bare, top))
        output.say(f"  {', '.join(bare[:top])}")


def _print_guesses(report: Report, commands: Commands | None, top: int | None) -> None:
    by_class: dict[str, list[str]] = {}
    for row in report.functions:
        if row.guessed:
            by_class.setdefault(row.function_class, []).append(row.name)
    if by_class:
        output.heading("Classes guessed from names", "a wrong one moves the score")
        rows = [[kind, shortened(", ".join(names), 300)] for kind, names in by_class.items()]
        output.table((), sorted(rows))
        output.say("  Confirm or correct them in the catalog.")
        if commands:
            output.say(output.command(commands.here("catalog", "--guessed", on_jobs=True)))
    if report.money_suggestions:
        output.heading("Fields that look like money", "they count only once confirmed")
        for money in report.money_suggestions[:top]:
            output.say(f"  {money.capability}: {money.field} of {money.tool}")
            output.say(output.command(money.command))


def print_history(history: Sequence[Snapshot]) -> None:
    if not history:
        output.say("No history yet. Each `greenroom coverage` of the store adds to it.")
        return
    rows: list[list[Line]] = [
        [
            moment(one.at),
            (percent(one.score), "bold"),
            _bar(one.score),
            *(percent(part) for part in (one.risk, one.traffic, one.failure, one.behavioral)),
            f"{one.jobs:,}",
            f"{one.cases:,}",
        ]
        for one in history
    ]
    header = ("Measured", "Score", "", "Risk", "Traffic", "Failure", "Behavioral", "Jobs", "Cases")
    output.table(header, rows, right=[1, *range(3, 9)])
