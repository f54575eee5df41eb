"""Given `N WORDS...`, it runs the command and sends itself `kill -9` at the Nth of these
moments: just before and just after each commit to the store."""

import itertools
import os
import signal
import sys
from contextlib import contextmanager

from greenroom.cli.main import main
from greenroom.store.database import Store

moments, fatal, writing = itertools.count(1), int(sys.argv.pop(1)), Store.writing


def reach_a_moment():
    if next(moments) == fatal:
        os.kill(os.getpid(), signal.SIGKILL)


@contextmanager
def writing_and_dying(store, **options):
    with writing(store, **options) as connection:
        yield connection
        reach_a_moment()
    reach_a_moment()


Store.writing = writing_and_dying
__all__ = ["main"]
