"""`greenroom corpus`. It works on the caller's folder, and uses no store and no edge."""

import os
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from greenroom.app.corpus.fixtures import Corpus, open_corpus
from greenroom.app.corpus.scoring import run_matrix
from greenroom.app.sealing.provenance import provenance_of
from greenroom.app.sealing.writing import write_sealed
from greenroom.app.tenant import limits_from
from greenroom.authoring.corpus.families import variant_coverage
from greenroom.authoring.corpus.scorecard import scorecard_of
from greenroom.authoring.corpus.validation import validation_of
from greenroom.cli import output
from greenroom.cli.corpus import text as corpus_text
from greenroom.cli.corpus.authoring import authoring_eval
from greenroom.cli.options import OUT, JsonOption, new_app
from greenroom.cli.session import DOES_NOT_HOLD, explaining_errors

app = new_app("Hold a corpus of briefs and flows to its declared outcomes.")
variants = new_app("Check the variants of the fixtures' briefs, without building anything.")

ROOT = Path("examples/eval")
RootOption = Annotated[
    Path, typer.Option("--root", metavar="DIR", help="The folder of fixtures, or one fixture.")
]
VariantsOption = Annotated[
    bool, typer.Option("--include-variants", help="Also run each fixture's variants.")
]


def opened(root: Path) -> Corpus:
    corpus = open_corpus(root, limits_from(os.environ))
    output.warn(corpus.warnings)
    return corpus


def _end(passed: bool) -> None:
    if not passed:
        raise typer.Exit(DOES_NOT_HOLD)


@app.command()
def matrix(
    root: RootOption = ROOT, include_variants: VariantsOption = False, as_json: JsonOption = False
) -> None:
    """Seed and build each fixture offline, and compare with its declared outcome."""
    with explaining_errors():
        found = run_matrix(opened(root), include_variants=include_variants)
    if as_json:
        output.print_json(found)
    else:
        corpus_text.print_rows(found.rows)
        corpus_text.print_verdict(found)
    _end(found.passed)


@app.command()
def scorecard(
    out: Annotated[
        Path,
        typer.Option(*OUT, metavar="DIR", help="Write scorecard.json and its sidecar here."),
    ],
    root: RootOption = ROOT,
    include_variants: VariantsOption = False,
    as_json: JsonOption = False,
) -> None:
    """Run the matrix, and seal it as evidence that `report verify` accepts."""
    words = ["corpus", "scorecard", "--root", str(root), "--out", str(out)]
    words += ["--include-variants"] * include_variants
    with explaining_errors():
        found = run_matrix(opened(root), include_variants=include_variants)
        report = scorecard_of(found, provenance_of(root, words))
        files = write_sealed(report, out)
    if as_json:
        output.print_json(report)
    else:
        corpus_text.print_summaries(found)
        corpus_text.print_verdict(found)
        corpus_text.print_written(files)
    _end(found.passed)


@variants.command()
def validate(root: RootOption = ROOT, as_json: JsonOption = False) -> None:
    """Find mistakes in the declarations, and cleared slots that the reference no longer has."""
    with explaining_errors():
        found = validation_of([entry for entry, _ in opened(root).entries(include_variants=True)])
    if as_json:
        output.print_json(found)
    else:
        corpus_text.print_validation(found)
    _end(found.passed)


@variants.command()
def coverage(root: RootOption = ROOT, as_json: JsonOption = False) -> None:
    """Require a positive, a missing-detail and an unsafe variant of each provider family."""
    with explaining_errors():
        entries = opened(root).entries(include_variants=True)
        listed = [entry for entry, _ in entries if entry.variant is not None]
    found = variant_coverage(listed)
    problems = validation_of(listed)
    passed = found.passed and problems.passed
    if as_json:
        whole = msgspec.to_builtins(found) | {"passed": passed, "problems": problems.problems}
        output.print_json(whole)
    else:
        corpus_text.print_problems(problems.problems)
        corpus_text.print_coverage(found, passed)
    _end(passed)


app.command("authoring-eval")(authoring_eval)
app.add_typer(variants, name="variants")
