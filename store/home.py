"""Where a ledger, its task folders and its cache live, and how they are found."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

FOLDER = ".t2a"


class Home(NamedTuple):
    path: Path
    found_upward: bool = False
    """True for a project's home that nobody named. Reads then cover the user's home as well."""

    @property
    def git_dir(self) -> Path:
        ledger = self.path / "ledger.git"
        # An auditor may have made it with a plain `git clone`.
        return ledger / ".git" if os.path.isdir(ledger / ".git") else ledger

    @property
    def tasks(self) -> Path:
        return self.path / "tasks"

    @property
    def cache(self) -> Path:
        return self.path / "cache"

    @property
    def purge_marker(self) -> Path:
        """Exists while an approved purge may have copies left to erase."""
        return self.path / "purge.pending"

    @property
    def has_ledger(self) -> bool:
        return os.path.isdir(self.path / "ledger.git")


HomeLike = Home | str | os.PathLike[str] | None


def find_home(named: HomeLike = None) -> Home:
    """The named home, else T2A_HOME, else the nearest project's, else the user's."""
    if isinstance(named, Home):
        return named
    if named := named or os.environ.get("T2A_HOME"):
        return Home(_absolute(named))
    user = user_home()
    try:
        start = Path.cwd()
    except FileNotFoundError:  # The shell stands in a folder that was removed.
        return user
    for folder in _upward(start):
        home = Home(folder / FOLDER, found_upward=True)
        if home.has_ledger:
            return user if os.path.realpath(home.path) == os.path.realpath(user.path) else home
    return user


def user_home() -> Home:
    return Home(_absolute(f"~/{FOLDER}"))


def home_of_task(folder: Path) -> Home | None:
    """The home that a task folder at `<home>/tasks/<id>` belongs to."""
    folder = _absolute(folder)
    home = Home(folder.parent.parent)
    return home if folder.parent.name == "tasks" and home.has_ledger else None


def checkout_root(start: Path) -> Path | None:
    """The top of the Git checkout around a folder; for a linked worktree, that of its main checkout."""
    for folder in (start, *start.parents):
        if os.path.lexists(folder / ".git"):
            return _main_checkout(folder) or folder
    return None


def _upward(start: Path) -> list[Path]:
    folders = [start, *start.parents]
    for index, folder in enumerate(folders):
        if main := _main_checkout(folder):
            twin = main / start.relative_to(folder)
            return [*folders[: index + 1], twin, *twin.parents]
    return folders


def _main_checkout(folder: Path) -> Path | None:
    try:
        link = os.fsdecode((folder / ".git").read_bytes())
        private = folder / link.removeprefix("gitdir:").strip()
        common = private / os.fsdecode((private / "commondir").read_bytes()).strip()
    except (OSError, ValueError):
        return None  # No checkout, a main one, or a submodule.
    shared = Path(os.path.realpath(common))
    return shared.parent if shared.name == ".git" else shared


def _absolute(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))
