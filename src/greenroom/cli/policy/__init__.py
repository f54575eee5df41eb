"""`greenroom policy`. As in `main`, a command's module is imported only when it is needed."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

import typer
from typer import _click
from typer.core import TyperGroup

from greenroom.cli.options import FirstIsDefault, new_app

# Each command's module, in the order of the help.
_MODULES = {
    **dict.fromkeys(("show", "export", "history"), "show"),
    **dict.fromkeys(("allow", "ask", "refuse", "edit", "remove"), "rules"),
    **dict.fromkeys(("draft", "model"), "draft"),
    **dict.fromkeys(("apply", "set"), "settings"),
    "check": "checks",
    "lint": "lint",
    **dict.fromkeys(("load", "diff"), "checks"),
    "shadow-report": "shadow",
    **dict.fromkeys(("backtest", "report"), "backtest"),
}


class _WhenNeeded(Mapping[str, _click.Command]):
    def __init__(self) -> None:
        self._loaded: dict[str, TyperGroup] = {}

    def __getitem__(self, name: str) -> _click.Command:
        module = _MODULES[name]
        if module not in self._loaded:
            self._loaded[module] = typer.main.get_group(import_module(f"{__name__}.{module}").app)
        return self._loaded[module].commands[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_MODULES)

    def __len__(self) -> int:
        return len(_MODULES)


class _Group(FirstIsDefault):
    def __init__(self, **settings: Any) -> None:
        settings["commands"] = _WhenNeeded()
        super().__init__(**settings)


app = new_app(
    "Say which tool calls are allowed, asked about or refused, and try that on real jobs.\n\n"
    "With no command it runs `show`.",
    first_is_default=True,
)


@app.callback(cls=_Group)
def policy() -> None:
    """Typer makes a group of an app that has this."""
