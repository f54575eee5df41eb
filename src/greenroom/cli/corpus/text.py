"""A corpus's results, for the terminal."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from greenroom.authoring.corpus.families import VARIANT_CLASSES, VariantCoverage
from greenroom.authoring.corpus.matrix import Matrix
from greenroom.authoring.corpus.rows import Row
from greenroom.authoring.corpus.validation import Validation
from greenroom.cli import output
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.figures import count
from greenroom.reports.corpus import wording

_MOST_MESSAGES = 5


def _style(row: Row) -> str:
    return "green" if row.passed else "red" if row.blocks else "yellow"


def _verdict(passed: bool, text: str) -> list[output.Piece]:
    return [("Passed. ", "bold green") if passed else ("Failed. ", "bold red"), text]


def print_rows(rows: Sequence[Row]) -> None:
    output.table(
        ("Fixture", "Class", "Verdict", "Outcome", "Stopped by"),
        [
            [
                row.fixture if row.variant is None else f"  {row.variant}",
                (row.fixture_class if row.variant is None else row.variant_class) or "-",
                (wording.verdict(row), _style(row)),
                row.observed.outcome if row.observed else "-",
                wording.ending(row),
            ]
            for row in rows
        ],
    )


def print_summaries(matrix: Matrix) -> None:
    summary, variants = matrix.summary, matrix.variant_summary
    classes = summary.by_class | (variants.by_variant_class if variants else {})
    output.table(("Class", "As declared"), [(k, wording.share(v)) for k, v in classes.items()], [1])
    if not (variants and variants.by_provider_family):
        return
    stopped = variants.by_provider_failure_family
    output.say("")
    output.table(
        ("Provider family", "As declared", "Stopped by"),
        [
            (name, wording.share(tally), wording.counts(stopped[name]))
            for name, tally in variants.by_provider_family.items()
        ],
        [1],
    )
    output.heading("Top issues")
    output.table((), [(code, f"{n:,}") for code, n in variants.by_top_issue.items()], [1])


def print_verdict(matrix: Matrix) -> None:
    for row in (row for row in matrix.rows if not row.passed):
        said = row.observed.messages if row.observed else ()
        more = [f"and {len(said) - _MOST_MESSAGES:,} more"] * (len(said) > _MOST_MESSAGES)
        output.say(
            "",
            [(row.name, "bold"), (f"  {wording.verdict(row)}", _style(row))],
            *(f"  {line}" for line in wording.differences(row)),
            *((f"    {line}", "dim") for line in (*said[:_MOST_MESSAGES], *more)),
        )
    if matrix.variant_summary:
        output.heading("Should be 0")
        counters = wording.counters(matrix.variant_summary)
        output.table((), [(what, (f"{n:,}", "red" if n else "")) for what, n in counters], [1])
    output.say("", _verdict(matrix.passed, wording.headline(matrix)), (wording.NO_MODEL, "dim"))


def print_written(files: Sequence[Path]) -> None:
    output.say(
        "",
        f"Wrote {' and '.join(map(str, files))}. Anyone can check them:",
        output.command(shlex.join(["greenroom", "report", "verify", str(files[0])])),
    )


def print_problems(problems: Sequence[Diagnostic]) -> None:
    for problem in problems:
        output.say(f"{problem.severity}: {problem}")


def print_validation(found: Validation) -> None:
    print_problems(found.problems)
    read = f"{count(found.fixtures, 'fixture')} and {count(found.variants, 'variant')}"
    output.say(_verdict(found.passed, f"{count(len(found.problems), 'problem')} in {read}."))


def print_coverage(found: VariantCoverage, passed: bool) -> None:
    if found.families:
        output.table(
            ("Provider family", *VARIANT_CLASSES),
            [
                [
                    one.provider_family,
                    *((f"{n:,}", "" if n else "red") for n in one.variants.values()),
                ]
                for one in found.families
            ],
            (1, 2, 3),
        )
    whole = "Each family has every class." if passed else "Some variants cannot be read."
    output.say("", _verdict(passed, " ".join(wording.gaps(found)) or whole))
