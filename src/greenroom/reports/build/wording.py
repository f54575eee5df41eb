"""The words of a build, the same on the terminal, in its package and in the studio."""

from greenroom.authoring.build.report import CheckResult, Host, Operation, QualityReport
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.figures import count


def headline(report: QualityReport) -> str:
    """It follows the flow's name."""
    if report.errors:
        return "cannot be built, as the plugin's files do not load"
    if not report.passed:
        return f"does not build: {count(len(report.failures), 'mistake')}"
    left = len(report.not_measured)
    return f"builds, with {count(left, 'thing')} not measured" if left else "builds"


def made(report: QualityReport) -> list[CheckResult]:
    """Without the checks that had nothing to look at."""
    return [check for check in report.checks if check.checked or check.not_measured]


def outcome(check: CheckResult) -> str:
    return check.outcome.replace("_", " ")


def basis(check: CheckResult) -> str:
    left = f", {len(check.not_measured):,} not measured" if check.not_measured else ""
    return f"{check.checked:,} checked{left}"


def coded(found: Diagnostic) -> str:
    return f"{found} [{found.code}]"


def class_of(operation: Operation) -> str:
    return f"{operation.function_class}{' (guessed)' if operation.guessed else ''}"


def host(way: Host) -> str:
    return way.host or (f"the URL in {way.variable}" if way.variable else "not named")
