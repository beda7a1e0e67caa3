"""The files of a project that a citation may read, as they are on disk."""

import mmap
import os
import re
import stat
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple
from zlib import adler32, crc32

from t2a.memory.evidence.git import GitFailed, fields_of, run_git
from t2a.memory.model.exported import without_export
from t2a.store.home import FOLDER

FILE_BYTES = 8 << 20
_KEPT_TEXTS = 256
_WORD = "[0-9A-Za-z_]"
_PROSE = (".md", ".mdc", ".mdx", ".markdown", ".rst", ".txt", ".adoc", ".cursorrules", ".windsurfrules")
_CODE_IN_TXT = ("requirements", "constraints", "CMakeLists")
_LFS_POINTER = "version https://git-lfs.github.com/spec/"


class Unread(NamedTuple):
    code: str
    reason: str
    is_there: bool = False


MISSING = Unread("no_such_file", "does not exist")
OUTSIDE = Unread("outside_project", "leaves the project")
PRIVATE = Unread("private_file", "is in .git or a home, or is ignored by Git")
_NOT_A_FILE = Unread("not_a_file", "is not a plain file", True)
_TOO_LARGE = Unread("file_too_large", f"is over {FILE_BYTES >> 20} MiB", True)
_BINARY = Unread("not_text", "is not text", True)
_UNREADABLE = Unread("unreadable", "cannot be read", True)
_IN_LFS = Unread("not_fetched", "is in Git LFS, and was not fetched", True)
_IN_SUBMODULE = Unread("not_fetched", "is in a submodule that is not checked out")
_SPARSE = Unread("not_fetched", "is outside this sparse checkout")


class Files:
    """Remembers what it has read, so make one for each reading."""

    def __init__(self, top: str) -> None:
        self.top = top
        self._real: dict[str, str | Unread] = {}
        self._folders: dict[str, str | Unread] = {"": ""}
        self.text = lru_cache(_KEPT_TEXTS)(self._text)
        self.digest_of = cache(self._digest_of)

    def admit(self, paths: Iterable[str]) -> None:
        """Decide on many paths with one question to Git."""
        fresh = {path: self._resolve(path) for path in set(paths) - self._real.keys()}
        ignored = self._ignored({real for real in fresh.values() if isinstance(real, str)})
        self._real |= {path: PRIVATE if real in ignored else real for path, real in fresh.items()}

    def absence(self, path: str) -> Unread | None:
        """Say why there is no file or folder here that may be watched."""
        real = self._admitted(path)
        return real if isinstance(real, Unread) else None

    def exists(self, path: str) -> bool:
        return os.path.lexists(f"{self.top}/{path}")

    @cached_property
    def listed(self) -> list[str]:
        """The files that Git tracks or does not ignore. Some may have been deleted since."""
        return fields_of(self.git("ls-files", "-z", "--cached", "--others", "--exclude-standard"))

    def matching_ignores(self, paths: Iterable[str]) -> set[str]:
        """Choose the paths that an ignore file matches, be they tracked or not."""
        # "./" keeps a name from being read as pathspec magic.
        matched = self.git("check-ignore", "--no-index", "-z", "--stdin", given=(f"./{p}" for p in paths))
        return {name.removeprefix("./") for name in fields_of(matched)}

    def git(self, *arguments: str, given: Iterable[str] = (), end: str = "\0") -> bytes:
        return run_git(self.top, *arguments, given=given, end=end)

    def holding(self, words: Collection[str], commit: str | None = None) -> dict[str, list[str]]:
        """List, for each whole word, the text files that hold it, on disk or at a commit."""
        if not words:
            return {}
        options = ("-ozI", "--no-color", "--no-full-name", "--no-line-number", "--no-column")
        search = (*options, "--no-recurse-submodules", "-f", "-", commit or "--untracked", "--")
        either = "|".join(map(re.escape, words))
        try:  # Git tries plain words one by one, which takes many times as long.
            found = self.git("grep", "-P", *search, given=[f"(?<!{_WORD})(?:{either})(?!{_WORD})"], end="\n")
        except GitFailed:  # It was built without PCRE, or the pattern is too long for it.
            found = self.git("grep", "-Fw", *search, given=words, end="\n")
        paths: dict[str, list[str]] = {word: [] for word in words}
        for line in dict.fromkeys(found.splitlines()):
            path, _, word = os.fsdecode(line).partition("\0")
            paths.setdefault(word, []).append(path.removeprefix(f"{commit}:"))
        return paths

    def unfetched(self, path: str) -> Unread | None:
        """Say why a file that the project has is not in this checkout, if that is so."""
        if self.absence(path) != MISSING:
            return _IN_LFS if self.text(path) == _IN_LFS else None
        return next(filter(None, map(self._left_out.get, (*folders_of(path), path, f"{path}/"))), None)

    @cached_property
    def _left_out(self) -> dict[str, Unread]:
        """Find what the index lists and the disk lacks on purpose. A folder of such files ends in a slash."""
        found = {}
        for entry in fields_of(self.git("ls-files", "-z", "-t", "--stage")):
            facts, _, path = entry.partition("\t")
            if facts.startswith("S "):
                found[path] = _SPARSE
                found |= {f"{folder}/": _SPARSE for folder in folders_of(path)}
            elif " 160000 " in facts and not self.exists(f"{path}/.git"):
                found[path] = _IN_SUBMODULE
        return found

    def _text(self, path: str) -> str | Unread:
        real = self._admitted(path)
        return real if isinstance(real, Unread) else read_text(f"{self.top}/{real}")

    def _digest_of(self, path: str) -> str:
        """Digest a file's text, or say why it has none."""
        text = self.text(path)
        return text.code if isinstance(text, Unread) else digest(text)

    def _admitted(self, path: str) -> str | Unread:
        if path not in self._real:
            self.admit([path])
        return self._real[path]

    def _resolve(self, path: str) -> str | Unread:
        """Give the path with no link in it. A teammate may have written it, so nothing is assumed."""
        if path in self._folders:
            return self._folders[path]
        if fault := fault_in(path):
            return fault
        folder, _, name = path.rpartition("/")
        parent = self._folders[folder] = self._resolve(folder)
        if isinstance(parent, Unread):
            return parent
        real = f"{parent}/{name}" if parent else name
        full = f"{self.top}/{real}"
        try:
            status = os.lstat(full)
        except (OSError, ValueError) as error:
            return _UNREADABLE if isinstance(error, PermissionError) else MISSING
        if stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", False):
            target = os.path.realpath(full)
            if not target.startswith(os.path.join(self.top, "")):
                return OUTSIDE
            inside = os.path.relpath(target, self.top).replace(os.sep, "/")
            return self._resolve(inside) if os.path.exists(full) and inside != real else MISSING
        return PRIVATE if stat.S_ISDIR(status.st_mode) and os.path.isdir(f"{full}/ledger.git") else real

    def _ignored(self, paths: set[str]) -> set[str]:
        unsure = paths and paths - self._surely_tracked(paths)
        matched = unsure and self.matching_ignores(unsure)
        return matched and matched - set(fields_of(self.git("ls-files", "-z")))

    def _surely_tracked(self, paths: set[str]) -> set[str]:
        """Choose paths that are tracked, and so not ignored. Asking Git would slow a cold search by a tenth.

        Its index lists each name in order, after its length and before a NUL.
        """
        tracked, start = set(), 0
        with (
            suppress(OSError, ValueError),
            open(f"{self.top}/.git/index", "rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as index,
        ):
            for name in sorted(map(os.fsencode, paths)) if index[:8] == b"DIRC\0\0\0\2" else ():
                if (at := index.find(len(name).to_bytes(2) + name + b"\0", start)) >= 0:
                    tracked.add(os.fsdecode(name))
                    start = at
        return tracked


def read_text(path: str) -> str | Unread:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):  # Reading a pipe could wait for ever.
            return _NOT_A_FILE
        if status.st_size > FILE_BYTES:
            return _TOO_LARGE
        with open(path, "rb", buffering=0) as file:
            return decoded(file.readall())
    except (OSError, ValueError) as error:
        return MISSING if isinstance(error, FileNotFoundError) else _UNREADABLE


def is_prose(path: str) -> bool:
    return path.lower().endswith(_PROSE) and not os.path.basename(path).startswith(_CODE_IN_TXT)


def folders_of(path: str) -> list[str]:
    """List the folders above a path, as `a` and `a/b` above `a/b/c`."""
    return list(accumulate(path.split("/")[:-1], "{}/{}".format))


def fault_in(path: str) -> Unread | None:
    """Find a fault that shows in a path's spelling."""
    parts = path.lower().split("/")
    if ".." in parts or "" in parts or "." in parts or "\\" in path or (os.name == "nt" and ":" in path):
        return OUTSIDE
    if path.count("/") > 100:
        return MISSING
    return PRIVATE if any(part.rstrip(". ") in (".git", "git~1", FOLDER) for part in parts) else None


def decoded(content: bytes) -> str | Unread:
    is_wide = content[:2] in (b"\xff\xfe", b"\xfe\xff")
    text = content.decode("utf-16" if is_wide else "utf-8", errors="backslashreplace").removeprefix("\ufeff")
    if "\0" in text or len(content) > FILE_BYTES:
        return _BINARY
    if text.startswith(_LFS_POINTER):
        return _IN_LFS
    return without_export(text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text)


def digest(text: str) -> str:
    """Make a short name for a text. It guards against chance only: loading hashlib would slow every read."""
    data = text.encode(errors="replace")
    return f"{crc32(data):08x}{adler32(data) & 0xFFFF:04x}"
