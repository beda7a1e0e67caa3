"""Find what a document names that the project had when the line was written, and has lost since."""

import os
import posixpath
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from t2a.memory.documents.mentions import NAME, PATH, Mention, mentions
from t2a.memory.documents.snapshot import ProjectTree
from t2a.memory.evidence.files import Files, Unread, read_text
from t2a.memory.evidence.history import STAGED, GitHistory
from t2a.store.errors import InputError
from t2a.store.home import checkouts_around

_PLAIN = ("--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--no-show-signature")


class Loss(NamedTuple):
    file: str
    """From the top of its checkout."""
    line: int
    kind: str
    name: str
    commit: str | None
    """The commit that removed it. None if the removal is not committed."""
    subject: str | None
    renamed_to: str | None


class MarkdownFile:
    """A Markdown file in a Git checkout."""

    def __init__(self, given: Path) -> None:
        if isinstance(text := read_text(str(given)), Unread):
            raise InputError(f"{given} {text.reason}. Name a Markdown file.")
        path = Path(os.path.realpath(given))
        if not (top := next(checkouts_around(path.parent), None)):
            raise InputError(f"{given} is in no Git checkout, so nothing shows what its project once had.")
        self._files = Files(str(top))
        self._path, self._lines = path.relative_to(top).as_posix(), text.split("\n")
        self._history = history = GitHistory(self._files)
        self.is_shallow = history.is_shallow
        named = mentions(text)
        self._now = ProjectTree(history, None, {m.text for m in named if m.kind == NAME})
        self._suspects = [mention for mention in named if self._may_be_lost(mention)]
        names = {mention.text for mention in self._suspects if mention.kind == NAME}
        self._at = cache(lambda commit: ProjectTree(history, commit, names))
        self._removal = cache(self._find_removal)

    def losses(self, base: str | None = None) -> list[Loss]:
        """List what it names and the project has lost; with `base`, only since this branch left that."""
        own_commits = None if base is None else self._history.since(base)[1]
        if not (self._suspects and self._history.head):
            return []
        written, found = self._blame(), []
        for mention in self._suspects:
            then = written.get(self._lines[mention.line - 1].strip(), "HEAD")
            if not (holders := self._lost_holders(mention, then)):
                continue
            commit, holders = self._removal(mention._replace(line=0), then, holders)
            if own_commits is None or commit in own_commits or commit == STAGED:
                subject = self._history.subject_of(commit) if commit else None
                new = self._new_name(mention, commit, holders)
                found.append(Loss(self._path, mention.line, *mention[:2], commit or None, subject, new))
        # A removed file that the code still names is one that it makes, or looks for, when it runs.
        removed = {x.name for x in found if x.kind == PATH and not x.renamed_to and Path(x.name).suffix}
        code = ProjectTree(self._history, None, removed)
        return [x for x in found if not (x.name in removed and code.has(Mention(NAME, x.name, 0)))]

    def _spelled(self, mention: Mention) -> list[str]:
        """List where a path leads from the document's folder, and from the top."""
        folders = (posixpath.dirname(self._path), "")
        return [posixpath.normpath(posixpath.join(folder, mention.text.lstrip("/"))) for folder in folders]

    def _may_be_lost(self, mention: Mention) -> bool:
        if mention.kind != PATH or "/" not in mention.text.strip("/"):
            return not self._now.has(mention)
        return not set(self._spelled(mention)) & set(self._now.holders(mention))

    def _lost_holders(self, mention: Mention, commit: str) -> tuple[str, ...]:
        """List the paths that bore a mention out at a commit, if none does now."""
        holders = sorted(self._at(commit).holders(mention))
        if mention.kind == NAME and not self._at(commit).defines(mention):
            return ()
        if mention.kind != PATH or not holders:
            return tuple(holders)
        # A whole path must stay where it was. The end of one may be anywhere.
        whole = [path for path in holders if path in self._spelled(mention)]
        if not whole and (self._now.has(mention) or mention.text.startswith("/")):
            return ()
        holders = whole or holders
        # It may be reached through a link now. A folder with only leftovers in it is gone all the same.
        places = [Path(self._files.top, path) for path in holders]
        if any(place.is_file() or (place.exists() and place.resolve() != place) for place in places):
            return ()
        # What Git now ignores is generated, or is each user's own.
        is_ignored = self._files.matching_ignores(path + end for path in holders for end in ("", "/"))
        return () if is_ignored else tuple(holders)

    def _blame(self) -> dict[str, str]:
        """Give the commit that wrote each line, by the line's text, so that later edits shift nothing."""
        if (committed := self._history.text(f"HEAD:./{self._path}")) is None:
            return {}
        options = ("--porcelain", "-w", "-M", "--no-textconv", "--no-ignore-revs-file")
        blamed = self._files.git("blame", *options, "HEAD", "--", self._path)
        commits = re.findall(rb"^([0-9a-f]{40,}) \d+ \d+", blamed, re.MULTILINE)
        return {line.strip(): c.decode() for line, c in zip(committed.split("\n"), commits, strict=False)}

    def _find_removal(
        self, mention: Mention, since: str, holders: tuple[str, ...]
    ) -> tuple[str, tuple[str, ...]]:
        """Find the commit that removed the last of something, and the paths that had it until then."""
        change = "--diff-filter=D" if mention.kind == PATH else f"-G{mention.text}"
        # A merge is blamed only if no other commit did it.
        for merges in ("--no-merges", "--first-parent"):
            log = ("log", "-1", "--format=%H", "-s", *_PLAIN, merges, change, f"{since}..HEAD")
            if commit := self._files.git(*log, *_only(holders)).decode().strip():
                left = tuple(self._at(commit).holders(mention))
                is_other_file = mention.kind == PATH and set(left).isdisjoint(holders)
                if is_other_file or not self._at(commit).has(mention):
                    return commit, holders
                if not set(left) <= set(holders):  # It had moved to another file by then.
                    return self._removal(mention, commit, left)
        is_in_head = self._at("HEAD").has(mention)
        return commit if commit and not is_in_head else STAGED, holders

    def _new_name(self, mention: Mention, commit: str, holders: tuple[str, ...]) -> str | None:
        if mention.kind == PATH:
            path = self._history.new_name(holders[0], commit)
            last = path and self._history.renamed([path])[path][-1]
            return last if last and not self._files.absence(last) else None
        change = ("show", "--format=", commit) if commit else ("diff-index", "-p", "--cached", "HEAD")
        diff = os.fsdecode(self._files.git(change[0], "-U0", *_PLAIN, *change[1:], *_only(holders)))
        word = r"(\w+)" if mention.kind == NAME else r"(\w(?:[\w:.-]*\w)?)"
        # A rename shows as a line that was replaced by one that differs in this word alone.
        for hunk in diff.split("\n@@")[1:]:
            removed, added = (re.findall(rf"^\{sign}(.*)", hunk, re.MULTILINE) for sign in "-+")
            for old, new in zip(removed, added, strict=False):
                before, after = re.split(word, old), re.split(word, new)
                changed = {pair for pair in zip(before, after, strict=False) if pair[0] != pair[1]}
                if len(before) == len(after) and [was for was, _ in changed] == [mention.text]:
                    return changed.pop()[1]
        return None


def _only(paths: tuple[str, ...]) -> list[str]:
    return ["--", *(f":(literal){path}" for path in paths[:200])]
