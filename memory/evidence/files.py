"""The files of a project that a citation may read: as they are on disk, or in one revision."""

import mmap
import os
import stat
from collections.abc import Collection, Iterable
from contextlib import ExitStack, suppress
from typing import NamedTuple

from t2a.store.errors import InputError
from t2a.store.home import FOLDER

FILE_BYTES = 8 << 20
_SECONDS = 20
# None of the commands used here runs a hook or a filter, but reading the index would start this monitor.
_GIT = ("git", "-c", "core.fsmonitor=false", "--no-pager")
_REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


class GitFailed(InputError):
    """Without Git, nothing tells which files are ignored, so none is read."""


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


class Files:
    """Remembers what it has read, so make one for each reading."""

    def __init__(self, top: str) -> None:
        self.top = top
        self._real: dict[str, str | Unread] = {}
        self._texts: dict[str, str | Unread] = {}
        self._folders: dict[str, str | Unread] = {"": ""}

    def admit(self, paths: Iterable[str]) -> None:
        """Decide on many paths with one question to Git."""
        fresh = {path: self._resolve(path) for path in set(paths) - self._real.keys()}
        ignored = self._ignored({real for real in fresh.values() if isinstance(real, str)})
        self._real |= {path: PRIVATE if real in ignored else real for path, real in fresh.items()}

    def absence(self, path: str) -> Unread | None:
        """Why there is no file or folder here that may be watched."""
        real = self._admitted(path)
        return real if isinstance(real, Unread) else None

    def text(self, path: str) -> str | Unread:
        if path not in self._texts:
            real = self._admitted(path)
            content = real if isinstance(real, Unread) else self._content(real)
            self._texts[path] = content if isinstance(content, Unread) else _decoded(content)
        return self._texts[path]

    def containing(self, words: Collection[str]) -> list[str]:
        """The text files that hold any of these."""
        return self._grep(words, "--untracked")

    def git(self, *arguments: str, given: Iterable[str] = (), end: str = "\0") -> bytes:
        """Exit status 1 is Git's word for an empty answer."""
        import subprocess

        environment = {name: value for name, value in os.environ.items() if name not in _REDIRECTING}
        with ExitStack() as stack:
            if not any(os.path.lexists(os.path.join(folder, ".git")) for folder in _upward(self.top)):
                environment |= {"GIT_DIR": _empty_repository(stack), "GIT_WORK_TREE": self.top}
            try:
                done = subprocess.run(
                    (*_GIT, *arguments),
                    input=b"".join(os.fsencode(each + end) for each in given),
                    capture_output=True,
                    cwd=self.top,
                    env=environment | {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"},
                    timeout=_SECONDS,
                    check=False,
                )
            except (OSError, subprocess.TimeoutExpired) as error:
                raise GitFailed(f"Citations need the git program, which did not run: {error}") from None
        if done.returncode not in (0, 1):
            said = done.stderr.decode(errors="replace").strip()[:400]
            raise GitFailed(f"Citations need Git to read {self.top}, and it said: {said}")
        return done.stdout

    def _grep(self, words: Collection[str], *where: str) -> list[str]:
        options = ("-lzIF", "--no-color", "--no-full-name", "--no-recurse-submodules", "-f", "-")
        return _names(self.git("grep", *options, *where, given=words, end="\n")) if words else []

    def _admitted(self, path: str) -> str | Unread:
        if path not in self._real:
            self.admit([path])
        return self._real[path]

    def _resolve(self, path: str) -> str | Unread:
        """The path with no link in it. A teammate may have written it, so nothing is assumed."""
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
        if not (paths := paths and paths - self._surely_tracked(paths)):
            return set()
        # "./" keeps a name from being read as pathspec magic.
        matched = self.git("check-ignore", "--no-index", "-z", "--stdin", given=(f"./{p}" for p in paths))
        ignored = {name.removeprefix("./") for name in _names(matched)}
        return ignored and ignored - set(_names(self.git("ls-files", "-z")))

    def _surely_tracked(self, paths: set[str]) -> set[str]:
        """Git ignores no tracked file, and asking it would take a tenth of a cold search.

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

    def _content(self, real: str) -> bytes | Unread:
        full = f"{self.top}/{real}"
        try:
            status = os.stat(full)
            if not stat.S_ISREG(status.st_mode):  # Reading a pipe could wait for ever.
                return _NOT_A_FILE
            if status.st_size > FILE_BYTES:
                return _TOO_LARGE
            with open(full, "rb", buffering=0) as file:
                return file.readall()
        except OSError:
            return _UNREADABLE


class Revision(Files):
    """The project as it was where the present branch left another."""

    def __init__(self, top: str, name: str) -> None:
        super().__init__(top)
        found = self.git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        if not (commit := found.decode().strip()):
            raise InputError(f"Git knows no revision {name!r} here. Fetch it, or name another.")
        # A shallow clone may not reach the fork.
        self._commit = self.git("merge-base", commit, "HEAD").decode().strip() or commit
        listed = (entry.split("\t", 1) for entry in _names(self.git("ls-tree", "-rtz", self._commit)))
        self._entries = {path: facts.split() for facts, path in listed}

    def containing(self, words: Collection[str]) -> list[str]:
        return [name.partition(":")[2] for name in self._grep(words, self._commit)]

    def _resolve(self, path: str) -> str | Unread:
        if path in self._entries and self._entries[path][0] != "120000":
            return fault_in(path) or path
        linked = Files(self.top)._resolve(path)
        return linked if linked in self._entries else MISSING

    def _ignored(self, paths: set[str]) -> set[str]:
        return set()

    def _content(self, real: str) -> bytes | Unread:
        _, kind, object_id = self._entries[real]
        return self.git("cat-file", "blob", object_id) if kind == "blob" else _NOT_A_FILE


def fault_in(path: str) -> Unread | None:
    """What can be told from a path's spelling."""
    parts = path.lower().split("/")
    if ".." in parts or "" in parts or "." in parts or "\\" in path or (os.name == "nt" and ":" in path):
        return OUTSIDE
    if path.count("/") > 100:
        return MISSING
    return PRIVATE if any(part.rstrip(". ") in (".git", "git~1", FOLDER) for part in parts) else None


def _decoded(content: bytes) -> str | Unread:
    is_wide = content[:2] in (b"\xff\xfe", b"\xfe\xff")
    text = content.decode("utf-16" if is_wide else "utf-8", errors="replace").removeprefix("\ufeff")
    if "\0" in text or len(content) > FILE_BYTES:
        return _BINARY
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _names(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def _upward(folder: str) -> Iterable[str]:
    yield folder
    while folder != (folder := os.path.dirname(folder)):
        yield folder


def _empty_repository(stack: ExitStack) -> str:
    """Lets Git apply the ignore files of a project that is no checkout."""
    from tempfile import TemporaryDirectory

    folder = stack.enter_context(TemporaryDirectory())
    for name in ("objects", "refs"):
        os.mkdir(os.path.join(folder, name))
    with open(os.path.join(folder, "HEAD"), "w", encoding="ascii") as head:
        head.write("ref: refs/heads/main\n")
    return folder
