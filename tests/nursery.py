"""The program behind `forked_tools`. Each request on standard input brings four descriptors."""

import gc
import json
import os
import socket
import sys
import time
from contextlib import suppress

from greenroom.connectors.tools.worker.main import main


def next_child():
    """Returns only in a child, with its descriptors."""
    requests = socket.socket(fileno=0)
    while given := socket.recv_fds(requests, 1, 4)[1]:
        if not os.fork():
            requests.detach()
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            return given
        for descriptor in given:
            os.close(descriptor)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
    sys.exit()


def become_worker(report, channel, lifeline, errors):
    """Forks once more, to stay behind and report how the worker ended."""
    with open(report, closefd=False) as request:
        root, environment = json.loads(request.readline())
    if worker := os.fork():
        os.close(channel)
        os.close(lifeline)
        tell(report, os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1]))
        os._exit(0)
    os.setsid()
    tell(report, os.getpid())
    os.close(report)
    os.dup2(errors, 1)
    os.dup2(errors, 2)
    os.chdir(root)
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    main(channel)


def tell(report, number):
    with suppress(OSError):  # nobody waits any more
        os.write(report, b"%d\n" % number)


if __name__ == "__main__":
    gc.freeze()
    become_worker(*next_child())
