"""`greenroom corpus authoring-eval`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from greenroom.app.corpus.fixtures import open_corpus
from greenroom.app.sealing.provenance import provenance_of
from greenroom.app.sealing.writing import check_room, write_sealed
from greenroom.app.tenant import limits_from
from greenroom.cli import output
from greenroom.cli.corpus import text as corpus_text
from greenroom.cli.options import OUT, JsonOption
from greenroom.cli.session import DOES_NOT_HOLD, explaining_errors
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import count

if TYPE_CHECKING:
    from greenroom.authoring.drafting.evaluation.report import AuthoringEval
    from greenroom.authoring.drafting.evaluation.rows import EvalRow


def authoring_eval(
    out: Annotated[
        Path,
        typer.Option(
            *OUT, metavar="DIR", help="Write the report, the drafts and the answers here."
        ),
    ],
    root: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder of fixtures, or one fixture.")
    ] = Path("examples/eval"),
    model: Annotated[
        str | None, typer.Option(metavar="PROVIDER:MODEL", help="Default: GREENROOM_DRAFT_MODEL.")
    ] = None,
    provider: Annotated[
        str | None, typer.Option(metavar="NAME", help="The provider, where --model has none.")
    ] = None,
    answers: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Answer from a live run's answers.json; call no model."),
    ] = None,
    include_variants: Annotated[
        bool, typer.Option("--include-variants", help="Also run each fixture's variants.")
    ] = False,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Only these rows: FIXTURE, FIXTURE/VARIANT, with *."),
    ] = None,
    timeout: Annotated[
        int, typer.Option(metavar="SECONDS", min=1, max=3600, help="For one call of the model.")
    ] = 240,
    repairs: Annotated[
        int, typer.Option(metavar="N", min=0, max=5, help="Further calls to mend one draft.")
    ] = 2,
    as_json: JsonOption = False,
) -> None:
    """Have a model draft each brief, and seal how its flows compare with the references."""
    from greenroom.app.authoring import evaluating  # no other corpus command needs a model

    words = ["corpus", "authoring-eval", "--root", str(root), "--out", str(out)]
    words += ["--include-variants"] * include_variants
    words += [word for pattern in only or () for word in ("--only", pattern)]
    words += ["--timeout", str(timeout), "--repairs", str(repairs)]
    with explaining_errors():
        if answers and (model or provider):
            raise GreenroomError.of("usage", "--answers calls no model", "leave out --model")
        limits = limits_from(os.environ)
        recorded = evaluating.read_recorded(answers, limits) if answers else None
        plan = evaluating.Plan(
            out=out,
            model=recorded.model if recorded else _model(provider, model),
            recorded=recorded,
            include_variants=include_variants,
            only=tuple(only or ()),
            seconds=timeout,
            repairs=repairs,
        )
        corpus = open_corpus(root, limits)
        output.warn(corpus.warnings)
        entries = evaluating.chosen_entries(corpus, plan)
        check_room(out, [evaluating.REPORT, *[evaluating.ANSWERS] * (not recorded)])
        words += ["--answers", str(answers)] if answers else ["--model", plan.model]
        provenance = provenance_of(root, words)
        report = evaluating.Evaluation(plan, limits).run(entries, provenance, _tell)
        files = write_sealed(report, out)
    if as_json:
        output.print_json(report)
    else:
        _print(report)
        corpus_text.print_written(files)
    if not report.passed:
        raise typer.Exit(DOES_NOT_HOLD)


def _model(provider: str | None, model: str | None) -> str:
    from greenroom.app.drafting.model import VARIABLE, checked_model

    model = model or os.environ.get(VARIABLE, "").strip()
    if not model:
        fix = "give --model PROVIDER:MODEL, or --answers FILE"
        raise GreenroomError.of("no-model", "no model is named", fix)
    return checked_model(f"{provider}:{model}" if provider else model)


def _tell(row: "EvalRow") -> None:
    verdict = row.failure_category or (f"not measured: {row.not_measured}" * (not row.passed))
    calls = f"{row.source}, {count(row.llm_call_count, 'call')}"
    style = "green" if row.passed else "red" if row.blocks else "dim"
    output.say([f"{row.name}  ", (verdict or "passed", style), (f"  {calls}", "dim")], stderr=True)


def _print(report: "AuthoringEval") -> None:
    from greenroom.authoring.drafting.evaluation.report import summary_of
    from greenroom.reports.corpus.authoring_eval_kind import verdict_of

    summary = summary_of(report.rows)
    for title, note, counts in (
        ("Failures", "", summary.by_failure_category),
        ("Not measured", "", summary.not_measured),
        ("Drift", f"over {count(summary.drift_measured, 'draft')}", summary.drift),
    ):
        output.heading(title, note)
        output.table((), [(f"  {name}", str(number)) for name, number in counts.items()], [1])
    places = [*report.credential_findings, *(p for r in report.rows for p in r.credential_findings)]
    output.heading("Credential scan", report.credential_scan)
    output.say(
        *(f"  {place}" for place in places),
        "",
        (verdict_of(report), "bold green" if report.passed else "bold red"),
        "The folder holds the model's output: review it before you share it.",
    )
