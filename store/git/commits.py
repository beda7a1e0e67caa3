"""The Git commit of an event: a pure function of the event, its files and its parents' commits."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from t2a.store.errors import Damage
from t2a.store.format.event import EVENT_FILE, SIGNATURE_FILE, Event, StoredEvent, folder_of
from t2a.store.git.objects import BLOB, COMMIT, TREE

FILE_MODE, FOLDER_MODE = b"100644", b"40000"
Entries = dict[bytes, tuple[bytes, bytes]]
"""A tree: the mode and raw id of each name."""

_Additions = dict[bytes, "bytes | _Additions"]
"""New files, as nested folders of their contents."""

_CACHED_TREES = 256
_TREE_ENTRY = re.compile(rb"([0-7]+) ([^\0]+)\0(.{20})", re.DOTALL)


class Tip(NamedTuple):
    commit: str
    tree: bytes


def parse_tree(body: bytes) -> Entries:
    return {name: (mode, child) for mode, name, child in _TREE_ENTRY.findall(body)}


class Trees:
    """Reads trees through a small cache, since one commit's path is nearly that of the next."""

    def __init__(self, read: Callable[[bytes], bytes]) -> None:
        self.read = read
        self._cache: dict[bytes, Entries] = {}

    def entries(self, sha: bytes | None) -> Entries:
        if sha is None:
            return {}
        entries = self._cache.pop(sha, None) or parse_tree(self.read(sha))
        self.remember(sha, entries)
        return entries

    def remember(self, sha: bytes, entries: Entries) -> None:
        self._cache[sha] = entries
        if len(self._cache) > 2 * _CACHED_TREES:
            self._cache = dict(list(self._cache.items())[_CACHED_TREES:])

    def find(self, root: bytes, path: Sequence[str]) -> bytes | None:
        sha = root
        for name in path:
            entry = self.entries(sha).get(name.encode())
            if entry is None:
                return None
            sha = entry[1]
        return sha


class CommitBuilder:
    """Builds commits, handing each object to `add`: a pack to write them, or a hash to check them."""

    def __init__(self, trees: Trees, add: Callable[[int, bytes], bytes]) -> None:
        self._trees = trees
        self._add = add

    def build(self, record: StoredEvent, parents: Sequence[Tip]) -> Tip:
        """Build an event's commit. `parents` are the commits of its parents, in the event's order."""
        event, roots = record.event, [parent.tree for parent in parents]
        files = {EVENT_FILE: event.raw, **record.texts}
        if record.signature is not None:
            files[SIGNATURE_FILE] = record.signature
        added: _Additions = {name.encode(): content for name, content in files.items()}
        for name in reversed(folder_of(event.depth, event.id)):
            added = {name.encode(): added}
        assets: dict[bytes, _Additions] = {}
        for name, content in record.assets.items():
            if not any(self._trees.find(root, ["assets", event.assets[name], name]) for root in roots):
                assets.setdefault(event.assets[name].encode(), {})[name.encode()] = content
        if assets:
            added[b"assets"] = dict(assets)
        root = self._combine(roots, added)
        return Tip(self._add(COMMIT, commit_body(event, root, [p.commit for p in parents])).hex(), root)

    def _combine(self, trees: Sequence[bytes], added: _Additions) -> bytes:
        """The union of some trees and of new files, made in one pass so that no tree is left dangling."""
        entries = dict(self._trees.entries(trees[0])) if trees else {}
        differing: dict[bytes, list[bytes]] = {}
        for tree in trees[1:]:
            for name, entry in self._trees.entries(tree).items():
                held = entries.setdefault(name, entry)
                if held != entry:
                    if held[0] != FOLDER_MODE or entry[0] != FOLDER_MODE:
                        raise Damage(
                            f"two branches hold different files named {name.decode('ascii', 'replace')}"
                        )
                    differing.setdefault(name, [held[1]]).append(entry[1])
        for name in (*added, *(differing.keys() - added.keys())):
            new = added.get(name, {})
            if isinstance(new, bytes):
                entries[name] = (FILE_MODE, self._add(BLOB, new))
            else:
                below = differing.get(name) or ([entries[name][1]] if name in entries else [])
                entries[name] = (FOLDER_MODE, self._combine(below, new))
        # Git sorts a folder as if it ended in "/". No name here extends a folder's with a smaller byte.
        body = b"".join([b"%s %s\0%s" % (mode, name, sha) for name, (mode, sha) in sorted(entries.items())])
        sha = self._add(TREE, body)
        self._trees.remember(sha, entries)
        return sha


def commit_body(event: Event, tree: bytes, parents: Sequence[str]) -> bytes:
    """Written out here, byte for byte, because every replica of every version must get the same id."""
    name = event.actor.replace("<", "").replace(">", "").strip() or "unknown"
    who = f"{name} <t2a@invalid> {int(event.time)} +0000"
    outcome = f": {event.outcome}" if event.outcome else ""
    subject = " ".join(filter(None, [event.type, event.task_id])) + outcome
    parent_lines = "".join(f"parent {parent}\n" for parent in parents)
    header = f"tree {tree.hex()}\n{parent_lines}author {who}\ncommitter {who}\n"
    return f"{header}\n{subject}\n\nEvent: {event.id}\nDepth: {event.depth}\n".encode()
