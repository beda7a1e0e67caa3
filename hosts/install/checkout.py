"""Keep a project's install out of Git. Its files name this machine's paths, which serve no teammate."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from t2a.hosts.known.host import SERVER
from t2a.store.errors import InputError
from t2a.store.git.stock_git import has_git, run_in_checkout
from t2a.store.home import shared_git_dir

_NOTE = "# Written by `t2a install --project`\n"
_ENTRY = rf"{_NOTE}/(.+)\n"


def is_checkout(project: Path) -> bool:
    return (shared_git_dir(project) / "HEAD").exists()


def tracked_in(project: Path | None) -> set[Path]:
    """List the files that the team has checked in."""
    if not project or not is_checkout(project):
        return set()
    if not has_git():
        raise InputError("--project needs Git, to tell the team's files from yours. Install Git.")
    return {project / name for name in run_in_checkout(project, "ls-files", "-z").out.split("\0")}


def hide(project: Path, paths: Iterable[Path], text: str) -> str:
    """Add those of these files that are in the project to the text of Git's `info/exclude`."""
    for path in (Path(os.path.realpath(path)) for path in paths):
        if path.is_relative_to(project):
            pattern = re.sub(r"[\\*?\[]", r"\\\g<0>", path.relative_to(project).as_posix())
            if (entry := f"{_NOTE}/{pattern}\n") not in text:
                text = entry + text
    return text


def reveal(project: Path, text: str) -> str:
    """Remove from that text the files that hold nothing of t2a's any more."""

    def if_still_ours(entry: re.Match[str]) -> str:
        name = re.sub(r"\\(.)", r"\1", entry[1])
        with suppress(OSError):
            if SERVER.encode() in (project / name).read_bytes() + name.encode():
                return entry[0]
        return ""

    return re.sub(_ENTRY, if_still_ours, text)
