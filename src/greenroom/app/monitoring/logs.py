"""The log of an edge or a node: text or JSON lines, with no token, password or content."""

import json
import logging
import re
import sys
import threading
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from greenroom.core.errors import GreenroomError, PluginError

FORMAT, LEVEL = "GREENROOM_LOG_FORMAT", "GREENROOM_LOG_LEVEL"
_LEVELS = ("debug", "info", "warning", "error")
_QUOTE_NOTHING = ("uvicorn", "asyncio", "temporalio")  # in the first line of a message
_SECRETS = re.compile(
    r"grn_[a-z0-9_-]+_[0-9a-f]{48}|(?<=://)[^/\s]*:[^/\s]*(?=@)|(?<=password=)\S+"
)
_subject: ContextVar[dict[str, str] | None] = ContextVar("log_subject", default=None)


def is_json(environment: Mapping[str, str]) -> bool:
    return _choice(environment, FORMAT, ("text", "json")) == "json"


def set_up_logs(environment: Mapping[str, str]) -> None:
    """To standard error. Libraries are heard from `warning` up, whatever the level."""
    as_json = is_json(environment)
    level = _choice(environment, LEVEL, _LEVELS) or ("info" if as_json else "warning")
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines() if as_json else TextLines())
    handler.addFilter(lambda _: not isinstance(sys.exception(), KeyboardInterrupt))  # no fault
    root_level = logging.ERROR if level == "error" else logging.WARNING
    logging.basicConfig(level=root_level, handlers=[handler], force=True)
    logging.getLogger("greenroom").setLevel(level.upper())
    logging.captureWarnings(True)
    threading.excepthook = _log_ended_thread


@contextmanager
def about(**ids: str) -> Iterator[None]:
    """Names the `tenant`, `job` or `request` of each line that this task or thread logs."""
    earlier = _subject.set({**(_subject.get() or {}), **ids})
    try:
        yield
    finally:
        _subject.reset(earlier)


def begin(**ids: str) -> None:
    """The same for all the rest of this task, whose server logs what it raises."""
    _subject.set(ids)


def turns_out(**ids: str) -> None:
    """Adds to what the lines are about, even from a thread that the task handed work to."""
    if (subject := _subject.get()) is not None:
        subject.update(ids)


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        at = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {
            "time": at.replace("+00:00", "Z"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _message(record),
            **(_subject.get() or {}),
            **getattr(record, "facts", {}),
        }
        if stack := _stack(record):
            line["error"] = stack
        return json.dumps(line)


class TextLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        ids = "".join(f" {name}={value}" for name, value in (_subject.get() or {}).items())
        line = f"{self.formatTime(record)} {record.levelname} {_message(record)}{ids}"
        return "\n".join(filter(None, (line, _stack(record))))


def _choice(environment: Mapping[str, str], name: str, choices: tuple[str, ...]) -> str:
    given = environment.get(name, "").strip().lower()
    if given and given not in choices:
        fix = f"use one of: {', '.join(choices)}"
        raise GreenroomError.of("bad-setting", f"{name} is {environment[name]!r}", fix)
    return given


def _message(record: logging.LogRecord) -> str:
    package = record.name.partition(".")[0]
    if package != "greenroom" and package not in _QUOTE_NOTHING:
        return f"{record.filename}:{record.lineno} logged a message, which may quote content"
    message, values = str(record.msg), record.args
    if values and isinstance(values, tuple):
        message %= tuple(_worded(v) if isinstance(v, BaseException) else v for v in values)
    if package != "greenroom":
        message = message.strip().partition("\n")[0]
    return _SECRETS.sub("***", message)


def _worded(error: BaseException) -> str:
    """A database's error quotes the rows, and a plugin's may quote a kept conversation."""
    if isinstance(error, PluginError):
        places = (f"{one.place or 'the plugin'}: {one.code}" for one in error.diagnostics)
        return f"{'; '.join(places)} (`greenroom plugin check` says more)"
    if isinstance(error, GreenroomError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{type(error).__name__}: {error.strerror}"
    return type(error).__name__


def _stack(record: logging.LogRecord) -> str:
    error = record.exc_info[1] if record.exc_info else None
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        inner = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else None
        error = inner or error.__cause__ or error.__context__
    parts = (
        "Traceback (most recent call last):\n"
        + "".join(traceback.format_tb(one.__traceback__))
        + _worded(one)
        for one in reversed(chain)
    )
    return _SECRETS.sub("***", "\n".join(parts))


def _log_ended_thread(ended: threading.ExceptHookArgs) -> None:
    if ended.exc_type is not SystemExit:
        name = ended.thread.name if ended.thread else "?"
        logging.getLogger(__name__).error("the thread %s ended", name, exc_info=ended.exc_value)
