"""Keep a home that lies in someone's checkout out of reach of `git clean` and `git add`.

`git clean -xfd` spares only a folder that is a repository itself, and only the checkout's own rules can hide
such a folder. So the home gets an empty `.git`, after `info/exclude` has a line for it. A `.git` file that
pointed at the ledger would do too, but a sandbox that guards `.git` would then make the ledger read-only.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

from t2a.store import disk
from t2a.store.home import FOLDER, SHIELD_MARK, Home, is_checkout, is_shield, shared_git_dir, user_home

_NOTE = b"# A t2a home\n"
_OWN_NAMES = {
    "ledger.git",
    "tasks",
    "cache",
    "sessions",
    "set-aside",
    "writer.lock",
    "purge.pending",
    ".gitignore",
}
_LITTER = {".DS_Store", "desktop.ini", "Thumbs.db"}


def protect(home: Home) -> None:
    """Do as much as permissions allow. A home that is protected already costs a few small reads."""
    with suppress(OSError):
        folder = Path(os.path.realpath(home.path))
        checkout = _checkout_around(folder)
        is_project = folder.name == FOLDER and folder != Path(os.path.realpath(user_home().path))
        if not (checkout or is_project) or is_checkout(folder):
            return
        # A folder that also holds the user's files must not vanish from their `git status`.
        if (
            folder.name == FOLDER
            or is_shield(folder / ".git")
            or set(os.listdir(folder)) <= _OWN_NAMES | _LITTER
        ):
            if not os.path.lexists(folder / ".gitignore"):
                disk.replace_file(folder / ".gitignore", b"*\n")
            if checkout and _exclude(checkout, folder):
                _raise_shield(folder / ".git")
                return
            if os.path.lexists(folder / ".git"):  # Unexcluded, it would make `git add` fail.
                disk.remove_tree(folder / ".git")
        # One level down, the home's own .gitignore does the hiding. That saves the ledger, if not the rest.
        if not os.path.lexists(inner := folder / "ledger.git" / ".git"):
            disk.replace_file(inner, b"gitdir: .\n")


def exposed_to(home: Home) -> Path | None:
    """Return the checkout whose `git clean` would delete the ledger."""
    folder = Path(os.path.realpath(home.path))
    is_spared = any(os.path.exists(folder / name) for name in (".git/HEAD", "ledger.git/.git"))
    is_spared = is_spared or os.path.isfile(folder / ".git")
    return None if is_spared else _checkout_around(folder)


def homes_once_in(checkout: Path) -> list[Home]:
    """List the homes that `info/exclude` names, even those that are gone."""
    lines = re.findall(re.escape(_NOTE) + rb"/(.+)/\n", _read(exclude_file(checkout)))
    return [Home(checkout / os.fsdecode(re.sub(rb"\\(.)", rb"\1", line))) for line in lines]


def exclude_file(checkout: Path) -> Path:
    return shared_git_dir(checkout) / "info" / "exclude"


def _checkout_around(folder: Path) -> Path | None:
    return next(filter(is_checkout, folder.parents), None)


def _exclude(checkout: Path, folder: Path) -> bool:
    path, name = exclude_file(checkout), os.fsencode(folder.relative_to(checkout).as_posix())
    entry = _NOTE + b"/%s/\n" % re.sub(rb"[\\*?\[]", rb"\\\g<0>", name)
    if entry in (rules := _read(path)):
        return True
    if b"\n" in name or not os.path.exists(path.parent.parent / "HEAD"):
        return False
    try:
        path.parent.mkdir(exist_ok=True)
        with path.open("ab") as file:
            file.write(entry if rules[-1:] in b"\n" else b"\n" + entry)
    except OSError:
        return False
    return True


def _raise_shield(git_dir: Path) -> None:
    """Make the empty `.git`. It is bare, so that Git never takes the home for its working tree."""
    if all(os.path.exists(git_dir / name) for name in ("HEAD", "objects", "refs")):
        return
    disk.make_private(git_dir)
    (git_dir / SHIELD_MARK).touch()
    for name in ("objects", "refs"):
        disk.make_private(git_dir / name)
    disk.replace_file(git_dir / "config", b"[core]\n\tbare = true\n")
    disk.replace_file(git_dir / "HEAD", b"ref: refs/heads/main\n")


def _read(path: Path) -> bytes:
    return disk.read_or_empty(path).replace(b"\r\n", b"\n")
