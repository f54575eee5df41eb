"""`greenroom policy`."""

from greenroom.cli.options import new_app
from greenroom.cli.policy import backtest, checks, draft, rules, settings, shadow, show

app = new_app(
    "Say which tool calls are allowed, asked about or refused, and try that on real jobs.\n\n"
    "With no command it runs `show`.",
    first_is_default=True,
)
for _module in (show, rules, draft, settings, checks, shadow, backtest):
    app.registered_commands += _module.app.registered_commands
