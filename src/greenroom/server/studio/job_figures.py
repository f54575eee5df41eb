"""How the list of jobs and the debugger write a job's path, time and cost."""

from collections.abc import Iterable

from greenroom.coverage.report import FunctionRow
from greenroom.reports.chips import Chains


def chains_of(paths: Iterable[Iterable[str]], changing: Iterable[str]) -> Chains:
    changes = set(changing)
    return Chains(
        FunctionRow(
            name=name,
            function_class="changes something" if name in changes else "reads",
            changes=name in changes,
            guessed=False,
            jobs=0,
        )
        for name in set().union(*paths)
    )


def duration(seconds: float) -> str:
    if 0 < seconds < 0.001:
        return "<1 ms"
    if seconds < 0.9995:
        return f"{seconds * 1000:,.0f} ms"
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60:,} h {minutes % 60} min"


def cost(amount: float) -> str:
    """In the trace's own unit, and never a false zero."""
    if 0 < amount < 0.0001:
        return "<0.0001"
    return f"{amount:,.4f}" if amount < 1 else f"{amount:,.2f}"
