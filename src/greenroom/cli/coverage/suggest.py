"""`greenroom coverage suggest`."""

from msgspec import structs

from greenroom.app.cases.drafts import prepare, write_draft
from greenroom.app.cases.keeping import JobToKeep, finish_keeping, records_to_keep
from greenroom.app.commands import Commands
from greenroom.app.coverage.review import SuggestRequest, suggest_jobs
from greenroom.cli import output
from greenroom.cli.keep import text as keep_text
from greenroom.cli.output import Line
from greenroom.cli.session import Session, confirm
from greenroom.core.figures import count, percent, points
from greenroom.core.phrasing import shortened
from greenroom.coverage.suggest import Suggestions
from greenroom.evals.keep import Expectation
from greenroom.reports.coverage.wording import failure_label


def suggest(run: Session, request: SuggestRequest, *, keep: bool, yes: bool, as_json: bool) -> None:
    context = run.context
    found = run.call(suggest_jobs, request)
    if not as_json:
        _print(found)
    chosen = found.suggestions if keep else []
    sources = (run.call(records_to_keep, JobToKeep(job=one.job, by=request.by)) for one in chosen)
    prepared = [prepare(context, source, Expectation(), []) for source in sources]
    drafts = [one.draft for one in prepared]
    if drafts and not yes:
        keep_text.print_drafts(drafts, stderr=as_json, asks=True)
        files_made = sum(1 + len(draft.recordings) for draft in drafts)
        confirm(f"Write {count(files_made, 'file')} into the plugin's source?")
    for draft in drafts:
        write_draft(context.folder, draft)
    kept = [finish_keeping(context, one, verifies=False) for one in prepared]
    cases = [case for one in kept for case in one.cases]
    files = [file for one in kept for file in one.files]
    if as_json:
        written = {"kept": [one.job for one in chosen], "cases": cases, "files": files}
        output.print_json({**structs.asdict(found), **written})
    elif kept:
        output.heading(f"Kept {count(len(kept), 'job')} as {count(len(cases), 'case')}")
        output.say(*(f"  {context.root / file}" for file in files))
        output.say(
            f"With them coverage is {percent(chosen[-1].score)}. They hold the conversations' "
            "text, with placeholders for the secrets and personal details that were found. Read "
            "them before you commit them.",
            f"Next: {Commands(context, request).here('test')}",
        )
    elif found.suggestions:
        words = ("coverage", "suggest", "--keep", str(len(found.suggestions)))
        output.heading("To keep them all")
        output.say(output.command(Commands(context, request).on_selection(*words), indent=2))


def _print(found: Suggestions) -> None:
    if found.suggestions:
        jobs, after = count(len(found.suggestions), "job"), found.suggestions[-1].score
        output.say(
            (
                f"Keeping {jobs} takes coverage from {percent(found.score)} to {percent(after)}.",
                "bold",
            )
        )
    else:
        output.say(f"Coverage is {percent(found.score)}, and keeping no good job would raise it.")
    lines: list[Line] = []
    for one in found.suggestions:
        order = dict.fromkeys(one.sample.path if one.sample else one.tools)
        chain = output.chain([(name, 1) for name in order], one.changing.__contains__, len(order))
        closes = [f"{count(one.jobs, 'job')} more on tested paths"] if one.jobs else []
        closes += [failure_label(kind).lower() for kind in one.failure_types]
        lines += ["", [(f"{points(one.gain):>7}  ", "bold green"), *chain]]
        lines.append((f"         {one.capability}: {'; '.join(closes)}", "dim"))
        if one.sample and one.sample.request:
            lines.append(f"         “{shortened(one.sample.request, 105)}”")
        lines.append(output.command(one.command, indent=9))
    if stuck := found.gaps_without_good_job:
        text = f"No good job took {count(stuck, 'other untested path')}: `greenroom keep` asks "
        lines += ["", (text + "what should have happened in those.", "dim")]
    if lines:
        output.say(*lines)
