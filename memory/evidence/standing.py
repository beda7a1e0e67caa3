"""How one citation stands in a checkout, with no file text, and the cache that keeps it between commands."""

import json
import posixpath
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from t2a.memory.evidence.files import Files, digest
from t2a.memory.model.citation import HOLDS, Citation
from t2a.store import disk
from t2a.store.home import Home, checkouts_around, own_git_dir

_VERSION = 4
"""Raise it when the weighing changes, so that cached results are dropped."""
_MOVED_BY_A_CHECKOUT = ("HEAD", "index", "logs/HEAD", "reftable/tables.list", "shallow")


class Standing(NamedTuple):
    evidence: str
    path: str
    """Where the file is now."""
    start: int = 0
    stop: int = 0
    """The lines, from 0, that hold the quote or that took its place."""
    note: str | None = None
    new_context: str = ""
    """A digest of the function or section around the lines, if that has changed."""
    commit: str | None = None
    """The commit that broke it."""
    before: str | None = None
    after: str | None = None
    """The file's blobs on either side of that commit."""
    used_history: bool = True
    has_secret: bool = False
    """Whether the new lines look like a secret. They have passed no other check."""
    renamed_to: str | None = None
    """For a path that is only named, its name now."""


class StandingCache:
    """Keeps each citation's last standing in one checkout, until its files or the head change."""

    def __init__(self, home: Home, files: Files) -> None:
        self._path = home.evidence_cache / f"{digest(files.top)}-{_VERSION}.json"
        self._files = files
        self._fresh: dict[str, list[Any]] = {}

    def get(self, citation: Citation) -> Standing | None:
        if not (entry := self._entries.get(_key_of(citation))):
            return None
        standing = Standing(*entry[1:])
        return standing if entry[0] == self._stamp(citation, standing) else None

    def put(self, citation: Citation, standing: Standing) -> None:
        self._fresh[_key_of(citation)] = [self._stamp(citation, standing), *standing]

    def save(self) -> None:
        """Write what is new. A home that cannot be written only makes the next read slower."""
        if self._fresh:
            self._entries.update(self._fresh)
            self._fresh = {}
            with suppress(OSError):
                self._path.parent.mkdir(mode=0o700, exist_ok=True)
                disk.replace_file(self._path, json.dumps(self._entries).encode())

    @cached_property
    def _entries(self) -> dict[str, list[Any]]:
        try:
            return dict(json.loads(self._path.read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}

    def _stamp(self, citation: Citation, standing: Standing) -> str:
        parts = [self._files.digest_of(path) for path in (citation.path, standing.path)]
        if standing.used_history:
            parts.append(self._head)
        if standing.evidence != HOLDS:  # Lines that were cut may be pasted into a new file beside it.
            parts.append(_changed_at(Path(self._files.top, posixpath.dirname(citation.path))))
        return digest(" ".join(parts))

    @cached_property
    def _head(self) -> str:
        """Tell one head from the next without starting Git."""
        top = Path(self._files.top)
        git_dir = own_git_dir(next(checkouts_around(top), top))
        return " ".join(_changed_at(git_dir / name) for name in _MOVED_BY_A_CHECKOUT)


def _key_of(citation: Citation) -> str:
    return digest(repr(tuple(citation))) + digest(citation.quote)


def _changed_at(path: Path) -> str:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return ""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"


def unchanged(citation: Citation, path: str, file_digest: str) -> Standing | None:
    """Say that a citation holds, if the whole file is as it was when it was cited."""
    if file_digest != citation.file_digest:
        return None
    stop = citation.line + citation.quote.strip().count("\n")
    return Standing(HOLDS, path, citation.line - 1, stop, used_history=False)
