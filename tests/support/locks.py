"""Holds a program back just before it changes a local folder."""

import fcntl
import os
import time
from contextlib import contextmanager


@contextmanager
def locked(folder):
    """Takes the lock that the programs' writers wait for."""
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def await_worker(process):
    """A second thread starts only when there is a change to make."""
    while process.poll() is None and len(os.listdir(f"/proc/{process.pid}/task")) < 2:
        time.sleep(0.002)
