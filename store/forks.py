"""Share the reading of a whole history among forks of this process.

A fork inherits its parent's locks and open files. So there is none unless a command that owns its process
asks with `allowed`: never in a write, a hook, a server or another program that uses the library.
"""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

T = TypeVar("T")
R = TypeVar("R")

WORTH_FORKING = 2000
"""In events. Fewer are done before a fork has paid for itself."""
_MOST_CORES = 8
_NICENESS = 3
"""Lowers the forks' priority, so that the parent, which takes their results, gets a whole core."""
_is_allowed = ContextVar("may_fork", default=False)


@contextmanager
def allowed() -> Iterator[None]:
    token = _is_allowed.set(True)
    try:
        yield
    finally:
        _is_allowed.reset(token)


def cores_for(events: int) -> int:
    """Count the cores to use. A fork is unsafe beside any other thread, and in the libraries of macOS."""
    if sys.platform != "linux" or not _is_allowed.get() or events < WORTH_FORKING:
        return 1
    with suppress(OSError):
        if len(os.listdir("/proc/self/task")) == 1:
            return len(os.sched_getaffinity(0))
    return 1


@contextmanager
def spread(
    work: Callable[[Sequence[T]], R], events: Sequence[T], size: int, most_cores: int = _MOST_CORES
) -> Iterator[Iterator[R]]:
    """Give `work` batches of `size`, and yield its results in order. What a fork fails to do is done here."""
    jobs = [events[start : start + size] for start in range(0, len(events), size)]
    forks = min(cores_for(len(events)), most_cores, _MOST_CORES)
    if forks == 1:
        yield map(work, jobs)
        return
    pipes: list[Connection] = []

    def results() -> Iterator[R]:
        for number, job in enumerate(jobs):
            try:
                result: R = pipes[number % forks].recv()
            except (EOFError, IndexError, OSError):  # The fork died, or could not be started.
                result = work(job)
            yield result

    with ExitStack() as stack:
        with suppress(OSError):  # Out of processes or memory.
            for first in range(forks):
                pipes.append(stack.enter_context(_fork(work, jobs[first::forks])))
        yield results()


@contextmanager
def _fork(work: Callable[[T], object], jobs: Sequence[T]) -> Iterator[Connection]:
    """Start a fork that does the jobs in order, and yield the pipe through which it sends their results."""
    assert sys.platform == "linux"
    import fcntl
    from multiprocessing import get_context

    def serve() -> None:
        results.close()  # So that sending fails, and ends the fork, once the parent is gone.
        os.nice(_NICENESS)
        gc.freeze()  # The parent's garbage is not ours to finalise.
        with suppress(BaseException):  # The parent does the job again, and reports the error.
            for job in jobs:
                sender.send(work(job))

    results, sender = get_context("fork").Pipe(duplex=False)
    with suppress(OSError):  # With room for a few results, neither side waits for the other.
        fcntl.fcntl(sender, fcntl.F_SETPIPE_SZ, 1 << 20)
    fork = get_context("fork").Process(target=serve)
    with results:
        with sender:
            fork.start()
        try:
            yield results
        finally:
            fork.kill()
            fork.join()
