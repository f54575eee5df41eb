"""Processes that assemble large batches of traces on the other cores.

They only save time. A trace that one of them cannot do, for whatever reason, is left to the
writer, so its result or its error is the same with them and without.
"""

import gc
import logging
import os
import pickle
import subprocess
import sys
import time
from contextlib import suppress
from typing import IO, NamedTuple, TypeAlias, cast

from greenroom.app.ingest.assembling import Assembled, assembled
from greenroom.core.limits import MB, Limits

WORTH_SHARING = 2 * MB  # a smaller batch takes no longer than starting a process
_MOST_WORKERS = 3  # more would wait for the one process that reads and writes
_BOOT = f"from {__name__} import serve; serve()"
_log = logging.getLogger(__name__)

Fragments: TypeAlias = list[bytes]  # of one trace, with its stored spans first


class Made(NamedTuple):
    fragments: Fragments
    answer: bytes

    def if_from(self, fragments: Fragments) -> Assembled | None:
        """None if the trace has changed since, as it may before the writer's turn."""
        return pickle.loads(self.answer) if fragments == self.fragments else None


class Workers:
    """Each `give` is followed by one `take`. They start when first needed."""

    def __init__(self, count: int | None = None) -> None:
        self._count = _usual_count() if count is None else count
        self._processes: list[subprocess.Popen[bytes]] = []
        self._given: list[dict[str, Fragments]] = []
        self._used_at = 0.0

    def would_help(self, size: int) -> bool:
        return self._count > 0 and size >= WORTH_SHARING

    def give(self, traces: dict[str, Fragments], limits: Limits) -> None:
        if self._given:  # a fault came before `take`, so those answers are still in the pipes
            self.close()
        listed = list(traces.items())
        self._given = [dict(listed[start :: self._count]) for start in range(self._count)]
        try:
            while len(self._processes) < self._count:
                self._processes.append(_start())
            for process, share in zip(self._processes, self._given, strict=True):
                _send((list(share.values()), limits), cast("IO[bytes]", process.stdin))
        except OSError as error:
            self._do_without(error)

    def take(self) -> dict[str, Made]:
        made = {}
        try:
            for process, share in zip(self._processes, self._given, strict=False):
                answers = pickle.load(cast("IO[bytes]", process.stdout))
                for (trace, fragments), answer in zip(share.items(), answers, strict=True):
                    if answer:
                        made[trace] = Made(fragments, answer)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self._do_without(error)
        self._given, self._used_at = [], time.monotonic()
        return made

    @property
    def are_running(self) -> bool:
        return bool(self._processes)

    def close_if_unused_for(self, seconds: float) -> None:
        if time.monotonic() - self._used_at >= seconds:
            self.close()

    def close(self) -> None:
        while self._processes:
            with suppress(OSError), self._processes.pop() as process:
                process.kill()

    def _do_without(self, error: Exception) -> None:
        _log.warning("assembling jobs on one core, since a worker failed: %s", error)
        self._count = 0
        self.close()


def _usual_count() -> int:
    can_tell = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if can_tell else os.cpu_count() or 1
    return min(cores, _MOST_WORKERS) if cores > 1 else 0


def _start() -> subprocess.Popen[bytes]:
    """Not by multiprocessing, which would run a caller's own script again."""
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _BOOT],  # -P: no module of the plugin's folder is imported
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        pipesize=MB,
        start_new_session=True,  # Ctrl-C is for the parent, whose end closes the pipes
    )


def _send(value: object, pipe: IO[bytes]) -> None:
    pickle.dump(value, pipe)
    pipe.flush()


def serve() -> None:
    """The life of a worker: until its input ends."""
    gc.freeze()
    gc.set_threshold(20_000)
    with suppress(EOFError):
        while True:
            traces, limits = pickle.load(sys.stdin.buffer)
            _send([_answer(fragments, limits) for fragments in traces], sys.stdout.buffer)


def _answer(fragments: Fragments, limits: Limits) -> bytes | None:
    try:
        return pickle.dumps(assembled(fragments, limits))
    except Exception:  # the writer meets it again, and says what it is
        return None
