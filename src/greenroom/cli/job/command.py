"""`greenroom job`."""

import sys
from typing import Annotated

import typer

from greenroom.app.jobs.detail import JobRequest, show_job
from greenroom.app.jobs.erasing import EraseRequest, erase_jobs
from greenroom.app.jobs.listing import JobQuery, list_jobs
from greenroom.app.jobs.marking import Mark, mark_job
from greenroom.cli import output
from greenroom.cli.job import running
from greenroom.cli.job import text as job_text
from greenroom.cli.options import (
    HERE,
    TENANT,
    AgentOption,
    ColumnOption,
    FromOption,
    JsonOption,
    PluginOption,
    SinceOption,
    TenantOption,
    YesOption,
    new_app,
)
from greenroom.cli.session import confirm, session
from greenroom.core.figures import count
from greenroom.core.job import Status

app = new_app("List, show, mark, answer, cancel and erase jobs.")


@app.command("list")
def list_(
    agent: AgentOption = None,
    function: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only jobs that called it; `*` is any characters."),
    ] = None,
    status: Annotated[Status | None, typer.Option(help="Only jobs with this status.")] = None,
    flag: Annotated[
        list[str] | None, typer.Option(metavar="TYPE", help="Only jobs with it, such as low_score.")
    ] = None,
    since: SinceOption = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only jobs before then.")
    ] = None,
    text: Annotated[
        str | None,
        typer.Option(
            "--search",
            "--text",
            metavar="TEXT",
            help="Only jobs with it in a message, call or result.",
        ),
    ] = None,
    replays: Annotated[bool, typer.Option("--replays", help="List replays too.")] = False,
    limit: Annotated[int, typer.Option(min=0, metavar="N", help="How many; 0 is all.")] = 20,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """List the latest jobs to arrive, oldest first."""
    query = JobQuery(
        agent=agent,
        functions=function or [],
        status=status,
        flags=flag or [],
        since=since,
        until=until,
        text=text,
        replays=replays,
        limit=limit,
    )
    with session(plugin, tenant) as run:
        found = run.call(list_jobs, query)
    if as_json:
        output.print_json(found)
    else:
        job_text.print_list(found, is_filtered=query != JobQuery(limit=limit, replays=replays))


@app.command()
def show(
    job: Annotated[str, typer.Argument(metavar="ID", help="A job's id, or the start of one.")],
    full: Annotated[bool, typer.Option("--full", help="Do not shorten long texts.")] = False,
    files: FromOption = None,
    columns: ColumnOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Show a job's steps, with their input and output."""
    with session(plugin, tenant, files, columns) as run:
        detail = run.call(show_job, JobRequest(job=job))
    if as_json:
        output.print_json(detail)
    else:
        job_text.print_job(detail, full=full)


@app.command()
def mark(
    job: Annotated[str, typer.Argument(metavar="ID", help="A job's id, or the start of one.")],
    flag: Annotated[
        str, typer.Argument(metavar="FLAG", help="A failure type, or a name of yours.")
    ],
    remove: Annotated[bool, typer.Option("--remove", help="Take the flag off again.")] = False,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Flag a job as a failure, by hand."""
    with session(plugin, tenant) as run:
        marked = run.call(mark_job, Mark(job=job, flag=flag, remove=remove))
    if marked.note:
        output.complain("warning", marked.note)
    output.report(
        marked, as_json, f"{marked.job} is marked {', '.join(marked.marks) or 'nothing'}."
    )


@app.command()
def erase(
    jobs: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Jobs' ids.")] = None,
    subject: Annotated[
        str | None, typer.Option(metavar="NAME", help="Every job of this data subject.")
    ] = None,
    yes: YesOption = False,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Erase jobs for good, with their child jobs and raw spans."""
    with session(plugin, tenant) as run:
        if not yes and sys.stdin.isatty():
            found = run.call(
                erase_jobs, EraseRequest(jobs=jobs or [], subject=subject, dry_run=True)
            )
            confirm(f"Erase {count(len(found.jobs), 'job')} for good?")
        done = run.call(erase_jobs, EraseRequest(jobs=jobs or [], subject=subject))
    if done.cases:
        output.complain(
            "warning", f"cases kept from them stay in the plugin: {', '.join(done.cases)}"
        )
    if done.what_remains:
        output.complain("warning", done.what_remains)
    if as_json:
        output.print_json(done)
    else:
        output.say(f"Erased {count(done.erased, 'job')}.")


app.registered_commands += running.app.registered_commands
