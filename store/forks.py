"""Share read-only work among forks of this process, which inherit all that it has loaded."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO, NoReturn, TypeVar

T = TypeVar("T")
R = TypeVar("R")

WORTH_FORKING = 2000
"""In events or operations. Fewer are done before a fork has paid for itself."""
_MOST_CORES = 8
_NICENESS = 3
"""Two forks then weigh as much as the process that takes their results, which so keeps a core to itself."""


def cores_for(events: int) -> int:
    """A fork is unsafe beside other threads, and in the system libraries of macOS."""
    if events < WORTH_FORKING or sys.platform != "linux":
        return 1
    import threading

    return min(len(os.sched_getaffinity(0)), _MOST_CORES) if threading.active_count() == 1 else 1


def helpers_for(events: int) -> int:
    """How many forks to `spread` over: one for each core, or none."""
    cores = cores_for(events)
    return cores if cores > 1 else 0


def batches(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


@contextmanager
def spread(work: Callable[[T], R], jobs: Sequence[T], forks: int) -> Iterator[Iterator[R]]:
    """Starts at once, and yields the results in order. What a fork fails to do is done here."""
    if not forks:
        yield map(work, jobs)
        return
    import pickle

    def results(pipes: list[BinaryIO]) -> Iterator[R]:
        for number, job in enumerate(jobs):
            try:
                result: R = pickle.load(pipes[number % forks])
            except (EOFError, IndexError, pickle.UnpicklingError):
                result = work(job)
            yield result

    with ExitStack() as stack:
        pipes: list[BinaryIO] = []
        with suppress(OSError):  # Out of processes or memory.
            for first in range(forks):
                pipes.append(stack.enter_context(_fork(work, jobs[first::forks])))
        yield results(pipes)


@contextmanager
def meanwhile(work: Callable[[], R], events: int) -> Iterator[Callable[[], R]]:
    """Start one piece of work on another core, if it pays. What is yielded waits for the result, once."""
    with spread(lambda _: work(), [None], min(1, helpers_for(events))) as results:
        yield results.__next__


@contextmanager
def _fork(work: Callable[[T], object], jobs: Sequence[T]) -> Iterator[BinaryIO]:
    import signal

    reading, writing = os.pipe()
    with open(reading, "rb", buffering=1 << 16) as results:
        with open(writing, "wb") as sent:
            if sys.platform == "linux":
                import fcntl

                with suppress(OSError):  # With room for a few results, neither side waits for the other.
                    fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 1 << 20)
            if not (child := os.fork()):
                results.close()  # So that a write fails, and ends the fork, once the parent is gone.
                _serve(work, jobs, sent)
        try:
            yield results
        finally:
            with suppress(ChildProcessError, ProcessLookupError):  # The program may reap its own children.
                if os.waitpid(child, os.WNOHANG) == (0, 0):
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)


def _serve(work: Callable[[T], object], jobs: Sequence[T], sent: BinaryIO) -> NoReturn:
    import gc
    import pickle

    try:
        os.nice(_NICENESS)
        gc.freeze()  # The parent's garbage is not ours to finalise.
        for job in jobs:
            sent.write(pickle.dumps(work(job), pickle.HIGHEST_PROTOCOL))
            sent.flush()
    finally:
        os._exit(0)
