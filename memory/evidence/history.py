"""What a checkout's Git history says of some files: their earlier versions, and where they were moved."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from t2a.memory.evidence.files import Files, Unread, decoded, folders_of
from t2a.memory.evidence.git import GitFailed, fields_of, fork_of

_RAW = ("--raw", "-z", "--no-abbrev", "--relative", "--no-ext-diff", "--no-textconv", "--no-color")
_WALK = ("--no-renames", "--full-history", "--date-order", "--root", "--no-show-signature")
_LOG = ("-c", "log.follow=false", "log", "--format=%H", *_RAW, *_WALK)
_RENAMES = ("-M", "-l5000", "--diff-filter=R", "--name-status", "-z", "--relative")
_MOST_PATHSPECS = 200
_BLOBS_AT_ONCE = 16
_KEPT_CHARACTERS = 40_000_000
STAGED = ""
"""In place of a commit, for a rename that is only in the index."""


class Edit(NamedTuple):
    """What one commit did to one file."""

    commit: str
    path: str
    before: str | None
    after: str | None
    """Blob ids. None where the file did not exist."""


class GitHistory:
    """Remembers Git's answers, so make one for each reading."""

    def __init__(self, files: Files, tips: Collection[str] = ("HEAD",)) -> None:
        self.files, self._tips = files, tips
        self._edits: dict[str, list[Edit]] = {}
        self._texts: dict[str, str | None] = {}
        self.subject_of, self.since = cache(self._subject_of), cache(self._since)
        self._renames_in = cache(self._find_renames)

    @cached_property
    def head(self) -> str | None:
        return self.files.git("rev-parse", "--verify", "--quiet", "HEAD^{commit}").decode().strip() or None

    def load(self, paths: Iterable[str]) -> None:
        """Read the history of many paths in one walk."""
        if not (fresh := set(paths) - self._edits.keys()):
            return
        found = defaultdict(list)
        # Git compares each file with each pathspec, so many paths are asked for by their top folders.
        specs = fresh if len(fresh) <= _MOST_PATHSPECS else {path.split("/")[0] for path in fresh}
        wanted = [f":(literal){spec}" for spec in specs] if len(specs) <= _MOST_PATHSPECS else []
        for edit in _edits_in(self.files.git(*_LOG, *self._tips, "--", *wanted) if self.head else b""):
            for path in (*folders_of(edit.path), edit.path):
                found[path].append(edit)
        self._edits |= {path: found[path] for path in fresh}

    def edits(self, path: str) -> list[Edit]:
        """List the edits of a file, or of the files in a folder, newest first."""
        self.load([path])
        return self._edits[path]

    def renamed(self, paths: Collection[str]) -> dict[str, list[str]]:
        """For each file, list the names that it has had, ending with the last that Git knows."""
        names = {path: [path] for path in paths}
        following = list(names.values())
        while following and self.head:
            self.files.admit(each[-1] for each in following)
            missing, following = [each for each in following if self.files.absence(each[-1])], []
            self.load(each[-1] for each in missing)
            for each in missing:
                name = self.new_name(each[-1], self.removal_of(each[-1]) or STAGED)
                if name and name not in each:
                    each.append(name)
                    following.append(each)
        return names

    def removal_of(self, path: str) -> str | None:
        """Find the commit that removed a file, if that was its last edit."""
        return next((edit.commit for edit in self.edits(path)[:1] if not edit.after), None)

    def new_name(self, path: str, commit: str) -> str | None:
        """Say what a commit renamed a file to. A folder went where most of its files did."""
        if path in (renames := self._renames_in(commit)):
            return renames[path]
        inside = {new: old.removeprefix(path) for old, new in renames.items() if old.startswith(f"{path}/")}
        folders = Counter(new.removesuffix(rest) for new, rest in inside.items() if new.endswith(rest))
        return max(folders, key=folders.__getitem__, default=None)

    def texts(self, blobs: list[str]) -> Iterator[str | None]:
        """Read blobs as far as the caller goes. None is one that is not text, or that was not fetched."""
        for start in range(0, len(blobs), _BLOBS_AT_ONCE):
            batch = blobs[start : start + _BLOBS_AT_ONCE]
            if fresh := [blob for blob in batch if blob not in self._texts]:
                if sum(len(text or "") for text in self._texts.values()) > _KEPT_CHARACTERS:
                    self._texts = {blob: self._texts[blob] for blob in batch if blob in self._texts}
                self._texts |= self._read(fresh)
            yield from [self._texts[blob] for blob in batch]

    def text(self, name: str) -> str | None:
        """Read a blob, by its id or as `COMMIT:./PATH`."""
        return next(self.texts([name]))

    def has_lines(self, path: str, lines: str) -> bool:
        """Say whether some lines of a file are in the head, and so may be stored."""
        return bool(self.head) and f"\n{lines}\n" in f"\n{self.text(f'HEAD:./{path}')}\n"

    def blob_at(self, commit: str, path: str) -> str | None:
        listed = fields_of(self.files.git("ls-tree", "-z", commit, "--", f":(literal){path}"))
        return listed[0].split()[2] if listed else None

    def is_whole(self, path: str) -> bool:
        """Say whether a version that this history lacks was surely never here."""
        if not self._is_complete or any(self.files.exists(f"{each}/.git") for each in folders_of(path)):
            return False
        full = os.path.join(self.files.top, *path.split("/"))
        is_linked = os.path.realpath(full) != full  # Git then has only the name of the link's target.
        return not is_linked and not self.is_filtered(path)

    def is_filtered(self, path: str) -> bool:
        """Say whether Git stores something else for this file, as it does for Git LFS."""
        if not self._has_filters:
            return False
        setting = fields_of(self.files.git("check-attr", "-z", "filter", "--", path))[2]
        return setting not in ("unspecified", "unset")

    @cached_property
    def _has_filters(self) -> bool:
        return bool(self.files.git("config", "--get-regexp", r"^filter\."))

    @cached_property
    def is_shallow(self) -> bool:
        return self.files.git("rev-parse", "--is-shallow-repository").strip() == b"true"

    @cached_property
    def _is_complete(self) -> bool:
        is_partial = self.files.git("config", "--get-regexp", r"^remote\..*\.promisor$")
        return bool(self.head) and not self.is_shallow and not is_partial

    def _since(self, base: str) -> tuple[str, set[str]]:
        """Find where this branch left another, and its commits since. Raises InputError."""
        commit, fork = fork_of(self.files.top, base)
        return fork, set(self.files.git("rev-list", f"{commit}..HEAD").decode().split())

    def _subject_of(self, commit: str) -> str:
        shown = self.files.git("log", "--no-show-signature", "-1", "--format=%s", commit, "--")
        return shown.decode(errors="replace").strip()[:200]

    def _find_renames(self, commit: str) -> dict[str, str]:
        change = ("diff-tree", "-r", commit) if commit else ("diff-index", "--cached", "HEAD")
        try:
            fields = fields_of(self.files.git(*change, "--no-commit-id", *_RENAMES))
        except GitFailed:  # A partial clone may lack the files to compare.
            return {}
        return dict(zip(fields[1::3], fields[2::3], strict=True))

    def _read(self, names: list[str]) -> dict[str, str | None]:
        try:
            output = self.files.git("cat-file", "--batch", given=names, end="\n")
        except GitFailed:  # Git stops at the first blob that a partial clone lacks.
            return {name: self._read([name])[name] if names[1:] else None for name in names}
        texts: dict[str, str | None] = {}
        at = 0
        for name in names:
            start = output.index(b"\n", at) + 1
            size = output[at:start].split()[-1]
            at = start + int(size) + 1 if size.isdigit() else start
            text = decoded(output[start : at - 1]) if size.isdigit() else None
            texts[name] = None if isinstance(text, Unread) else text
        return texts


def _edits_in(output: bytes) -> Iterator[Edit]:
    commit, fields = "", iter(fields_of(output))
    for field in map(str.strip, fields):
        if field.startswith(":"):
            before, after = (blob if blob.strip("0") else None for blob in field.split()[2:4])
            yield Edit(commit, next(fields), before, after)
        else:
            commit = field
