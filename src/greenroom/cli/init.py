"""`greenroom init`."""

from greenroom.app.commands import Commands
from greenroom.app.coverage.mapping import starter_files, write_starter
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
from greenroom.core.figures import count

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

    A file that exists is left alone.
    """
    with session(plugin, tenant, [*(paths or ()), *(files or ())], columns) as run:
        starter = run.call(starter_files, Nothing())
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
