"""Read events out of Git: commits give their ids and order, and one tree gives their files."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from t2a.store.errors import Damage, MissingObject
from t2a.store.format.event import EVENT_FILE, SIGNATURE_FILE, Event, StoredEvent, digest, folder_of
from t2a.store.format.parsing import parse
from t2a.store.git.commits import Tip, Trees
from t2a.store.git.objects import Objects
from t2a.store.git.refs import BRANCH

TextName = tuple[str, str]
"""An event's id, and the name of one of its texts."""

_EVENT_FILE = EVENT_FILE.encode()
_HEADER = re.compile(rb"tree ([0-9a-f]{40})\n((?:parent [0-9a-f]{40}\n)*)")
_TRAILERS = re.compile(rb"\n\nEvent: ([0-9a-f]{64})\nDepth: (\d{1,15})\n\Z")


class Link(NamedTuple):
    """A commit, and the event that it claims to add. Links sort in event order."""

    depth: int
    event_id: str
    """Empty for a commit that another tool made."""
    commit: str
    tree: bytes
    parents: tuple[str, ...]

    @property
    def tip(self) -> Tip:
        return Tip(self.commit, self.tree)


def read_link(objects: Objects, commit: str) -> Link:
    body = objects.read(bytes.fromhex(commit))
    header, trailers = _HEADER.match(body), _TRAILERS.search(body, max(0, len(body) - 100))
    if header is None:
        raise MissingObject(commit)
    depth, event_id = (int(trailers[2]), trailers[1].decode()) if trailers else (-1, "")
    parents = tuple(header[2].decode().split()[1::2])
    return Link(depth, event_id, commit, bytes.fromhex(header[1].decode()), parents)


def event_added_by(commit_body: bytes) -> str | None:
    trailers = _TRAILERS.search(commit_body)
    return trailers[1].decode() if trailers else None


def walk(
    objects: Objects, head: str, is_known: Callable[[Link], bool] | None = None
) -> tuple[dict[str, Link], dict[str, Link]]:
    """Return the commits behind `head` that are not known, and the known ones at which the walk stopped."""
    links: dict[str, Link] = {}
    frontier: dict[str, Link] = {}
    pending = [head]
    while pending:
        commit = pending.pop()
        if commit in links or commit in frontier:
            continue
        try:
            link = read_link(objects, commit)
        except MissingObject:
            raise MissingObject(commit, _event_of_lost(objects, commit, links.values())) from None
        if is_known and is_known(link):
            frontier[commit] = link
        else:
            links[commit] = link
            pending += link.parents
    return links, frontier


def _event_of_lost(objects: Objects, commit: str, links: Iterable[Link]) -> str | None:
    """Name the event of a commit that cannot be read, from the parents that its child's event lists."""
    for child in links:
        if commit in child.parents:
            with suppress(Damage, IndexError):
                event = RecordReader(Trees(objects.read), child.tree).read(child.depth, child.event_id).event
                return event.parents[child.parents.index(commit)]
    return None


def refuse_foreign(objects: Objects, links: dict[str, Link]) -> None:
    """Raise if another tool made one of the commits, naming the way back."""
    foreign = [link for link in links.values() if not link.event_id]
    if foreign:
        earliest = foreign[-1]
        remedy = "If it is not a t2a ledger, move it away."
        if earliest.parents:
            remedy = (
                f"To drop that commit and all after it, run `git --git-dir {objects.git_dir} "
                f"update-ref {BRANCH} {earliest.parents[0]}`."
            )
        raise Damage(f"commit {earliest.commit[:12]} was made by another tool", remedy=remedy)


def check_parents(event: Event, parents: list[Link]) -> None:
    """Hold an event against the depth and event id of each of its commit's parents."""
    if [parent.event_id for parent in parents] != event.parents:
        raise Damage("its commit's parents are not those that it names", event.id)
    if event.depth != 1 + max((parent.depth for parent in parents), default=-1):
        raise Damage("its depth does not follow from its parents", event.id)


def records_of(
    objects: Objects, root: bytes, links: Iterable[Link], purged: Collection[TextName] = ()
) -> Iterator[StoredEvent]:
    """Read some commits' events from the tree `root`, in order, leaving out the purged texts."""
    reader = RecordReader(Trees(objects.read), root)
    for link in sorted(links):
        yield without_texts(reader.read(link.depth, link.event_id), purged)


def without_texts(record: StoredEvent, purged: Collection[TextName]) -> StoredEvent:
    kept = {name: text for name, text in record.texts.items() if (record.event.id, name) not in purged}
    return record._replace(texts=kept)


class RecordReader:
    """Reads events from one cumulative tree, holding every file against its digest."""

    def __init__(self, trees: Trees, root: bytes) -> None:
        self._trees = trees
        self._root = root
        self._assets: dict[tuple[str, str], bytes] = {}

    def read(self, depth: int, event_id: str) -> StoredEvent:
        """Read one event. An absent text is left out: only the caller knows whether a purge explains it."""
        try:
            return self._record(depth, event_id)
        except MissingObject as missing:
            raise MissingObject(missing.git_id, event_id) from None

    def _record(self, depth: int, event_id: str) -> StoredEvent:
        read = self._trees.read
        files = self._trees.entries(self._trees.find(self._root, folder_of(depth, event_id)))
        entry = files.get(_EVENT_FILE)
        if entry is None:
            raise Damage(f"its {EVENT_FILE} was deleted", event_id)
        event = parse(read(entry[1]), event_id)
        if event.depth != depth:
            raise Damage("it is filed under another depth than its own", event_id)
        texts = {}
        for name, expected in event.texts.items():
            if entry := files.get(name.encode()):
                texts[name] = read(entry[1])
                if digest(texts[name]) != expected:
                    raise Damage(f"its text {name} was edited", event_id)
        entry = files.get(SIGNATURE_FILE.encode()) if event.signer else None
        signature = read(entry[1]) if entry else None
        assets = {name: self._asset(event, name) for name in event.assets} if event.assets else {}
        return StoredEvent(event, texts, assets, signature)

    def _asset(self, event: Event, name: str) -> bytes:
        key = (event.assets[name], name)
        if key not in self._assets:
            sha = self._trees.find(self._root, ["assets", *key])
            if sha is None or digest(content := self._trees.read(sha)) != key[0]:
                raise Damage(f"its asset {name} was edited or deleted", event.id)
            self._assets[key] = content
        return self._assets[key]
