"""`greenroom job answer`, `cancel`, `resume` and `watch`. The runtime loads only for these."""

from typing import Annotated

import typer

from greenroom.app.commands import Commands
from greenroom.app.selection import Selection
from greenroom.cli import output
from greenroom.cli.options import HERE, TENANT, JsonOption, PluginOption, TenantOption, new_app
from greenroom.cli.session import session

app = new_app()
JobArgument = Annotated[str, typer.Argument(metavar="ID", help="The job's id, or its start.")]


@app.command()
def answer(
    job: Annotated[str, typer.Argument(metavar="ID", help="The question's id, or its job's.")],
    text: Annotated[str, typer.Argument(metavar="ANSWER", help="Text, or JSON for a schema.")],
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Answer a job's question, or give the result of a call whose outcome is unknown."""
    from greenroom.app.runs.answering import Reply, answer_job
    from greenroom.cli.approval import carry_on

    with session(plugin, tenant) as run:
        carry_on(run, run.call(answer_job, Reply(id=job, answer=text)), as_json)


@app.command()
def cancel(
    job: JobArgument,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """End a job that runs or waits. No further call begins, even one that was approved."""
    from greenroom.app.runs.following import JobRequest, cancel_job

    with session(plugin, tenant) as run:
        done = run.call(cancel_job, JobRequest(job=job))
    more = " A call that is under way will finish." if done.is_call_under_way else ""
    output.report(done, as_json, f"Cancelled {done.id}.{more}")


@app.command()
def resume(
    job: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="A job; with none, all that are due.")
    ] = None,
    nodes: Annotated[
        str | None,
        typer.Option(metavar="pool=NAME", help="Move it to this pool, or with `none` out of any."),
    ] = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Carry on jobs whose process stopped, or whose time has come. An edge does this by itself."""
    from greenroom.app.runs.following import ResumeRequest, resume_jobs
    from greenroom.cli.following import finish, follow, say_outcome

    with session(plugin, tenant) as run:
        commands = Commands(run.context, Selection())
        jobs = run.call(resume_jobs, ResumeRequest(job=job, nodes=nodes)).jobs
        followed = [follow(run, one, waits=False, from_now=True) for one in jobs]
    if job is not None:
        finish(followed[0], as_json, commands)
    elif as_json or not followed:
        output.report({"jobs": followed}, as_json, "No job is due.")
    else:
        for progress in followed:
            say_outcome(progress, commands)


@app.command()
def watch(
    job: JobArgument,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Follow a job until it ends."""
    from greenroom.cli.following import finish, follow

    with session(plugin, tenant) as run:
        progress = follow(run, job, waits=True)
    finish(progress, as_json, Commands(run.context, Selection()))
