"""Ask stock Git about a project. No command used here runs a hook, a filter or a monitor, or fetches."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from t2a.store.errors import InputError
from t2a.store.home import checkouts_around

_SECONDS = 20
_GIT = ("git", "-c", "core.fsmonitor=false", "-c", "protocol.allow=never", "--no-pager")
_REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class GitFailed(InputError):
    """Git is missing, refuses the checkout, or could not answer."""


def run_git(top: str, *arguments: str, given: Iterable[str] = (), end: str = "\0") -> bytes:
    """Run Git in a project's top folder, with `given` as its input. Exit status 1 is an empty answer."""
    import subprocess

    environment = {name: value for name, value in os.environ.items() if name not in _REDIRECTING}
    with ExitStack() as stack:
        if not any(checkouts_around(Path(top))):
            environment |= {"GIT_DIR": _empty_repository(stack), "GIT_WORK_TREE": top}
        try:
            done = subprocess.run(
                (*_GIT, *arguments),
                input=b"".join(os.fsencode(each + end) for each in given),
                capture_output=True,
                cwd=top,
                env=environment | {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"},
                timeout=_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise GitFailed(f"Git did not answer within {_SECONDS} seconds in {top}. Try again.") from None
        except OSError as error:
            raise GitFailed(f"Citations need Git, which did not start: {error}. Install Git.") from None
    if done.returncode not in (0, 1):
        said = done.stderr.decode(errors="replace").strip()[:400]
        raise GitFailed(f"Git could not read {top}, so citations cannot be checked. Git said: {said}")
    return done.stdout


def fork_of(top: str, base: str) -> tuple[str, str]:
    """Find the commit that a revision names, and the one at which the present branch left it."""
    found = run_git(top, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{base}^{{commit}}")
    if not (commit := found.decode().strip()):
        raise InputError(f"Git knows no revision {base!r} here. Fetch it, or name another.")
    # A shallow clone may not reach the fork.
    return commit, run_git(top, "merge-base", commit, "HEAD").decode().strip() or commit


def fields_of(output: bytes) -> list[str]:
    """Split what Git printed under `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def _empty_repository(stack: ExitStack) -> str:
    """Make a repository with which Git applies the ignore files of a project that is no checkout."""
    from tempfile import TemporaryDirectory

    folder = stack.enter_context(TemporaryDirectory())
    Path(folder, "objects").mkdir()
    Path(folder, "refs").mkdir()
    Path(folder, "HEAD").write_bytes(b"ref: refs/heads/main\n")
    return folder
