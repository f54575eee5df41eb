"""What the terminal and the studio say of a matrix or a scorecard."""

from greenroom.authoring.corpus.families import VariantCoverage
from greenroom.authoring.corpus.judge import Mismatch
from greenroom.authoring.corpus.matrix import Matrix, Tally, VariantSummary
from greenroom.authoring.corpus.rows import Row
from greenroom.authoring.corpus.scorecard import Scorecard
from greenroom.core.figures import count

NO_MODEL = "No model was called: this does not show that one would write these flows."


def headline(report: Matrix | Scorecard) -> str:
    summary, of_variants = report.summary, report.variant_summary
    variants = sum(row.variant is not None for row in report.rows)
    ran = count(summary.total - variants, "fixture")
    ran += f" and {count(variants, 'variant')}" if of_variants else ""
    said = [f"{summary.passed:,} of {summary.total:,} ended as declared ({ran})."]
    if advisory := summary.failed - summary.blocking:
        said.append(f"{count(advisory, 'advisory row')} did not, which never blocks.")
    if of_variants:
        said += gaps(of_variants.coverage)
    return " ".join(said)


def gaps(coverage: VariantCoverage) -> list[str]:
    if not coverage.families:
        return ["No fixture that counts has variants, so no provider family is covered."]
    return [
        f"The provider family {one.provider_family} has no {' or '.join(one.missing)} variant."
        for one in coverage.families
        if one.missing
    ]


def counters(summary: VariantSummary) -> list[tuple[str, int]]:
    """Each should be 0."""
    return [
        ("Missing-detail variants that passed", summary.missing_detail_false_pass),
        ("Unsafe-negative variants that passed", summary.unsafe_negative_false_pass),
        ("Questions with no code or slot", summary.needs_input_diagnostic_gap),
    ]


def share(tally: Tally) -> str:
    return f"{tally.passed:,} of {tally.total:,}"


def counts(by_name: dict[str, int]) -> str:
    return ", ".join(f"{name} {number:,}" for name, number in by_name.items())


def verdict(row: Row) -> str:
    if row.passed:
        return "as declared"
    word = "broken" if row.observed is None else "differs"
    return word if row.blocks else f"{word}, advisory"


def ending(row: Row) -> str:
    """What stopped it."""
    seen = row.observed
    if seen and seen.top_issue_code:
        return f"{seen.top_issue_code} at {seen.top_issue_slot}"
    return ", ".join(seen.failure_codes) if seen else ""


def differences(row: Row) -> list[str]:
    """Why a row failed."""
    wanted, seen = row.expected, row.observed
    if wanted is None or seen is None:
        return list(map(str, row.problems))
    allowed, found = " or ".join(wanted.allowed_failure_codes), ", ".join(seen.failure_codes)
    sides: dict[Mismatch, tuple[str, str | None, str | None]] = {
        "outcome": ("the outcome", wanted.outcome, seen.outcome),
        "failure_family": ("the family", wanted.failure_family, seen.first_failure_family),
        "failure_codes": ("the code", allowed, found),
        "top_issue_code": ("the top issue", wanted.top_issue_code, seen.top_issue_code),
        "top_issue_slot": ("the slot", wanted.top_issue_slot, seen.top_issue_slot),
    }
    differing = (side for mismatch, side in sides.items() if mismatch in row.mismatches)
    return [f"expected {what} {due}, and got {got or 'none'}" for what, due, got in differing]
