"""Hold each Git commit against its event: history is a pure function of the events."""

from collections.abc import Container, Iterator

from t2a.store.cache.replay import Reading
from t2a.store.errors import Damage, MissingObject
from t2a.store.format.event import StoredEvent
from t2a.store.git import history
from t2a.store.git.commits import FOLDER_MODE, CommitBuilder, Trees
from t2a.store.git.history import Link
from t2a.store.git.objects import TREE, Objects, object_id


class CommitAudit:
    """Audits the commits of one history. `links` has their parents, and `root` is the head's tree.

    The commits of `well_built` events are not built again. Their files are still checked.
    """

    def __init__(
        self, objects: Objects, links: dict[str, Link], root: bytes, well_built: Container[str] = ()
    ) -> None:
        self._well_built = well_built
        self._objects = objects
        self._links = links
        self._trees = Trees(objects.read)
        self._reader = history.RecordReader(self._trees, root)
        self._builder = CommitBuilder(self._trees, self._note_object)
        self._built_trees: list[bytes] = []

    def inspect(self, link: Link) -> Reading:
        faults: list[Damage] = []
        try:
            try:
                record = self._reader.read(link.depth, link.event_id)
            except Damage as damage:
                # If a later commit did the harm, the event's own still has it, and the audit can go on.
                record = history.RecordReader(self._trees, link.tree).read(link.depth, link.event_id)
                faults.append(damage)
            faults += self._rebuild(record, link)
        except Damage as damage:
            damage.event = damage.event or link.event_id
            return None, [*faults, damage]
        return record, faults

    def harm_by(self, link: Link, culprit: str) -> Iterator[Damage]:
        """Name the event behind each file that a commit changed or deleted."""
        olds = [self._links[parent].tree for parent in link.parents]
        harmed = [change for old in olds for change in self._changes(old, link.tree, "")]
        for verb, path in harmed:
            owners = [part[-64:] for part in path.split("/") if len(part) > 65 and part[-65] == "-"]
            yield Damage(f"{culprit} {verb} {path}", owners[0] if owners else link.event_id or None)
        if not harmed and not link.event_id:
            yield Damage(f"{culprit} is not an event")

    def _rebuild(self, record: StoredEvent, link: Link) -> Iterator[Damage]:
        """Build the commit again, and compare ids."""
        parents = [self._links[parent] for parent in link.parents]
        if all(parent.event_id for parent in parents):
            history.check_parents(record.event, parents)
        if link.event_id in self._well_built:
            return
        self._built_trees.clear()
        expected = self._builder.build(record, [parent.tip for parent in parents])
        if expected.tree != link.tree:
            yield from self.harm_by(link, f"commit {link.commit[:12]}")
            yield Damage("its commit does not add exactly this event's files", link.event_id)
        elif expected.commit != link.commit:
            yield Damage("the author, time or message of its commit was changed", link.event_id)
        else:
            # Its files were read through the head's tree, but no later commit shares the trees above them.
            for tree in self._built_trees:
                if not self._objects.contains(tree):
                    yield MissingObject(tree.hex(), link.event_id)

    def _note_object(self, kind: int, body: bytes) -> bytes:
        sha = object_id(kind, body)
        if kind == TREE:
            self._built_trees.append(sha)
        return sha

    def _changes(self, old: bytes, new: bytes | None, prefix: str) -> Iterator[tuple[str, str]]:
        after = self._trees.entries(new)
        for name, (mode, sha) in self._trees.entries(old).items():
            path, kept = prefix + name.decode(errors="replace"), after.get(name)
            if kept == (mode, sha):
                continue
            if mode == FOLDER_MODE:
                yield from self._changes(sha, kept[1] if kept and kept[0] == mode else None, path + "/")
            else:
                yield ("changes" if kept else "deletes"), path
