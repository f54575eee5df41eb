"""Greenroom: what a tool-using agent does in production that no test checks.

The names here are the Python API (docs/python-api.md). Each is imported when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from greenroom.api.deciding import Decision as Decision
    from greenroom.api.deciding import decide as decide
    from greenroom.api.gating.decorator import tool as tool
    from greenroom.api.gating.errors import GateError as GateError
    from greenroom.api.gating.errors import RefusedError as RefusedError
    from greenroom.api.gating.errors import ToolFailedError as ToolFailedError
    from greenroom.api.gating.jobs import RunningJob as RunningJob
    from greenroom.api.gating.jobs import job as job
    from greenroom.api.gating.jobs import join as join
    from greenroom.api.traces import Coverage as Coverage
    from greenroom.api.traces import Job as Job
    from greenroom.api.traces import Traces as Traces
    from greenroom.api.traces import load_traces as load_traces
    from greenroom.api.traces import measure_coverage as measure_coverage
    from greenroom.core.errors import GreenroomError as GreenroomError

_HOMES = {
    "Coverage": "api.traces",
    "Decision": "api.deciding",
    "GateError": "api.gating.errors",
    "GreenroomError": "core.errors",
    "Job": "api.traces",
    "RefusedError": "api.gating.errors",
    "RunningJob": "api.gating.jobs",
    "ToolFailedError": "api.gating.errors",
    "Traces": "api.traces",
    "decide": "api.deciding",
    "job": "api.gating.jobs",
    "join": "api.gating.jobs",
    "load_traces": "api.traces",
    "measure_coverage": "api.traces",
    "tool": "api.gating.decorator",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:  # so that a type checker still finds a misspelt name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'greenroom' has no attribute {name!r}")
        return getattr(import_module(f"greenroom.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return ["__version__", *__all__]
