"""Every operation that the edge offers."""

from importlib import import_module
from typing import Any

from greenroom.app.operation import Operation

_MODULES = (
    "agent_names",
    "audit",
    "case_editing",
    "cases",
    "catalog",
    "coverage",
    "erasing",
    "history",
    "jobs",
    "job_detail",
    "keeping",
    "mapping",
    "marking",
    "people",
    "review",
    "review_detail",
    "sending",
    "tokens",
)

OPERATIONS: dict[str, Operation[Any, Any]] = {
    value.name: value
    for module in _MODULES
    for value in vars(import_module(f"greenroom.app.{module}")).values()
    if isinstance(value, Operation)
}
