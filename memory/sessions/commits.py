"""Find the project's commits that a session made, and recognise them after a rebase or a squash.

Git's reflog tells which commits were made in a checkout, rather than pulled into it, and in what order.
Nothing is written to the project.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from t2a.memory.evidence.files import digest
from t2a.memory.evidence.git import GitFailed, fields_of, run_git
from t2a.store.format.event import Json
from t2a.store.home import own_git_dir

_REFLOG_ENTRIES = 1000
_LINES_KEPT = 4
_MOST_COMPARED = 200
_LONGEST_SUBJECT = 100


class Patch(NamedTuple):
    """A commit as the project's repository has it."""

    id: str
    authored: int
    message: str
    lines: list[str]
    """For each changed line, longest first: four digits for its file, its sign, and eight for its text."""

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0][:_LONGEST_SUBJECT]


class SessionCommit(NamedTuple):
    """A commit as a receipt has it."""

    id: str
    authored: int
    subject_digest: str
    """The subject itself is not stored, since its commit may never be pushed."""
    lines: str
    """A few of its patch's `lines`, with spaces between."""
    branch: str
    session: str
    at: str
    step: int
    """With `at`, it names the last thing that the agent was shown before this commit."""

    def to_json(self, subjects: Mapping[str, str]) -> dict[str, str]:
        return {"id": self.id, "subject": subjects.get(self.id, ""), "branch": self.branch}

    def follows(self, row: Json) -> bool:
        """Tell whether it was made after a row of its session's receipt was shown."""
        return (row["at"], row.get("step") or 0) <= (self.at, self.step)

    def is_rewritten_as(self, patch: Patch) -> bool:
        """A rebase, an amendment and a cherry-pick keep the author's time, which commits may share."""
        is_alike = self.shares_subject(patch) and (self.shares_file(patch) or not self.lines)
        return self.authored == patch.authored and (is_alike or self.is_part_of(patch))

    def is_part_of(self, patch: Patch) -> bool:
        return bool(self.lines) and set(self.lines.split()) <= set(patch.lines)

    def shares_subject(self, patch: Patch) -> bool:
        return self.subject_digest == digest(patch.subject)

    def shares_file(self, patch: Patch) -> bool:
        return not files_of(self.lines.split()).isdisjoint(files_of(patch.lines))


def files_of(lines: Iterable[str]) -> set[str]:
    """Give the digits that stand for the files of some of a patch's `lines`."""
    return {line[:4] for line in lines}


def reflog(top: str, most: int) -> list[str]:
    """List the latest moves of HEAD, newest first. Each is a commit, `HEAD@{seconds}` and the cause."""
    with suppress(GitFailed):  # As before the first commit.
        options = "--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs"
        return _git(top, "log", *options, f"-{most}", "HEAD", "--").split("\n")[:-1]
    return []


def latest_move(top: str) -> str:
    """Digest the reflog's newest line, by which `made_since` tells later commits from earlier ones."""
    try:
        log = os.stat(own_git_dir(Path(top)) / "logs" / "HEAD")
    except OSError:  # Git keeps it in a reftable, or keeps none.
        return _latest_move(top, object())
    return _latest_move(top, (log.st_size, log.st_mtime_ns))


@lru_cache(maxsize=8)
def _latest_move(top: str, state_of_reflog: object) -> str:
    """Ask Git once for each state of the reflog. A server would otherwise ask at every call."""
    return digest("".join(reflog(top, 1)))


def made_since(top: str, entries: list[Json], until: float) -> tuple[str, dict[str, tuple[str, Json]]]:
    """Walk the reflog back to the first of a journal's entries, and return the branch of that time.

    Also return each commit that was made since, with its branch and the last entry before it.
    """
    lines = reflog(top, _REFLOG_ENTRIES)
    heads = set(map(digest, lines))

    def came_after(entry: Json, line: str, time: int) -> bool:
        """The clock decides only for an entry whose line the reflog never had, or has lost."""
        return bool(entry["head"] == digest(line) if entry["head"] in heads else time < entry["clock"])

    before, places = list(entries), {}
    branch = _git(top, "symbolic-ref", "--quiet", "--short", "HEAD").strip()
    for move in filter(None, (re.fullmatch(r"(\w+) \S*@\{(\d+)\} ?(.*)", line) for line in lines)):
        commit, time, cause = move[1], int(move[2]), move[3]
        while before and came_after(before[-1], move[0], time):
            before.pop()
        if not before:
            break
        if re.match(r"(commit|cherry-pick|revert|am)\b", cause) and time <= until:
            places[commit] = branch, before[-1]
        elif left := re.match(r"checkout: moving from (\S+)", cause):
            branch = left[1]
    return branch, places


def subjects_of(top: str, made: Iterable[SessionCommit]) -> dict[str, str]:
    """Look up, by id, the subjects of those commits that this clone has."""
    options = "--no-walk", "--ignore-missing", "--no-show-signature", "--format=%H %s", "--stdin"
    with suppress(GitFailed):
        if ids := {each.id for each in made if re.fullmatch("[0-9a-f]+", each.id)}:
            printed = run_git(top, "log", *options, given=ids, end="\n").decode(errors="replace")
            return dict(re.findall(rf"(?m)^(\w+) (.{{0,{_LONGEST_SUBJECT}}})", printed))
    return {}


def patches(top: str, commit_ids: Sequence[str]) -> Iterator[Patch]:
    options = "--stdin", "--always", "--root", "-p", "-U0", "--format=%x00%x00%H %at %B%x00"
    printed = run_git(top, "diff-tree", *options, given=commit_ids, end="\n") if commit_ids else b""
    for header, diff in re.findall(rb"(?ms)^\0\0([^\0]*)\0(.*?)(?=^\0\0|\Z)", printed):
        commit_id, authored, message = header.decode(errors="replace").split(" ", 2)
        yield Patch(commit_id, int(authored or 0), message, _changed_lines(diff))


def _changed_lines(diff: bytes) -> list[str]:
    lengths = {}
    for file in diff.split(b"\ndiff --git ")[1:]:
        name, *rest = file.split(b"\n")
        hunks = file.partition(b"\n@@")[2].split(b"\n")
        # A binary or empty file has no lines, so its first heading stands for them.
        for line in [each for each in hunks if each[:1] in (b"+", b"-")] or rest[:1]:
            sign = "+" if line.startswith(b"+") else "-"
            lengths[f"{crc32(name) >> 16:04x}{sign}{crc32(line.rstrip()):08x}"] = len(line)
    return sorted(lengths, key=lengths.__getitem__, reverse=True)


def on_record(patch: Patch, branch: str, session: str, at: str, step: int) -> SessionCommit:
    """Keep added lines if there are any: a squash lacks the removal of what its own branch had added."""
    lines = " ".join(([line for line in patch.lines if "+" in line] or patch.lines)[:_LINES_KEPT])
    return SessionCommit(patch.id, patch.authored, digest(patch.subject), lines, branch, session, at, step)


def origins(
    top: str, patch: Patch, recorded: Sequence[SessionCommit], branch: str | None
) -> tuple[str | None, list[SessionCommit]]:
    """Find the recorded commits that became this one, and say how: `rewritten` or `squashed`."""
    # A squash by rebase keeps the time of its first commit, and so passes for a rewriting of that one.
    rewritten = [each for each in recorded if each.is_rewritten_as(patch)]
    squashed = [each for each in _squashed(top, patch, recorded, branch) if each not in rewritten]
    has_subject = any(each.shares_subject(patch) for each in rewritten)
    if rewritten and not any(each.is_part_of(patch) or not has_subject for each in squashed):
        return "rewritten", rewritten
    return "squashed" if squashed else None, rewritten + squashed


def _squashed(
    top: str, patch: Patch, recorded: Sequence[SessionCommit], branch: str | None
) -> list[SessionCommit]:
    """A branch is known if it is named, or if the squash holds the change or id of one of its commits."""
    committed = int(_git(top, "log", "-1", "--no-show-signature", "--format=%ct", patch.id, "--"))
    related = [each for each in recorded if each.authored <= committed and each.shares_file(patch)]
    if not related:
        return []
    # A branch's name may be used again, so leave out whatever had reached this history before.
    since = f"--max-age={min(each.authored for each in related)}"
    names = run_git(top, "diff-tree", "-r", "--root", "--name-only", "--no-commit-id", "-z", patch.id)
    files = fields_of(names)[:_MOST_COMPARED]
    given = ["--", *(f":(top,literal){name}" for name in files if "\n" not in name)]
    listed = run_git(
        top, "rev-list", f"-{_MOST_COMPARED}", since, f"{patch.id}^@", "--stdin", given=given, end="\n"
    )
    earlier = list(patches(top, listed.decode().split()))
    landed = {
        each.branch: place
        for place, each in enumerate(related)
        if any(each.is_part_of(old) or each.is_rewritten_as(old) for old in earlier)
    }
    fresh = [each for place, each in enumerate(related) if place > landed.get(each.branch, -1)]
    # A plain word, such as "fix", is in many a message that does not mean the branch.
    words = {word for word in re.findall(r"[\w./-]*\w", patch.message) if not word.isalpha()}
    known = {each.branch for each in fresh if each.is_part_of(patch) or {each.id, each.branch} & words}
    return [each for each in fresh if each.branch in ({branch} if branch else known)]


def _git(top: str, *arguments: str) -> str:
    return run_git(top, *arguments).decode(errors="replace")
