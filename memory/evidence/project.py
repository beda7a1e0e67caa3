"""Which project a command stands in, and whether a citation is about that one."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from t2a.memory.evidence.files import Files, digest
from t2a.memory.evidence.git import GitFailed
from t2a.store.home import FOLDER, Home, checkout_root, checkouts_around, is_personal

if TYPE_CHECKING:
    from t2a.memory.evidence.history import GitHistory


class Project:
    def __init__(self, home: Home, start: Path | None = None) -> None:
        """`start` is the working folder."""
        folder = Path(os.path.realpath(home.path.parent))
        self._owner = folder if home.path.name == FOLDER and not is_personal(home) else None
        try:
            start = Path(os.path.realpath(start or Path.cwd()))
        except FileNotFoundError:  # The shell stands in a folder that was removed.
            start = folder
        tops = list(checkouts_around(start))
        around = (each for each in (start, *start.parents) if each in tops or each == folder)
        own = next(filter(None, map(self._owned, around)), None)
        self.top = own or next(iter(tops), None) or self._owner or start
        self.is_own = bool(own) or self.top == self._owner
        """Whether the home is this project's."""
        self.is_project = self.is_own or bool(tops) or not Path.home().is_relative_to(self.top)
        """False in the user's own folder, whose settings and keys are no project."""
        self.files = Files(str(self.top))
        self.covers = cache(self._covers)

    def _owned(self, folder: Path) -> Path | None:
        """Give the folder that owns the home, or its place in a linked worktree."""
        if self._owner is None or folder == self._owner:
            return self._owner
        main = checkout_root(folder)
        if main and main != folder and self._owner.is_relative_to(main):
            return folder / self._owner.relative_to(main)
        return None

    @cached_property
    def history(self) -> "GitHistory":
        from t2a.memory.evidence.history import GitHistory

        return GitHistory(self.files)

    @cached_property
    def marks(self) -> tuple[str, ...]:
        """What a new citation records. Any one will do: a clone keeps the root, a shallow one the origin."""
        return () if self.is_own else tuple(_marks(self.files))

    @cached_property
    def branch(self) -> str:
        """Digest this checkout's folder and branch, to know later which uncommitted lines were here."""
        name = self.files.git("symbolic-ref", "--quiet", "HEAD") or self.files.git("rev-parse", "HEAD")
        return digest(f"{self.top} {name!r}")

    def _covers(self, marks: tuple[str, ...]) -> bool:
        """Say whether a citation with these marks is about this project."""
        if marks:
            return any(mark in marks for mark in _marks(self.files))
        if self.is_own or self._owner is None:
            return self.is_own or self.files.exists(".git")
        return not set(self.marks).isdisjoint(_marks(Files(str(self._owner))))


def _marks(files: Files) -> Iterator[str]:
    """Yield what a project can be known by, the cheapest first."""
    yield _mark(str(checkout_root(Path(files.top)) or files.top))
    with suppress(GitFailed):  # As before the first commit.
        if origin := os.fsdecode(files.git("config", "--get", "remote.origin.url")).strip():
            address = re.sub(r"^(?:\w+://)?(?:[^/@]*@)?|(?:\.git)?/?$", "", origin)
            yield _mark(address if address.startswith("/") else address.replace(":", "/"))
        roots = files.git("rev-list", "--max-parents=0", "HEAD").decode().split()
        yield from (root[:16] for root in roots[-3:])


def _mark(name: str) -> str:
    from hashlib import sha256

    return sha256(os.fsencode(name)).hexdigest()[:16]
