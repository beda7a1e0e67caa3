"""Publish events to Git. Only writes and replays import this, and with it dulwich."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from t2a.store.errors import WrongCache
from t2a.store.format.event import Event, Record
from t2a.store.git import history, pack_tiers, pack_writer, refs
from t2a.store.git.commits import CommitBuilder, Tip, Trees
from t2a.store.git.history import Link
from t2a.store.git.objects import Objects


class Repository:
    """One ledger.git. Every method that writes needs the writer lock."""

    def __init__(self, git_dir: Path) -> None:
        self.git_dir = git_dir
        self.objects = Objects(git_dir)
        self._trees = Trees(self.objects.read)
        self._head: Link | None = None
        self._room = 0
        """How many more packs may be written before any need merging."""

    def append(self, head: str | None, records: Sequence[Record]) -> list[str]:
        """Put a chain of events after `head`, durably and all at once; returns their commits."""
        pack_writer.recover(self.git_dir)
        tips = self._parent_of(records[0].event, head)
        with closing(pack_writer.PackWriter(self.objects)) as writer:
            self._trees.read = writer.read
            builder = CommitBuilder(self._trees, writer.add)
            for record in records:
                tips.append(builder.build(record, tips[-1:]))
            with writer.installed(tips[-1].commit, draft := refs.draft_of(self.git_dir)):
                refs.move_head(self.git_dir, head, tips[-1].commit, draft)
        if head is None:  # Failed first writes stayed marked for as long as there was no branch.
            with suppress(OSError):
                pack_writer.recover(self.git_dir)
        last = records[-1].event
        self._head = Link(last.depth, last.id, *tips[-1], ())
        return [tip.commit for tip in tips[-len(records) :]]

    def tidy(self) -> None:
        self._room -= 1
        if self._room <= 0:
            self._room = pack_tiers.merge_small_packs(self.objects)

    def close(self) -> None:
        self.objects.close()

    def _parent_of(self, event: Event, head: str | None) -> list[Tip]:
        """The event took its parent from the cache. A wrong one would damage the ledger for ever."""
        if head and not (self._head and self._head.commit == head):
            self._head = history.read_link(self.objects, head)
        links = [self._head] if head and self._head else []
        if [(event.depth - 1, parent) for parent in event.parents] != [link[:2] for link in links]:
            raise WrongCache
        return [Tip(link.commit, link.tree) for link in links]


def has_sound_skeleton(git_dir: Path) -> bool:
    """Whether stock Git would open it. t2a itself reads neither HEAD nor the configuration."""
    try:
        is_set(git_dir, "core", "bare")
        return (git_dir / "refs").is_dir() and bool(
            re.match(rb"ref: refs/|[0-9a-f]{40}", (git_dir / "HEAD").read_bytes())
        )
    except (OSError, ValueError):
        return False


def is_set(git_dir: Path, section: str, name: str) -> bool:
    """A boolean of a repository's own configuration."""
    from dulwich.config import ConfigFile

    return bool(
        ConfigFile.from_path(str(git_dir / "config")).get_boolean(section.encode(), name.encode(), False)
    )
