"""`greenroom init`."""

from greenroom.app.commands import Commands
from greenroom.app.context import Context
from greenroom.app.coverage.mapping import Initialised, starter_files, write_starter
from greenroom.app.operation import Nothing
from greenroom.app.selection import Selection
from greenroom.cli import output
from greenroom.cli.options import (
    HERE,
    TENANT,
    ColumnOption,
    FromOption,
    JsonOption,
    PathsArgument,
    PluginOption,
    TenantOption,
    new_app,
)
from greenroom.cli.session import session
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import count
from greenroom.core.phrasing import all_of

app = new_app()


@app.command()
def init(
    paths: PathsArgument = None,
    files: FromOption = None,
    columns: ColumnOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Write the guessed classes and capabilities as tools.yaml and map.yaml.

    With no jobs yet, it makes a source of each document in openapi/. A file that exists is left
    alone.
    """
    with session(plugin, tenant, [*(paths or ()), *(files or ())], columns) as run:
        try:
            starter = run.call(starter_files, Nothing())
        except GreenroomError as error:
            if error.diagnostics[0].code != "no-jobs" or paths or files:
                raise
            _start_from_documents(run.context, error, as_json)
            return
        done = write_starter(run.context.folder, starter)
        suggest = Commands(run.context, Selection()).on_selection("coverage", "suggest")
    if as_json:
        output.print_json(done)
        return
    if "tools.yaml" in done.written:
        output.say(
            f"Wrote {plugin / 'tools.yaml'}: {count(starter.functions, 'function')}. "
            f"Check the {starter.guessed:,} marked `guessed`, and remove the mark."
        )
    if "map.yaml" in done.written:
        capabilities = count(starter.capabilities, "capability", "capabilities")
        money = count(starter.money_suggestions, "suggested money field")
        output.say(
            f"Wrote {plugin / 'map.yaml'}: {capabilities}, {money}. "
            "Name them, merge what belongs together, and set each one's risk."
        )
    for file in done.left_alone:
        output.say(f"Left {plugin / file} alone: it exists.")
    output.say(f"Next: {suggest}")


def _start_from_documents(context: Context, no_jobs: GreenroomError, as_json: bool) -> None:
    from greenroom.app.authoring.starting import FILE, from_documents

    started = from_documents(context.folder, context.limits)
    if started is None:
        if context.folder.find("tools"):
            raise no_jobs
        (said,) = no_jobs.diagnostics
        fix = f"{said.fix}; or, to write flows, put an OpenAPI document in openapi/"
        raise GreenroomError.of(said.code, said.message, fix)
    context.folder.write_text(FILE, started.text, overwrite=False)
    for problem in started.passed_over:
        output.complain("warning", f"left out: {problem}")
    to_set = (
        [f"Before you run a flow, set {all_of(started.variables)}."] if started.variables else []
    )
    author = Commands(context, Selection()).here("flow", "author", "--no-llm", "BRIEF")
    output.report(
        Initialised([FILE], []),
        as_json,
        f"Wrote {context.root / FILE}: {count(started.functions, 'function')} from openapi/.",
        *to_set,
        f"Next: {author}",
    )
