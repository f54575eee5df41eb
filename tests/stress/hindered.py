"""The command as the entry of a forked process, with a Ctrl-C on its way or little room on disk."""

import os
import resource
import signal
import sys
import tempfile
from types import SimpleNamespace

from greenroom import __main__ as command
from tests.forking import Forked

PRESSED = "^C"  # on standard error, as a terminal would echo it


def _press(*_):
    os.write(2, f"{PRESSED}\n".encode())
    os.killpg(0, signal.SIGINT)  # a terminal tells the whole group


def main():
    os.setsid()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if room := os.environ.get("STRESS_FILE_BYTES"):
        sys.dont_write_bytecode = True
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(room), resource.RLIM_INFINITY))
    signal.signal(signal.SIGALRM, _press)
    try:
        presses = map(float, os.environ.get("STRESS_CTRL_C", "0").split())
        signal.setitimer(signal.ITIMER_REAL, *presses)
        command.main()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def run_hindered(words, folder, *, ctrl_c=0, again=0, file_bytes=""):
    """Ctrl-C comes after `ctrl_c` seconds, and then each `again`. No file grows past its bytes."""
    spare = folder.parent / "spare"
    spare.mkdir(exist_ok=True)
    settings = {
        "STRESS_CTRL_C": f"{ctrl_c} {again}",
        "STRESS_FILE_BYTES": str(file_bytes),
        "TMPDIR": str(spare),
    }
    with tempfile.NamedTemporaryFile("r") as log:
        process = Forked(words, cwd=folder, env=os.environ | settings, log=log.name, entry=__name__)
        try:
            code = process.wait(120)  # what these commands print fits in the pipe
        finally:
            process.kill()
            printed, _ = process.communicate()
        return SimpleNamespace(code=code, stdout=printed, stderr=log.read())
