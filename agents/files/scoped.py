"""The files of a workspace that a set of scopes covers, judged by where each path really leads."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from itertools import chain, takewhile
from pathlib import Path

from t2a.agents.files.patches import PatchError, after_edits, edits_by_path
from t2a.constraints.files.scopes import in_scope, relative_path
from t2a.store.format.event import Json
from t2a.store.home import Home

# These hold credentials, and the requests as typed, which no specialist may see under any scope.
_PRIVATE_FOLDERS = frozenset({".git", ".hg", ".svn", ".t2a", "ledger.git"})
# These are left out of listings unless a scope or pattern leads into them.
_GENERATED_FOLDERS = frozenset(
    {"node_modules", "__pycache__", ".venv", "venv", ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
)


class PathRefused(Exception):
    """A path that may not or cannot be read; the message says why."""


class ScopedWorkspace:
    def __init__(self, root: Path | str, scopes: Sequence[str], limit: int, upstream: Sequence[Json]) -> None:
        """Show files of up to `limit` bytes, as the patches in a graph's `upstream` results leave them."""
        self.root = Path(os.path.realpath(root))
        self.scopes = tuple(scopes)
        self._max_file_bytes = limit
        self._edits = edits_by_path(upstream)

    def read(self, path: str) -> bytes | None:
        """Read a regular file that is in scope by its name and past any symlink. None if it is absent."""
        data, edits = self._on_disk(path), self._edits.get(require_relative(path))
        try:
            return after_edits(data, edits) if edits else data
        except PatchError as error:
            raise PathRefused(str(error)) from None

    def _on_disk(self, path: str) -> bytes | None:
        real = self._resolve(path)
        try:
            # Checked before opening, since opening a named pipe would block.
            if not stat.S_ISREG(real.stat().st_mode):
                raise PathRefused(f"{path} is not a regular file. Use glob to list a folder.")
            with real.open("rb") as file:
                data = file.read(self._max_file_bytes + 1)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise PathRefused(f"{path} cannot be read: {error.strerror}.") from None
        if len(data) > self._max_file_bytes:
            raise PathRefused(f"{path} is larger than the limit of {self._max_file_bytes:,} bytes.")
        return data

    def files(self, pattern: str = "**") -> Iterator[str]:
        """Yield the readable paths that match, in a fixed order. A pattern is written as a scope is."""
        wanted = _fixed_part(require_relative(pattern))
        starts = set()
        for scope in filter(None, map(relative_path, self.scopes)):
            outer, inner = sorted((_fixed_part(scope), wanted), key=len)
            if inner[: len(outer)] == outer:
                starts.add(inner)
        # As a scope, a last `*` covers everything below; in a listing people expect one level.
        matcher = re.sub(r"(?<![^/])\*$", "?*", pattern)
        seen = set()
        for path in chain(*(self._walk("/".join(start)) for start in sorted(starts)), sorted(self._edits)):
            if path not in seen and in_scope(path, [matcher]) and self._is_readable(path):
                seen.add(path)
                yield path

    def _walk(self, start: str) -> Iterator[str]:
        top = self.root / start
        if not os.path.isdir(top):
            yield start
        elif Path(os.path.realpath(top)).is_relative_to(self.root):
            for folder, subfolders, names in os.walk(top):
                subfolders[:] = sorted(set(subfolders) - _PRIVATE_FOLDERS - _GENERATED_FOLDERS)
                prefix = Path(folder).relative_to(self.root)
                yield from ((prefix / name).as_posix() for name in sorted(names))

    def _is_readable(self, path: str) -> bool:
        try:
            return self.read(path) is not None if path in self._edits else os.path.isfile(self._resolve(path))
        except PathRefused:
            return False

    def _resolve(self, path: str) -> Path:
        name = require_relative(path)
        if not in_scope(name, self.scopes):
            raise PathRefused(f"{path} is outside the task's scopes: {', '.join(self.scopes)}.")
        try:
            real = Path(os.path.realpath(self.root / name))
        except (OSError, ValueError):
            raise PathRefused(f"{path!r} is not a usable file name.") from None
        target = real.relative_to(self.root) if real.is_relative_to(self.root) else None
        # The gate reads a backslash as a separator and trims spaces; on disk they would name another file.
        exact = target is not None and relative_path(target.as_posix()) == target.as_posix()
        if target is None or not exact or not in_scope(target.as_posix(), self.scopes):
            raise PathRefused(f"{path} leads outside the task's scopes through a symlink.")
        if _PRIVATE_FOLDERS.intersection(part.casefold() for part in target.parts) or _is_in_home(real):
            raise PathRefused(f"{path} is version control or ledger data, which no task may read.")
        return real


def require_relative(path: str) -> str:
    name = relative_path(path)
    if name is None:
        raise PathRefused(f"{path!r} is not allowed. Give a path relative to the workspace, with no '..'.")
    return name


def _is_in_home(real: Path) -> bool:
    """Tell whether a path is in the tasks or cache of a t2a home. A home may have any name."""
    return any(
        folder.name.casefold() in ("tasks", "cache") and Home(folder.parent).has_ledger
        for folder in real.parents
    )


def _fixed_part(glob: str) -> tuple[str, ...]:
    """Return a glob's leading segments that have no wildcard. Every match lies below them."""
    return tuple(takewhile(lambda part: part != "." and not re.search(r"[*?{]", part), glob.split("/")))
