"""What the terminal, the Markdown and the pages say of a release alike."""

from greenroom.reports.release.checks.base import Check, Line
from greenroom.reports.release.report import ReleaseReport

STATES = {
    "failed": "Failed",
    "errored": "Errored",
    "warning": "Warning",
    "not_measured": "Not measured",
    "listed": "",
    "passed": "Passed",
}
_JOBS = {"store": "The store", "files": "Trace files", "profile": "A profile", None: "None"}


def headline(report: ReleaseReport) -> str:
    return report.summary.partition(":")[0]


def detail(report: ReleaseReport) -> str:
    return capital(report.summary.partition(": ")[2])


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def outcome(check: Check) -> str:
    """One that was held to nothing cannot have failed, so it is not called passed."""
    return "Measured" if check.outcome == "passed" and not check.required else STATES[check.outcome]


def worst_first(check: Check) -> list[Line]:
    order = list(STATES)
    return sorted(check.lines(), key=lambda line: order.index(line.state))


def amiss(check: Check) -> list[Line]:
    """The rows that are worth a reader's time. What was not measured has a list of its own."""
    shown = {"failed", "errored", "warning", *(["listed"] if check.blocks else [])}
    return [line for line in worst_first(check) if line.state in shown]


def unmeasured(report: ReleaseReport) -> list[tuple[str, str, str]]:
    """Each thing's check, its own name if it is only a part of that, and why."""
    titles = {check.name: check.title for check in report.checks}
    return [(titles[one.check], one.what or "", one.why) for one in report.not_measured]


def ties(report: ReleaseReport) -> dict[str, str]:
    subject, made, policy = report.subject, report.provenance, report.subject.policy
    version = "Not from a store" if policy.version is None else f"Version {policy.version}"
    changes = ", with uncommitted changes" if made.uncommitted_changes else ""
    facts = {
        "Plugin": subject.plugin,
        "Revision": subject.revision,
        "Commit": made.commit + changes if made.commit else "None",
        "Policy": f"{version}, digest {policy.digest[:16]}",
        "Draft policy": policy.draft_digest
        and f"{policy.draft_file}, digest {policy.draft_digest[:16]}",
        "Audit head": subject.audit_head or "None: there was no store",
        "Jobs": _JOBS[subject.jobs_from],
        "Run": f"{made.run_id}, at {made.generated_at}",
        "Command": made.command,
    }
    return {name: value for name, value in facts.items() if value}
