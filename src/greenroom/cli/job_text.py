"""Jobs as text."""

from collections.abc import Iterator

from greenroom.app.jobs.detail import JobDetail, StepDetail
from greenroom.app.jobs.listing import JobList
from greenroom.cli import output
from greenroom.cli.output import Line
from greenroom.core.figures import count
from greenroom.core.job import Status, StepKind
from greenroom.core.message import Json
from greenroom.coverage.flags import excerpt
from greenroom.reports.wording import failure_label, fold, moment, shortened
from greenroom.traces.values import text_of

_TEXT_LENGTH = 200


def print_list(found: JobList, *, is_filtered: bool) -> None:
    if not found.total:
        output.say("No job matches." if is_filtered else "No jobs yet: `greenroom import FILE`.")
        return
    lines: list[Line] = []
    for job in found.jobs:
        facts = [job.agent, job.started_at and moment(job.started_at)]
        facts.append(None if job.score is None else f"score {job.score:g}")
        status = (f"  {job.status}", "dim" if job.status is Status.COMPLETED else "red")
        about = "".join(f" · {fact}" for fact in facts if fact)
        flags = f"  {', '.join(job.flags)}" if job.flags else ""
        lines.append([(job.id, "bold"), status, (about, "dim"), (flags, "yellow")])
        if job.request:
            lines.append(f"  “{excerpt(job.request, 110)}”")
        path = " → ".join(name + f" ×{times}" * (times > 1) for name, times in fold(job.path))
        lines.append((f"  {shortened(path, 220) or 'no calls'}", "dim"))
    more = "; --limit 0 lists all" if len(found.jobs) < found.total else ""
    output.say(*lines, "", f"{len(found.jobs):,} of {count(found.total, 'job')}{more}.")


def print_job(job: JobDetail, *, full: bool) -> None:
    tokens = None
    if job.input_tokens is not None or job.output_tokens is not None:
        tokens = f"{_figure(job.input_tokens)} in, {_figure(job.output_tokens)} out"
    absent = "not recorded" if job.has_content else "needs the `content` permission"
    facts: dict[str, Line | None] = {
        "Status": (str(job.status), "" if job.status is Status.COMPLETED else "red"),
        "Error": job.error and _shown(job.error, full),
        "Agent": job.agent,
        "Started": job.started_at and moment(job.started_at),
        "Conversation": job.conversation,
        "Capability": job.capability,
        "Path": output.chain(fold(job.path), job.changing.__contains__, most=len(job.path)),
        "Score": None if job.score is None else f"{job.score:g}",
        "Tokens": tokens,
        "Cost": None if job.cost is None else f"{job.cost:.6f}".rstrip("0").rstrip("."),
        "Request": _shown(job.request, full) if job.request else (absent, "dim"),
        "Answer": job.answer and _shown(job.answer, full),
    }
    output.say((f"Job {job.id}", "bold"))
    output.table((), [[(name, "dim"), fact] for name, fact in facts.items() if fact])
    if job.flags:
        output.heading("Flags")
        rows = [
            (failure_label(f.type) + " (heuristic)" * f.heuristic, f.evidence) for f in job.flags
        ]
        output.table((), [[(label, "yellow"), evidence] for label, evidence in rows])
    output.heading("Steps")
    output.say(*(line for n, step in enumerate(job.steps, 1) for line in _step(n, step, job, full)))


def _step(number: int, step: StepDetail, job: JobDetail, full: bool) -> Iterator[Line]:
    indent = "    " if step.parent is not None else ""
    facts = [step.agent, None if step.seconds is None else f"{step.seconds:.3g} s"]
    if step.input_tokens is not None:
        facts.append(f"{step.input_tokens:,} in, {_figure(step.output_tokens)} out")
    yield [
        (f"{indent}{number:>4}  {step.kind:<5} ", "dim"),
        (step.name, "bold yellow" if step.name in job.changing else "bold"),
        ("  failed" * step.failed, "red"),
        ("  no result recorded" * step.unanswered, "dim"),
        ("".join(f" · {fact}" for fact in facts if fact), "dim"),
    ]
    if step.kind is StepKind.MODEL:
        said = [(m["role"], m.get("content")) for m in step.input or () if m["role"] != "tool"]
        said.append(("reply", step.output.get("content") if step.output else step.error))
    else:
        said = [("with", step.input), ("gave", step.output)]
    for label, value in said:
        if value is not None:
            yield [(f"{indent}{label:>15}  ", "dim"), _shown(value, full)]


def _shown(value: Json, full: bool) -> str:
    text = text_of(value) or ""
    return text if full else excerpt(text, _TEXT_LENGTH)


def _figure(number: int | None) -> str:
    return "?" if number is None else f"{number:,}"
