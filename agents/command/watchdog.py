"""A POSIX script that stands between t2a and an agent program, and outlives neither.

    python watchdog.py LIFELINE_FD PROGRAM [ARGUMENT...]

It is a process of its own so that the agent also ends when t2a is killed outright: the kernel then
closes the lifeline pipe. It imports only the standard library, as it runs isolated.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

GRACE_SECONDS = 1.0
CANNOT_EXECUTE = 126
_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """On Linux, become the parent of descendants that lose theirs, even in another session."""
    if sys.platform == "linux":
        with suppress(ImportError, OSError, AttributeError):
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def own_children() -> list[int]:
    children = []
    for name in os.listdir("/proc") if sys.platform == "linux" and os.path.isdir("/proc") else ():
        if name.isdigit():
            with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as status:
                # The parent's id is the second field after the command name, which may hold anything.
                if int(status.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    children.append(int(name))
    return children


def end_adopted() -> None:
    """Ending one generation hands us the next, so repeat until none is left that we may end."""
    ended = True
    while ended:
        ended = False
        for pid in own_children():
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
                ended = True


def main(lifeline: int, argv: list[str]) -> int:
    adopt_orphans()
    try:
        agent = subprocess.Popen(argv, process_group=0)
    except OSError as error:
        print(f"cannot execute {argv[0]}: {error.strerror}", file=sys.stderr)
        return CANNOT_EXECUTE
    exited = threading.Event()

    def signal_group(number: int) -> None:
        with suppress(OSError):
            os.killpg(agent.pid, number)

    def stop_when_the_lifeline_closes() -> None:
        os.read(lifeline, 1)
        signal_group(signal.SIGTERM)
        if not exited.wait(GRACE_SECONDS):
            signal_group(signal.SIGKILL)
            agent.kill()

    threading.Thread(target=stop_when_the_lifeline_closes, daemon=True).start()
    # A service manager signals every process at once; stay to clean up.
    signal.signal(signal.SIGTERM, lambda *_: signal_group(signal.SIGKILL))
    code = agent.wait()
    exited.set()
    signal_group(signal.SIGKILL)
    end_adopted()
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2:]))
