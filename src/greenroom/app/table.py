"""Every operation that the edge offers: those declared anywhere in this package."""

import pkgutil
from importlib import import_module
from typing import Any

from greenroom import app
from greenroom.app.operation import Operation

OPERATIONS: dict[str, Operation[Any, Any]] = {
    value.name: value
    for module in pkgutil.walk_packages(app.__path__, f"{app.__name__}.")
    for value in vars(import_module(module.name)).values()
    if isinstance(value, Operation)
}
