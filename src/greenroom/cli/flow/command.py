"""`greenroom flow`."""

from greenroom.cli.flow.author import author
from greenroom.cli.flow.build import build
from greenroom.cli.options import new_app

app = new_app("Build flows against their schemas and the plugin's limits; author one from a brief.")
app.command()(build)
app.command()(author)
