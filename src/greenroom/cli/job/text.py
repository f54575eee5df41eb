"""Jobs as text."""

from collections.abc import Iterator

from greenroom.app.jobs.detail import JobDetail
from greenroom.app.jobs.listing import JobList
from greenroom.app.jobs.steps import StepDetail
from greenroom.cli import output
from greenroom.cli.output import Line
from greenroom.core.figures import count, moment
from greenroom.core.job import Status, StepKind
from greenroom.core.message import Json
from greenroom.core.phrasing import shortened
from greenroom.coverage.flags import excerpt
from greenroom.reports import run_wording as wording
from greenroom.reports.coverage.wording import failure_label, fold
from greenroom.reports.run_wording import StepState
from greenroom.traces.values import text_of

_TEXT_LENGTH = 200
_MOST_INDENTS = 6
_STATUS_STYLES = {Status.COMPLETED: "dim", Status.RUNNING: "yellow", Status.WAITING: "yellow"}
_STATE_STYLES = {StepState.DONE: "", StepState.RUNNING: "yellow", StepState.WAITING: "yellow"}


def print_list(found: JobList, *, is_filtered: bool) -> None:
    left_out = found.replays_left_out
    hidden = f" {count(left_out, 'replay')} left out; --replays lists them." if left_out else ""
    if not found.total:
        said = "No job matches." if is_filtered else "No jobs yet: `greenroom import FILE`."
        output.say(said + hidden)
        return
    lines: list[Line] = []
    for job in found.jobs:
        facts = [
            "replay" if job.is_replay else None,
            job.agent,
            job.started_at and moment(job.started_at),
        ]
        facts.append(None if job.score is None else f"score {job.score:g}")
        facts.append(
            f"child of {job.parent}" if job.parent else job.starter and f"by {job.starter}"
        )
        status = (f"  {job.status}", _STATUS_STYLES.get(job.status, "red"))
        about = "".join(f" · {fact}" for fact in facts if fact)
        flags = f"  {', '.join(job.flags)}" if job.flags else ""
        lines.append([(job.id, "bold"), status, (about, "dim"), (flags, "yellow")])
        if job.request:
            lines.append(f"  “{excerpt(job.request, 110)}”")
        path = " → ".join(name + f" ×{times}" * (times > 1) for name, times in fold(job.path))
        lines.append((f"  {shortened(path, 220) or 'no calls'}", "dim"))
    more = "; --limit 0 lists all" if len(found.jobs) < found.total else ""
    output.say(*lines, "", f"{len(found.jobs):,} of {count(found.total, 'job')}{more}.{hidden}")


def print_job(job: JobDetail, *, full: bool) -> None:
    tokens = None
    if job.input_tokens is not None or job.output_tokens is not None:
        tokens = f"{_figure(job.input_tokens)} in, {_figure(job.output_tokens)} out"
    absent = "not recorded" if job.has_content else "needs the `content` permission"
    is_done = job.status is Status.COMPLETED
    facts: dict[str, Line | None] = {
        "Status": (str(job.status), "" if is_done else _STATUS_STYLES.get(job.status, "red")),
        "Held up": job.problem,
        "Goes on": job.wakes_at and moment(job.wakes_at),
        "Error": job.error and _shown(job.error, full),
        "Flow" if job.is_flow else "Agent": job.agent,
        "Child of": job.parents[-1].id if job.parents else None,
        "Started by": job.starter,
        "Replay": "answered from a recording; it is no traffic" if job.is_replay else None,
        "Revision": job.revision and job.revision[:12],
        "Started": job.started_at and moment(job.started_at),
        "Conversation": job.conversation,
        "Capability": job.capability,
        "Path": output.chain(fold(job.path), job.changing.__contains__, most=len(job.path)),
        "Score": None if job.score is None else f"{job.score:g}",
        "Tokens": tokens,
        "Cost": _cost(job),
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


def _cost(job: JobDetail) -> str | None:
    if job.starter:
        return wording.spent([s.name for s in job.steps if s.kind is StepKind.MODEL], job.cost)
    return None if job.cost is None else f"{job.cost:.6f}".rstrip("0").rstrip(".")


def _took(seconds: float) -> str:
    if 0 < seconds < 0.001:
        return "<0.001 s"
    return f"{seconds:.3g} s" if seconds < 100 else f"{seconds:,.0f} s"


def _indent(step: StepDetail, job: JobDetail) -> str:
    depth = 0
    while step.parent is not None and depth < _MOST_INDENTS:
        step, depth = job.steps[step.parent], depth + 1
    return "    " * depth


def _standing(step: StepDetail) -> tuple[str, str]:
    if step.state is StepState.UNANSWERED:
        return ("  failed" * step.failed + "  no result recorded", "dim")
    said = wording.standing(step.state, step.answered, step.answered_by)
    return (said and f"  {said}", "red" if step.failed else _STATE_STYLES.get(step.state, "red"))


def _step(number: int, step: StepDetail, job: JobDetail, full: bool) -> Iterator[Line]:
    indent = _indent(step, job)
    facts = [step.flow_step and f"step {step.flow_step}", wording.hook_time(step.key)]
    facts += [step.approval, step.child and f"job {step.child}", step.agent]
    facts.append(step.node and f"taken by {step.node}")
    facts.append("not gated" if step.ungated else None)
    facts.append(None if step.seconds is None else _took(step.seconds))
    if step.input_tokens is not None:
        facts.append(f"{step.input_tokens:,} in, {_figure(step.output_tokens)} out")
    yield [
        (f"{indent}{number:>4}  {step.kind:<5} ", "dim"),
        (step.name, "bold yellow" if step.name in job.changing else "bold"),
        _standing(step),
        ("".join(f" · {fact}" for fact in facts if fact), "dim"),
    ]
    if gated := step.gated:
        decision = wording.decided(gated.decision, gated.rule)
        decision += f", under {wording.policy_version(gated.policy)}"
        yield [(f"{indent}{'policy':>15}  ", "dim"), decision]
        if gated.would_have:
            yield [(f"{indent}{'in shadow':>15}  ", "dim"), wording.in_shadow(gated.would_have)]
    if step.kind is StepKind.MODEL:
        said = [(m["role"], m.get("content")) for m in step.input or () if m["role"] != "tool"]
        said.append(("reply", step.output.get("content") if step.output else step.error))
    else:
        said = [("with", step.input), ("gave", step.output)]
        said += [("error", step.error)] if step.output is None else []
    for label, value in said:
        if value is not None:
            yield [(f"{indent}{label:>15}  ", "dim"), _shown(value, full)]


def _shown(value: Json, full: bool) -> str:
    text = text_of(value) or ""
    return text if full else excerpt(text, _TEXT_LENGTH)


def _figure(number: int | None) -> str:
    return "?" if number is None else f"{number:,}"
