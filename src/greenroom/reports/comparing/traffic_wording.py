"""A comparison on traffic in words, the same in the terminal and on the page."""

from greenroom.core.figures import amount, count
from greenroom.evals.traffic.report import JobFinding, TrafficComparison, Variant


def basis(report: TrafficComparison) -> str:
    whose = f" of {report.agent}" if report.agent else ""
    paths = count(len(report.paths), "path")
    return (
        f"Based on {report.jobs:,} of {count(report.traffic, 'job')}{whose}, on {paths}, taken by "
        "path and risk. No tool ran, and the words of answers are not compared."
    )


def noise(report: TrafficComparison) -> str | None:
    if report.baseline is None or not (report.baseline.differs or report.noise):
        return None
    is_unlike = report.baseline.differs > max(report.jobs / 2, 4)
    doubt = " Check that the baseline has the model, prompt and tools that made them."
    return (
        f"The baseline itself leaves the recording in {count(report.baseline.differs, 'job')}, "
        f"and the draft in {report.draft.differs:,} (p = {report.p_value or 0:.2g}). Noise "
        f"explains {report.noise:,} of the draft's: the baseline did so too, or a side wavered."
        f"{doubt * is_unlike}"
    )


def cost(variant: Variant) -> str:
    price = "of unknown cost" if variant.cost is None else f"${variant.cost:,.4f}"
    return f"{count(variant.model_calls, 'model call')}, {price}"


def details(finding: JobFinding) -> list[str]:
    was, now = finding.money_was, finding.money_now
    money = [f"money {amount(was or 0)} → {amount(now or 0)}"] if was or now else []
    return [*finding.arguments, *money]
