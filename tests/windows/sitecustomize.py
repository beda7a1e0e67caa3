"""Make up for what Wine lacks and Windows has. `run` has every Python there load this as it starts.

There is no Windows Git, so a call of `git` by its bare name goes to that of Linux. The tests' own calls do,
and those for citations. Sync and gc look for the program first, find none, and work without it.
"""

import _winapi
import os
import subprocess
import time
from contextlib import AbstractContextManager


def refuse_link(*_, **__):
    """As Windows does to most users. Wine would report success, and make nothing."""
    raise OSError(None, "A required privilege is not held", None, 1314)


class PopenWithGit(subprocess.Popen):
    def __new__(cls, args, *_, **options):
        is_git = isinstance(args, list | tuple) and args[0] == "git"
        return LinuxGit(args, **options) if is_git else super().__new__(cls)


class LinuxGit(AbstractContextManager):
    """Stands in for a Popen. Git runs, to its end, only once `communicate` is called."""

    def __init__(self, args, *, cwd=None, env=None, text=False, encoding=None, **_):
        self.args, self.returncode = args, None
        self._cwd, self._env = os.path.abspath(cwd or "."), env or os.environ
        self._is_text = text or encoding

    def communicate(self, input=None, timeout=None):
        """Wine can start a Linux program, but not wait for it or give it pipes, so files do both."""
        import shlex
        from pathlib import Path

        passed = [f"{k}={v}" for k, v in self._env.items() if k.startswith(("GIT_", "HOME", "LC_"))]
        words = shlex.join(map(_linux_path, ["env", "-C", self._cwd, *passed, *self.args]))
        folder = Path(os.environ["WINE_TESTS_TEMP"], f"git-{os.urandom(8).hex()}")
        folder.mkdir()
        (folder / "in").write_bytes((input.encode() if self._is_text else input) if input else b"")
        script = f"cd {shlex.quote(_linux_path(folder))}; {words} <in >out 2>err; echo $? >end; mv end code"
        (folder / "script").write_bytes(script.encode())
        shell = f'Z:/bin/sh "{_linux_path(folder / "script")}"'
        _winapi.CreateProcess(None, shell, None, None, False, 0, None, None, subprocess.STARTUPINFO())
        deadline = time.monotonic() + 120
        while not (folder / "code").exists():
            assert time.monotonic() < deadline, self.args
            time.sleep(0.004)
        code, *printed = ((folder / name).read_bytes() for name in ("code", "out", "err"))
        self.returncode = int(code)
        return [each.decode() if self._is_text else each for each in printed]

    def poll(self):
        return self.returncode

    def kill(self):
        """Nothing runs between calls."""

    def __exit__(self, *_):
        pass


def _linux_path(word):
    import re

    return re.sub(r"(?i)\bZ:([\\/].*)", lambda path: path[1].replace("\\", "/"), str(word))


subprocess.Popen = PopenWithGit
os.symlink = refuse_link
os.environ["TEMP"] = os.environ["TMP"] = os.path.abspath(os.environ["WINE_TESTS_TEMP"])
