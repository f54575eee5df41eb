"""Follows a job on a terminal: its steps on standard error, and its answer on standard output."""

import sys
import time
from contextlib import suppress
from itertools import takewhile

import msgspec
import typer

from greenroom.app.commands import Commands
from greenroom.app.runs.approval_views import ApprovalView
from greenroom.app.runs.following import (
    Progress,
    ProgressQuery,
    ResumeRequest,
    job_progress,
    resume_jobs,
)
from greenroom.app.selection import Selection
from greenroom.cli import output
from greenroom.cli.output import Line
from greenroom.cli.session import DOES_NOT_HOLD, Session
from greenroom.core.errors import ConflictError
from greenroom.core.figures import moment
from greenroom.core.job import Status, Step, StepKind
from greenroom.core.phrasing import shortened
from greenroom.reports import run_wording as wording
from greenroom.runtime.record import as_text

_SECONDS_A_LOOK = 0.3
_INTERRUPTED = 130
_WAITING = "Waiting for an answer, from another terminal or the studio."


class _Steps:
    """Prints each step once, when it has ended."""

    def __init__(self) -> None:
        self.shown: set[str | None] = set()
        self.first = 0  # the steps before it have all been shown

    def show(self, steps: list[Step]) -> None:
        for step in steps:
            if not step.unanswered and step.key not in self.shown:
                self.shown.add(step.key)
                output.say(_step_line(step), stderr=True)

    def pass_over(self, steps: list[Step]) -> None:
        """Those before the last that a person was asked about."""
        waited = max((n for n, step in enumerate(steps) if step.approval), default=len(steps))
        self.shown = {step.key for step in steps[:waited] if not step.unanswered}


def follow(run: Session, job: str, *, waits: bool, from_now: bool = False) -> Progress:
    """Until it ends or, unless `waits`, until it must wait for a person or a long pause."""
    commands, steps = Commands(run.context, Selection()), _Steps()
    announced: set[str] = set()
    was_due, may_try, hindrance, pool = False, waits, None, None
    try:
        if from_now:
            steps.pass_over(run.call(job_progress, ProgressQuery(job=job, content=False)).steps)
        while True:
            query = ProgressQuery(job=job, wait=_SECONDS_A_LOOK, first=steps.first, content=False)
            progress = run.call(job_progress, query)
            pool = progress.pool
            if progress.is_open and not waits:
                return progress
            if progress.waits_for_pool and progress.status is Status.WAITING and waits:
                if progress.problem and progress.problem != hindrance:
                    output.say((f"  It waits, as {progress.problem}", "yellow"), stderr=True)
                hindrance = progress.problem
                continue
            # What another process lacked, this one may have.
            is_stuck = bool(progress.problem) and not may_try
            is_over = not _holds_a_process(progress) and (
                progress.status is not Status.WAITING or not waits or is_stuck
            )
            if is_over or any(one.id not in announced for one in progress.approvals):
                progress, steps.first = run.call(job_progress, ProgressQuery(job=job)), 0
            steps.show(progress.steps)
            steps.first += len(list(takewhile(lambda step: not step.unanswered, progress.steps)))
            for one in (one for one in progress.approvals if one.id not in announced):
                announced.add(one.id)
                output.say("", *approval_lines(one, commands), "", stderr=True)
                if not is_over:
                    output.say((_WAITING, "dim"), stderr=True)
            if is_over and not _holds_a_process(progress):
                return progress
            is_held_up = progress.status is Status.WAITING and bool(progress.problem)
            if (progress.is_due and was_due) or is_held_up:
                may_try = may_try and not is_held_up
                with suppress(ConflictError):  # it has ended meanwhile
                    run.call(resume_jobs, ResumeRequest(job=job))
            elif progress.status is Status.WAITING and not progress.waits_in_place:
                time.sleep(_SECONDS_A_LOOK)
            was_due = progress.is_due  # its timer is up, or its process is gone
    except KeyboardInterrupt:
        _say_what_is_left(run, job, pool, commands)
        raise typer.Exit(_INTERRUPTED) from None


def _holds_a_process(progress: Progress) -> bool:
    """Which may be this one: a harness would end with it."""
    return progress.status is Status.RUNNING or progress.waits_in_place


def _say_what_is_left(run: Session, job: str, pool: str | None, commands: Commands) -> None:
    is_elsewhere = run.edge or pool
    said = "Stopped following." if is_elsewhere else "Stopping; a call under way may finish first."
    said, verbs = f"{said} To go on, or not:", ["resume", "cancel"]
    query = ProgressQuery(job=job, content=False)
    steps = [] if is_elsewhere else run.call(job_progress, query).steps
    if any(step.kind is StepKind.HARNESS and step.unanswered for step in steps):
        said, verbs = "Stopping the harness, which cannot be resumed. To see what it did:", ["show"]
    later = (output.command(commands.here("job", verb, job)) for verb in verbs)
    output.say("", said, *later, stderr=True)


def _step_line(step: Step) -> Line:
    depth = (step.key or "").count("/")
    note = wording.step_note(step)
    return [
        ("  " * (depth + 1) + f"{step.kind:<9}", "dim"),
        (shortened(step.name, 80), "red" if step.failed else ""),
        (f"  {note}" if note else "", "dim"),
    ]


def approval_lines(one: ApprovalView, commands: Commands) -> list[Line]:
    lines: list[Line] = [
        [(f"{one.id}  ", "dim"), (wording.asked(one.kind, one.agent, one.function), "bold")]
    ]
    lines += [f"  {one.prompt}"] if one.prompt else []
    lines += [] if one.has_content else [("  Its details need the `content` permission.", "dim")]
    lines += [] if one.args is None else [f"  {as_text(one.args)}"]
    lines += (
        [] if one.schema is None else [(f"  answer to the schema {as_text(one.schema)}", "dim")]
    )
    facts = [one.rule, one.reason and f"“{one.reason}”", f"until {moment(one.deadline)}"]
    facts += [f"escalated to {', '.join(one.escalated_to)}"] if one.escalated_to else []
    facts += [f"for {' or '.join(group)}" for group in one.deciders]
    facts += [f"not for {one.starter}"] if one.not_starter else []
    lines.append(("  " + " · ".join(filter(None, facts)), "dim"))
    confirming = ("--confirm", one.confirm.upper()) if one.confirm else ()
    approving = ("approval", "approve", one.id, *confirming)
    denying = ("approval", "deny", one.id)
    offers: dict[tuple[str, ...], str] = {approving: "", denying: ""}
    if one.kind == "question":
        offers = {("job", "answer", one.id, "ANSWER"): ""}
    elif one.kind == "repeat":
        offers = {approving: "run it again", denying: "go on without it"}
        offers["job", "answer", one.id, "RESULT"] = "it did run"
    for words, meaning in offers.items():
        remark = f"  # {meaning}" if meaning else ""
        lines.append([*output.command(commands.here(*words)), (remark, "dim")])
    return lines


def finish(progress: Progress, as_json: bool, commands: Commands, **more: object) -> None:
    """Prints the outcome, and exits with 1 for a job that failed or was cancelled."""
    if as_json:
        fields = {name: getattr(progress, name) for name in progress.__struct_fields__}
        output.print_json(fields | more)
    else:
        say_outcome(progress, commands)
    if progress.status in (Status.FAILED, Status.CANCELLED):
        raise typer.Exit(DOES_NOT_HOLD)


def say_outcome(progress: Progress, commands: Commands) -> None:
    if progress.answer is not None:
        answer = progress.answer
        if not isinstance(answer, str):
            answer = msgspec.json.format(msgspec.json.encode(answer)).decode()
        sys.stdout.write(f"{output.printable(answer)}\n")
    figures = wording.usage(progress.input_tokens, progress.output_tokens, progress.cost)
    said = f"Job {progress.id} {wording.STANDING[progress.status]}"
    lines: list[Line] = [[(said, "bold"), (f"  {figures}" if figures else "", "dim")]]
    lines += [(f"  {progress.error}", "red")] if progress.error else []
    if about := progress.replay:
        ran_out = None if progress.error else about.past_the_end
        found = wording.replay_findings(ran_out, about.stale, about.differing)
        lines += [(f"  {one}", "yellow") for one in found[:1]]
        lines += [(f"    {one}", "dim") for one in about.diff]
        lines += [(f"  {one}", "yellow") for one in found[1:]]
        if about.turn < about.turns and progress.status is Status.COMPLETED and progress.agent:
            lines.append(f"  That was turn {about.turn} of {about.turns}. To replay the next:")
            following = commands.here("run", progress.agent, "--after", progress.id)
            lines.append(output.command(following))
    if progress.waits_for_pool:
        lines += [f"  {progress.problem}"] if progress.problem else []
        lines.append("  It is stored, and goes on by itself once a node can take it.")
        lines.append(output.command(commands.here("job", "watch", progress.id)))
    elif progress.status is Status.WAITING and (progress.problem or not progress.approvals):
        until = f"It pauses until {moment(progress.wakes_at or '')}."
        lines.append(f"  {progress.problem or until}")
        lines.append(output.command(commands.here("job", "resume", progress.id)))
    elif progress.status is Status.COMPLETED and not progress.has_content:
        lines.append(("  Its answer needs the `content` permission.", "dim"))
    output.say(*lines, stderr=True)
