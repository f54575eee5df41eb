"""`greenroom plugin`."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from greenroom.app.plugins.checking import PluginCheck, check_plugin
from greenroom.cli import output
from greenroom.cli.explain import explain
from greenroom.cli.files import write_output
from greenroom.cli.options import HERE, OUT, TENANT, JsonOption, PluginOption, TenantOption, new_app
from greenroom.cli.plugin import revisions
from greenroom.cli.session import explaining_errors, session
from greenroom.core.figures import count

app = new_app("Check the plugin's files; save, install and roll back its revisions.")
app.add_typer(revisions.app)


@app.command()
def check(
    start: Annotated[
        bool,
        typer.Option("--start", help="Also start the Python and MCP sources, and list them."),
    ] = False,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Load every file, and say all that is wrong. Without --start it runs none of its code."""
    with session(plugin, tenant) as run:
        found = run.call(check_plugin, PluginCheck(start_sources=start))
    sizes = {"agent": len(found.agents), "flow": len(found.flows), "case": found.cases}
    parts = [count(size, noun) for noun, size in (sizes | {"function": found.functions}).items()]
    lines = [f"The files are valid: {', '.join(parts)}."]
    if found.unstarted:
        lines.append(
            f"--start also lists and checks the functions of {', '.join(found.unstarted)}."
        )
    output.report(found, as_json, *lines)
    output.warn(found.warnings)


@app.command()
def schemas(
    folder: Annotated[Path, typer.Option(*OUT, metavar="DIR", help="Where to write them.")] = Path(
        "schemas"
    ),
    as_json: JsonOption = False,
) -> None:
    """Write a JSON Schema for each kind of authored file, for editors and CI."""
    from greenroom.authoring.corpus.published import fixture_schemas
    from greenroom.spec import published

    files = []
    with explaining_errors():
        for name, schema in (published.schemas() | fixture_schemas()).items():
            files.append(str(folder / f"{name}.schema.json"))
            text = msgspec.json.format(msgspec.json.encode(schema)).decode()
            write_output(files[-1], f"{text}\n", marks=['{"$'])
    output.report({"files": files}, as_json, *files)


app.command()(explain)
