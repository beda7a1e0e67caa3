"""Start a program so that it, and all it starts, can be ended together. The platforms differ only here."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def process_tree(argv: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[Any]]:
    """Run `argv`, with the `options` of Popen. Leaving the block ends whatever is left of it."""
    if sys.platform == "win32":
        with subprocess.Popen(argv, creationflags=subprocess.CREATE_NEW_PROCESS_GROUP, **options) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
                    process.kill()
    else:
        reading, writing = os.pipe()
        watchdog = [sys.executable, "-I", "-S", str(Path(__file__).with_name("watchdog.py")), str(reading)]
        with open(reading, "rb"), open(writing, "wb") as lifeline:
            process = subprocess.Popen(
                [*watchdog, *argv], pass_fds=[reading], start_new_session=True, **options
            )
            try:
                yield process
            finally:
                lifeline.close()
                process.wait()
