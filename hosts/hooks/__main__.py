"""`python -m t2a.hosts.hooks HOST MOMENT [--PART...] [--project] [--home DIR]`.

Hosts run it at every prompt and tool call, so it loads no command-line library. It always exits 0 soon.
"""

import _thread
import gc
import os
import sys
import time
from contextlib import suppress

_SECONDS = {"start": 8.0, "subagent": 8.0, "before": 4.0, "end": 2.5}
_USUAL_SECONDS = 2.0
_STDIN_SECONDS = 1.0
_MOST_BYTES = 64 << 20


def main(arguments: list[str]) -> None:
    if os.environ.get("T2A_NO_HOOKS"):
        return
    gc.disable()
    host, moment, *options = arguments
    home = options[options.index("--home") + 1] if "--home" in options else None
    if not os.environ.get("T2A_DEBUG"):  # A fault that takes long to come must show too.
        _thread.start_new_thread(_give_up, (moment, home))
    given = _stdin()
    from t2a.hosts.hooks.moments import run

    run(host, moment, {option.removeprefix("--") for option in options}, home, given)


def _stdin() -> bytes:
    """What has arrived in time, since a host may leave the pipe open."""
    chunks, done = list[bytes](), _thread.allocate_lock()

    def read() -> None:
        with suppress(OSError):
            while len(chunks) < _MOST_BYTES >> 16 and (chunk := os.read(0, 1 << 16)):
                chunks.append(chunk)
        done.release()

    done.acquire()
    _thread.start_new_thread(read, ())
    done.acquire(timeout=_STDIN_SECONDS)
    return b"".join(chunks)


def _give_up(moment: str, home: str | None) -> None:
    """Ending at any point is safe: the store is built to be killed."""
    time.sleep(_SECONDS.get(moment, _USUAL_SECONDS))
    try:
        if moment == "before" and "--rules" in sys.argv:
            from t2a.memory.reading.unread_rules import note_rules
            from t2a.store.home import find_home

            note_rules(find_home(home), are_read=False)
        if moment == "start":  # A large cache is being made again, which no hook would ever live to finish.
            import subprocess

            code = "import sys; from t2a.memory import Memory; Memory.open(*sys.argv[1:]).brief()"
            quiet = subprocess.DEVNULL
            command = [sys.executable, "-P", "-c", code, *filter(None, [home])]
            subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
    finally:
        os._exit(0)


if __name__ == "__main__":
    if os.environ.get("T2A_DEBUG"):
        main(sys.argv[1:])
    else:
        # Some hosts show a warning to the user, or to the model.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        with suppress(BaseException):
            main(sys.argv[1:])
    os._exit(0)
