"""Carry out an approved purge: in task folders, in Git and in the cache.

A marker file is durable before the `purge` event is, and goes only when every copy has. Whoever next uses the
home and finds it does the work again, so a purge that is killed at any point still ends.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from t2a.store import disk
from t2a.store.cache.view import View
from t2a.store.format.event import Event
from t2a.store.git.quarantine import remove_abandoned
from t2a.store.home import Home
from t2a.store.session_folders import PROOF_FILES, existing_folders


def announce(home: Home, purge_ids: Iterable[str]) -> None:
    """Add purges to the marker, durably."""
    disk.replace_file(home.purge_marker, " ".join([*_marked(home), *purge_ids]).encode(), durable=True)


def announced(home: Home, view: View) -> list[Event]:
    """List the purges that the marker names. It is written first, so some may never have been recorded."""
    return list(filter(None, map(view.event, _marked(home))))


def _marked(home: Home) -> list[str]:
    marker = home.purge_marker
    return marker.read_bytes().decode(errors="replace").split() if marker.exists() else []


def purged_texts(view: View) -> set[tuple[str, str]]:
    return set(view.db.execute("SELECT id, name FROM purged"))


def remove_outside_git(home: Home, view: View) -> None:
    """Remove the announced purges' task folders, what was set aside, and what a killed sync left behind."""
    remove_abandoned(home)
    if not (purges := announced(home, view)):
        return
    # Damaged or refused history cannot be searched for copies, so all that was set aside goes.
    for path in (home.set_aside, home.sync_messages, home.evidence_cache):
        with suppress(FileNotFoundError):
            disk.remove_tree(path)
    disk.sync_folder(home.path)
    for folder in existing_folders(home):
        for proof in (path for name in PROOF_FILES for path in folder.glob(f"*/{name}")):
            disk.remove(proof)  # What sessions that are still open have kept for capture.
    named = [task_id for purge in purges for task_id in purge.data["effect"].get("tasks", [])]
    with suppress(FileNotFoundError):
        for task_id in set(os.listdir(home.tasks)).intersection(named):
            disk.remove_tree(home.tasks / task_id)
        disk.sync_folder(home.tasks)


def new_set_aside(home: Home, reason: str) -> Path:
    """Make a durable folder for what is taken out of use, until a purge. Needs the writer lock."""
    folder = home.set_aside / f"{reason}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{os.urandom(2).hex()}"
    for made in (home.set_aside, folder):
        disk.make_private(made)
        disk.sync_folder(made.parent)
    return folder
