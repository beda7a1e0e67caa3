"""Build history again without purged texts, and leave no old object behind."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from t2a.store import disk
from t2a.store.errors import Damage
from t2a.store.format.event import folder_of
from t2a.store.git import history, pack_tiers, pack_writer, refs
from t2a.store.git.commits import Tip
from t2a.store.git.history import Link, TextName
from t2a.store.git.objects import Objects
from t2a.store.git.publish import publish

_POINTS_AT_OLD_OBJECTS = ("logs", "lost-found", "index", "info/refs", "ORIG_HEAD", "FETCH_HEAD")


def rewrite(objects: Objects, head: str, purged: Collection[TextName]) -> None:
    """Leave the repository with one pack: this history, less these texts. Needs the writer lock.

    The new pack is durable before the branch moves, and the old ones go last, so it can be run again after
    a crash at any point.
    """
    git_dir = objects.git_dir
    pack_writer.recover(git_dir)
    old_files = [Path(folder, name) for folder, _, names in os.walk(git_dir / "objects") for name in names]
    links, _ = history.walk(objects, head)
    history.refuse_foreign(objects, links)
    published = publish(
        objects, history.records_of(objects, links[head].tree, links.values(), purged), {}, head
    )
    _move_other_refs(objects, published.tips)
    objects.close()
    pack_tiers.drop_multi_pack_index(objects.pack_folder)
    for name in _POINTS_AT_OLD_OBJECTS:
        disk.remove_tree(git_dir / name)
    # Indexes first: Git takes a pack without one for garbage, and an index without one for damage.
    for path in sorted(old_files, key=lambda path: path.suffix == ".pack"):
        if path.stem != published.pack:
            disk.remove_tree(path)
    for folder in filter(os.path.isdir, {path.parent for path in old_files}):
        disk.sync_folder(folder)
    if git_dir.name == ".git":
        _clean_checkout(git_dir.parent, links.values(), purged)


def _move_other_refs(objects: Objects, tips: Mapping[str, Tip]) -> None:
    """Move a user's own tags and branches with their events. Remove others, which would keep old objects."""
    git_dir = objects.git_dir
    for ref in set(refs.ref_names(git_dir)) - {refs.BRANCH}:
        try:
            target = refs.read_head(git_dir, ref) or ""
            while (body := objects.read(bytes.fromhex(target))).startswith(b"object "):
                target = body[7:47].decode()  # An annotated tag.
            tip = tips.get(history.read_link(objects, target).event_id)
        except Damage:
            tip = None
        if tip:
            os.makedirs((git_dir / ref).parent, exist_ok=True)
            disk.replace_file(git_dir / ref, f"{tip.commit}\n".encode())
        else:
            disk.remove(git_dir / ref)
    disk.remove(git_dir / "packed-refs")


def _clean_checkout(checkout: Path, links: Iterable[Link], purged: Collection[TextName]) -> None:
    """Remove purged texts from the working tree of a ledger that a plain `git clone` made."""
    depths = {link.event_id: link.depth for link in links}
    for event_id, name in purged:
        folder = checkout.joinpath(*folder_of(depths.get(event_id, 0), event_id))
        if event_id in depths and folder.is_dir() and name in os.listdir(folder):
            disk.remove(folder / name)
