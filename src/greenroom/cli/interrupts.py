"""Ctrl-C ends a command quietly and with 130, wherever Python happens to raise it."""

import _thread
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

INTERRUPTED = 130
_RETRY_SECONDS = 0.01


@contextmanager
def ending_quietly() -> Iterator[None]:
    """Around a whole process. The handler stays Python's own, or asyncio would not cancel tasks."""
    sys.unraisablehook = _raise_again
    try:
        yield
    except (Exception, KeyboardInterrupt, BaseExceptionGroup) as error:
        if not _is_interrupt(error):
            raise
        raise SystemExit(INTERRUPTED) from None
    finally:
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))  # nothing catches it now


def keep_out_of_logs() -> None:
    """A pool of connections logs what interrupts it, with a traceback, before it raises it."""
    import logging  # `--help` does without it

    if logging.lastResort:
        logging.lastResort.addFilter(_is_worth_logging)


def _is_worth_logging(_record: object) -> bool:
    return not _is_interrupt(sys.exception())


def _is_interrupt(error: BaseException | None) -> bool:
    """Also an error that wraps one, or that came of cleaning up after one."""
    if error is None or isinstance(error, KeyboardInterrupt):
        return error is not None
    if str(error).rstrip().endswith("KeyboardInterrupt:"):  # pydantic's core keeps only its text
        return True
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    return any(map(_is_interrupt, (error.__context__, *members)))


def _raise_again(lost: "sys.UnraisableHookArgs") -> None:
    """In a finaliser or a weak reference's callback, Python would print it and carry on."""
    if not isinstance(lost.exc_value, KeyboardInterrupt):
        sys.__unraisablehook__(lost)
        return
    while True:
        with suppress(KeyboardInterrupt):  # one that comes while the timer starts is lost here too
            threading.Timer(_RETRY_SECONDS, _thread.interrupt_main).start()
            return
