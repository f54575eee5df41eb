"""Python sources and hooks, which run in a worker and never in this process."""

import asyncio
import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from greenroom.connectors.tools.processes import START_SECONDS
from greenroom.connectors.tools.worker.messages import Call, Hook, Load, Reply, Start
from greenroom.connectors.tools.worker_process import Lost, WorkerProcess
from greenroom.core.limits import Limits
from greenroom.core.message import Json
from greenroom.runtime.ports import SourceError, ToolResult, UnknownOutcomeError
from greenroom.spec.source_file import inside_plugin


class PythonTools:
    def __init__(
        self, root: Path, files: Mapping[str, str], environment: Mapping[str, str], limits: Limits
    ) -> None:
        self._root = root
        self._start = Start({n: text for n, text in files.items() if n.endswith(".py")}, limits)
        self._environment = environment
        self._is_closed = False
        self._numbers = itertools.count()
        self._worker: WorkerProcess | None = None
        self._alive: set[WorkerProcess] = set()  # with the retired ones
        self._loads: dict[tuple[str, bool], asyncio.Future[Reply | Lost]] = {}  # by `_worker`

    async def tools(self, path: str) -> tuple[str, list[dict[str, Any]]]:
        """The file's name in the revision, and its functions as an OpenAI tool list."""
        file = self._pinned(path)
        _, tools = await self._loaded(file, is_source=True)
        return file, tools

    async def call(self, path: str, name: str, args: dict[str, Json], seconds: float) -> ToolResult:
        """Raises `SourceError` before the call begins, and `UnknownOutcomeError` after."""
        file = self._pinned(path)
        worker, _ = await self._loaded(file, is_source=True)
        return _result(await worker.ask(Call(next(self._numbers), file, name, args), seconds))

    async def hook(self, path: str, name: str, call: Json, seconds: float) -> ToolResult:
        """Raises as `call` does."""
        file = self._pinned(path)
        worker, _ = await self._loaded(file, is_source=False)
        return _result(await worker.ask(Hook(next(self._numbers), file, name, call), seconds))

    async def close(self) -> None:
        self._is_closed = True
        await asyncio.gather(*(worker.close() for worker in self._alive))

    def _pinned(self, path: str) -> str:
        file = inside_plugin(path)
        if file is None or file not in self._start.files:
            fix = "give the path of a .py file, from the plugin's folder"
            raise SourceError(f"{path!r} is not a Python file of this revision; {fix}")
        return file

    async def _loaded(self, file: str, *, is_source: bool) -> tuple[WorkerProcess, Any]:
        """A worker that has imported the file. That is a step of its own, so that an import that
        hangs or crashes is not taken for a call that may have had its effect."""
        key = file, is_source
        for _ in range(3):  # another job's call may retire the worker meanwhile
            worker = self._present_worker()
            loads = self._loads
            if key not in loads:
                loads[key] = worker.ask(Load(next(self._numbers), *key), START_SECONDS)
            outcome = await asyncio.shield(loads[key])
            if isinstance(outcome, Lost):
                raise SourceError(f"{file} cannot be imported: {outcome.why}")
            if outcome.error is not None:
                loads.pop(key, None)  # what it lacks may be there next time
                raise SourceError(outcome.error)
            if not worker.is_retired:
                return worker, outcome.value
        raise SourceError(f"{file} cannot be used: its Python process keeps ending")

    def _present_worker(self) -> WorkerProcess:
        if self._is_closed:
            raise SourceError("the tools were closed before the call began")
        if self._worker is None or self._worker.is_retired:
            worker = self._worker = WorkerProcess(self._root, self._environment, self._start)
            self._loads = {}
            self._alive.add(worker)
            worker.ended.add_done_callback(lambda _: self._alive.discard(worker))
        return self._worker


def _result(outcome: Reply | Lost) -> ToolResult:
    if isinstance(outcome, Lost):
        raise UnknownOutcomeError(outcome.why)
    return ToolResult(outcome.value, outcome.error)
