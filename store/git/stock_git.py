"""Run stock Git on one repository, whatever repository the caller's environment points at."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from t2a.store.errors import InputError

# Git sets these for hooks, from which t2a may well be run.
_LOCATORS = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)


class Ran(NamedTuple):
    ok: bool
    out: str
    err: str


def has_git() -> bool:
    return shutil.which("git") is not None


def configuration_of(git_dir: Path) -> list[tuple[str, str]]:
    """Every setting that applies to a repository, in order."""
    entries = (e.partition("\n") for e in run_git(git_dir, "config", "--list", "-z").out.split("\0") if e)
    return [(key, value if has_value else "true") for key, has_value, value in entries]


def run_in_checkout(top: Path, *arguments: str) -> Ran:
    """Run Git in a user's checkout, unless another user owns it and `safe.directory` does not list it.

    Git checks the owner only of a repository that it finds by itself, never of one named with --git-dir.
    """
    if not (found := run_git(None, "rev-parse", "--git-dir", cwd=top)).ok:
        raise InputError(f"Git refuses to work in {top}, so t2a does too. Git said: {found.err.strip()}")
    return run_git(None, *arguments, settings=("core.fsmonitor=false",), cwd=top)


def run_git(git_dir: Path | None, *arguments: str, **options: Any) -> Ran:
    """Run Git to its end. The options are those of `start_git`."""
    return wait_for(start_git(git_dir, *arguments, **options))


def wait_for(git: subprocess.Popen[bytes]) -> Ran:
    with git:
        try:
            out, err = git.communicate()
        finally:
            git.kill()  # If the wait was interrupted.
    return Ran(git.returncode == 0, out.decode(errors="replace"), err.decode(errors="replace"))


def start_git(
    git_dir: Path | None,
    *arguments: str,
    settings: tuple[str, ...] = (),
    as_user: bool = True,
    private: Sequence[tuple[str, str]] = (),
    cwd: Path | None = None,
) -> subprocess.Popen[bytes]:
    """Start Git. `as_user` keeps the user's configuration and credentials, and `settings` override it.

    `private` settings go through the environment, since other users can see a command line.
    """
    env = {name: value for name, value in os.environ.items() if name not in _LOCATORS}
    if not as_user:
        env = {name: value for name, value in env.items() if not name.startswith("GIT_")}
        env |= {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}
    for key, value in private:
        count = int(env.get("GIT_CONFIG_COUNT") or 0)
        env |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value}
        env["GIT_CONFIG_COUNT"] = str(count + 1)
    options = [word for setting in settings for word in ("-c", setting)]
    if git_dir:
        options += ["--git-dir", str(git_dir)]
    return subprocess.Popen(
        [shutil.which("git") or "git", *options, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=cwd,
        env={**env, "LANGUAGE": "en"},
    )
