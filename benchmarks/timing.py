"""Time rivals in turns, so that a noisy machine slows each alike, and report them as ratios."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median
from typing import NamedTuple

BIN = Path(sys.executable).parent


class Row(NamedTuple):
    work: str
    ours: str
    beside: str
    result: str
    target: str = ""
    is_met: bool | None = None

    def markdown(self) -> str:
        mark = {True: "met", False: "**missed**", None: ""}[self.is_met]
        return f"| {' | '.join([*self[:5], mark])} |"


HEADER = "| Work | t2a | Beside | Result | Target | |\n| --- | --- | --- | --- | --- | --- |"


def in_turns(
    rivals: Mapping[str, Callable[[], object]], rounds: int, warm_up: int = 1
) -> dict[str, list[float]]:
    """The seconds that each call took."""
    samples: dict[str, list[float]] = {name: [] for name in rivals}
    for turn in range(warm_up + rounds):
        for name, work in rivals.items():
            start = time.perf_counter()
            work()
            if turn >= warm_up:
                samples[name].append(time.perf_counter() - start)
    return samples


def medians(rivals: Mapping[str, Callable[[], object]], rounds: int, warm_up: int = 1) -> dict[str, float]:
    return {name: median(samples) for name, samples in in_turns(rivals, rounds, warm_up).items()}


def run(*command: object, exits: int = 0, stdin: int = subprocess.DEVNULL) -> int:
    """Run a program that must end with the code `exits`, and return its peak memory in MB."""
    words = [str(word) for word in command]
    with subprocess.Popen(words, stdin=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        assert process.stderr
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != exits:
        raise RuntimeError(f"{words} exited {process.returncode}: {errors.decode(errors='replace')[-2000:]}")
    return usage.ru_maxrss // (1 << 20 if sys.platform == "darwin" else 1 << 10)


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.{0 if seconds >= 0.02 else 1}f} ms"


def alone(work: str, seconds: float) -> Row:
    """Report work that has no peer and no target."""
    return Row(work, duration(seconds), "", "")


def at_most(work: str, ours: float, peer: str, theirs: float, times: float) -> Row:
    ratio = ours / theirs
    beside = f"{peer}: {duration(theirs)}"
    return Row(work, duration(ours), beside, f"{ratio:.2f}× the time", f"at most {times:g}×", ratio <= times)


def faster(work: str, ours: float, peer: str, theirs: float, times: float) -> Row:
    ratio = theirs / ours
    beside = f"{peer}: {duration(theirs)}"
    return Row(work, duration(ours), beside, f"{ratio:.1f}× as fast", f"at least {times:g}×", ratio >= times)
