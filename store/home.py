"""Where a ledger, its task folders and its cache live, and how they are found."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from t2a.store.errors import InputError

FOLDER = ".t2a"
SHARE_FILE = ".t2a.toml"
SHIELD_MARK = "t2a-shield"
_SUBMODULE = r"\.git/(worktrees/[^/]+/)?modules/"
_VARIABLE = r"\$\{[^}]*\}?|\$\(|\$[A-Za-z_]\w*|%[A-Za-z_]\w{2,}%"


class Home(NamedTuple):
    path: Path
    found_upward: bool = False
    """True for a project's home that nobody named, made yet or not. Reads then cover the user's home too."""
    is_shared: bool = False
    """True if such a project has a `.t2a.toml`. Its ledger is then fetched, and never begun here."""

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
    def sync_messages(self) -> Path:
        """Holds what a sync had to say, until a person reads it or a purge removes it."""
        return self.cache / "sync-messages"

    @property
    def evidence_cache(self) -> Path:
        """Holds where each citation was last found. It names files, so a purge removes it."""
        return self.cache / "evidence"

    @property
    def set_aside(self) -> Path:
        """Holds what a repair took out of use, until a person or a purge removes it."""
        return self.path / "set-aside"

    @property
    def purge_marker(self) -> Path:
        """Exists while an approved purge may have copies left to erase."""
        return self.path / "purge.pending"

    @property
    def has_ledger(self) -> bool:
        return os.path.isdir(self.path / "ledger.git")

    def is_at(self, path: str | Path) -> bool:
        return os.path.realpath(self.path) == os.path.realpath(path)


HomeLike = Home | str | os.PathLike[str] | None


def find_home(named: HomeLike = None) -> Home:
    """Choose the named home, else T2A_HOME, else the project's, else the user's. This creates nothing."""
    if isinstance(named, Home):
        return named
    if path := named or os.environ.get("T2A_HOME"):
        _refuse_unexpanded(_absolute(path), "The home" if named else "T2A_HOME")
        return Home(_absolute(path))
    try:
        start = Path.cwd()
    except FileNotFoundError:  # The shell stands in a folder that was removed.
        return user_home()
    project = _project_around(start)
    if project is None or is_personal(Home(project / FOLDER)):
        return user_home()
    # A linked worktree may be on a branch that has the file, while the main checkout is not.
    tops = [top for top in checkouts_around(start) if checkout_root(top) == project]
    is_shared = any(os.path.lexists(top / SHARE_FILE) for top in (project, *tops))
    return Home(project / FOLDER, found_upward=True, is_shared=is_shared)


def user_home() -> Home:
    return Home(_absolute(f"~/{FOLDER}"))


def is_personal(home: Home) -> bool:
    return home.is_at(user_home().path)


def home_of_task(folder: Path) -> Home | None:
    """Return the home that a task folder at `<home>/tasks/<id>` belongs to."""
    folder = _absolute(folder)
    home = Home(folder.parent.parent)
    return home if folder.parent.name == "tasks" and home.has_ledger else None


def checkout_root(start: Path) -> Path | None:
    """Return the top of the checkout around a folder; for a linked worktree, that of its main checkout."""
    top = next(checkouts_around(start), None)
    return top and (_main_checkout(top) or top)


def is_checkout(folder: Path) -> bool:
    return os.path.lexists(folder / ".git") and not is_shield(folder / ".git")


def is_shield(git_dir: Path) -> bool:
    """Tell whether this `.git` is only there to keep `git clean` out of a home, or is about to be."""
    try:
        names = os.listdir(git_dir)
    except OSError:
        return False
    return SHIELD_MARK in names or (not names and Home(git_dir.parent).has_ledger)


def own_git_dir(checkout: Path) -> Path:
    """Return the folder with a checkout's HEAD. In a linked worktree or a submodule, `.git` only names it."""
    return _named_in(checkout / ".git") or checkout / ".git"


def shared_git_dir(checkout: Path) -> Path:
    """Return the repository behind a checkout, be that a main one, a linked worktree or a submodule."""
    own = own_git_dir(checkout)
    return _named_in(own / "commondir") or own


def _main_checkout(folder: Path) -> Path | None:
    """Return the main checkout, if a folder is the top of a linked worktree."""
    if not (common := _named_in(own_git_dir(folder) / "commondir")):
        return None
    shared = Path(os.path.realpath(common))
    return shared.parent if shared.name == ".git" else shared


def _named_in(file: Path) -> Path | None:
    """Follow one of the files in which Git names a folder. Returns None if there is no such file."""
    try:
        return file.parent / os.fsdecode(file.read_bytes()).removeprefix("gitdir:").strip()
    except (OSError, ValueError):
        return None


def _refuse_unexpanded(path: Path, source: str) -> None:
    """Refuse a path that holds an unexpanded variable, unless a folder of that name exists."""
    for folder in (path, *path.parents):
        if os.path.lexists(folder):
            return
        if variable := re.search(_VARIABLE, folder.name):
            raise InputError(
                f"{source} holds {variable[0]}, a variable that was not expanded, as happens in a JSON "
                "setting or in single quotes. Write the full path, or begin it with ~. If you do mean "
                f"{folder}, create that folder first."
            )


def _project_around(start: Path) -> Path | None:
    """Find the folder whose home serves `start`: the nearest that has one, else the top of the checkout.

    The search leaves a checkout only for a plain folder of several, to which `t2a init` gave one home.
    """
    root = _project_root(start)
    users_folder = Path(os.path.realpath(user_home().path.parent))
    left_checkout = None
    for folder in _upward(start):
        if folder == users_folder:
            break
        home = Home(folder / FOLDER)
        # One that has lost its ledger must fail, and be repaired, rather than pass for no home.
        has_home = home.has_ledger or os.path.exists(home.cache / "state.sqlite")
        if has_home and not (left_checkout and checkout_root(folder)):
            return folder
        if folder == root:
            left_checkout = root
    return left_checkout


def _project_root(start: Path) -> Path | None:
    """Find the top of the checkout. A submodule is part of its superproject, unless it shares a memory."""
    root = checkout_root(start)
    if root is None or os.path.lexists(root / SHARE_FILE):
        return root
    if re.search(_SUBMODULE, Path(os.path.normpath(shared_git_dir(root))).as_posix()):
        return _project_root(root.parent) or root
    return root


def checkouts_around(start: Path) -> Iterator[Path]:
    return (each for each in (start, *start.parents) if each.name != "ledger.git" and is_checkout(each))


def _upward(start: Path) -> list[Path]:
    folders = [start, *start.parents]
    for index, folder in enumerate(folders):
        if main := _main_checkout(folder):
            twin = main / start.relative_to(folder)
            return [*folders[: index + 1], twin, *twin.parents]
    return folders


def _absolute(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))
