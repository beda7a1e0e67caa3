"""End an installed script without Python's taking apart of every module."""

import atexit
import os
import sys
from collections.abc import Callable
from contextlib import suppress


def run_script(main: Callable[[], object]) -> None:
    """`main` ends by raising SystemExit."""
    status: object = None

    def leave() -> None:
        with suppress(OSError, ValueError):  # Python then reports the stream, as usual.
            sys.stdout.flush()
            sys.stderr.flush()
            if isinstance(status, int):
                os._exit(status)

    atexit.register(leave)  # The first registered runs last.
    try:
        main()
    except SystemExit as ended:
        status = ended.code
        raise
