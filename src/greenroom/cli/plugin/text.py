"""Revisions, their differences and their gate, on a terminal."""

from greenroom.app.commands import Commands
from greenroom.app.plugins.diffing import FileDiff, PluginDiff
from greenroom.app.plugins.history import PluginLog
from greenroom.app.plugins.installing import Installed
from greenroom.app.plugins.report import CheckOutcome, GateReport, Install
from greenroom.cli import output
from greenroom.cli.output import Line
from greenroom.core.figures import count, moment
from greenroom.core.phrasing import shortened

_STYLES: dict[CheckOutcome, str] = {
    "passed": "green",
    "failed": "red",
    "errored": "red",
    "not_measured": "yellow",
}
_LINE_STYLES = {"+": "green", "-": "red", "@": "cyan"}
_MOST_FINDINGS = 10


def print_log(log: PluginLog) -> None:
    if not log.revisions:
        output.say("No revision is saved yet.", output.command("greenroom plugin save"))
        return
    rows: list[list[Line]] = []
    for one in log.revisions:
        marks = ["head"] * one.is_head + ["installed"] * one.is_installed
        commit = f"(commit {one.git.commit[:12]})" if one.git else ""
        said = shortened(" ".join(f"{one.message or ''} {commit}".split()), 70)
        standing = (", ".join(marks), "green")
        rows.append([one.revision[:12], standing, moment(one.saved_at), one.saved_by, said])
    output.table(("Revision", "", "Saved", "By", ""), rows)
    if log.total > len(rows):
        output.say((f"  and {log.total - len(rows):,} earlier; --limit 0 shows all", "dim"))
    if log.draft != log.head:
        output.say("", "The draft differs from the head: `greenroom plugin diff head`.")
    if log.installs:
        output.heading("Installs")
        installs = [
            [one.revision[:12], one.kind, moment(one.at), one.by, _gate_words(one)]
            for one in log.installs
        ]
        output.table((), installs)


def _gate_words(install: Install) -> str:
    reason = shortened(" ".join((install.reason or "").split()), 70)
    if install.gate is None:
        return reason
    if install.overridden:
        return f"gate overridden ({', '.join(install.overridden)}): {reason}"
    unmeasured = [one.title.lower() for one in install.gate.checks if one.outcome == "not_measured"]
    return "gate passed" + (f"; not measured: {', '.join(unmeasured)}" if unmeasured else "")


def print_diff(diff: PluginDiff, *, names_only: bool) -> None:
    sides = f"{diff.old_label} to {diff.new_label}"
    if not diff.files:
        output.say(f"Nothing changed from {sides}.")
        return
    output.say(f"From {sides}: {count(len(diff.files), 'file')}.")
    if names_only:
        output.table((), ([one.status, one.path] for one in diff.files))
    else:
        output.say(*(line for one in diff.files for line in _file_lines(one)))


def _file_lines(diff: FileDiff) -> list[Line]:
    if diff.withheld:
        return ["", f"{diff.path} is {diff.status}; its text needs the `content` permission."]
    old = "/dev/null" if diff.status == "added" else f"a/{diff.path}"
    new = "/dev/null" if diff.status == "removed" else f"b/{diff.path}"
    lines = ((line.removesuffix("\r"), _LINE_STYLES.get(line[:1], "")) for line in diff.lines)
    return ["", (f"--- {old}", "bold"), (f"+++ {new}", "bold"), *lines]


def print_gate(gate: GateReport) -> None:
    width = max(len(check.title) for check in gate.checks)
    lines: list[Line] = []
    for check in gate.checks:
        word = (f"  {check.outcome.replace('_', ' '):12}  ", _STYLES[check.outcome])
        lines.append([word, (f"{check.title:{width}}  ", "bold"), check.summary])
        for one in check.findings[:_MOST_FINDINGS]:
            parts = filter(None, (str(one.place or ""), one.message, one.detail))
            lines.append(
                (f"{'':18}{shortened(': '.join(parts), 400)}", "" if check.stops else "dim")
            )
        if (more := len(check.findings) - _MOST_FINDINGS) > 0:
            lines.append((f"{'':18}and {more:,} more, in --json", "dim"))
        lines += [(f"{'':18}{check.fix}", "cyan")] if check.fix else []
    output.say(*lines, *((note, "yellow") for note in gate.notes), "")


def print_installed(result: Installed, commands: Commands) -> None:
    if result.gate:
        print_gate(result.gate)
    output.say((_standing(result), "bold"))
    if result.change:
        output.say(output.command(commands.here("change", "approve", result.change)))
    if result.suggested_rules:
        output.heading("The plugin suggests these rules", "none was added")
    for offer in result.suggested_rules:
        output.say(
            output.command(offer.command, 2), *((f"    {w}", "yellow") for w in offer.warnings)
        )


def _standing(result: Installed) -> str:
    named = f"Revision {result.revision[:12]}"
    runs = f"revision {result.previous[:12]}" if result.previous else "the draft"
    despite = " with the gate overridden" if result.overridden else ""
    stopping = [
        one.title.lower() for one in (result.gate.checks if result.gate else ()) if one.stops
    ]
    stopped_by = ", ".join(dict.fromkeys(stopping))
    return {
        "installed": f"{named} is installed{despite}, in place of {runs}.",
        "unchanged": f"{named} is installed already.",
        "dry_run": f"{named} would be installed{despite}. Nothing was changed.",
        "pending": f"{named} waits for another admin. Until then, jobs run {runs}.",
        "stopped": f"The gate stops it: {stopped_by}. Jobs still run {runs}.",
    }[result.status]
