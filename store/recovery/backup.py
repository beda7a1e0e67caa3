"""Write a ledger into one file: a Git bundle, which `git clone` reads too."""

import os
from collections.abc import Iterable
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from t2a.store import disk
from t2a.store.cache.file import explained
from t2a.store.errors import Damage, InputError, StoreError
from t2a.store.git import history
from t2a.store.git.objects import Objects
from t2a.store.git.pack_writer import blocks_of
from t2a.store.git.publish import publish
from t2a.store.git.quarantine import quarantine
from t2a.store.git.refs import BRANCH
from t2a.store.ledger.erasure import purged_texts
from t2a.store.ledger.ledger import Ledger

_SIGNATURES = (b"# v2 git bundle\n", b"# v3 git bundle\n")


class Backup(NamedTuple):
    events: int
    head: str


def is_bundle(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SIGNATURES[0])) in _SIGNATURES


def back_up(ledger: Ledger, path: Path) -> Backup:
    """Write the backup without a lock. Only a purge changes what a head reaches, and then it starts again."""
    target = Path(os.path.realpath(path))
    if target.is_relative_to(os.path.realpath(ledger.home.path)):
        raise InputError(f"{path} is inside the home, and would be lost with it. Name a file elsewhere.")
    if target.exists() and not (target.is_file() and (not target.stat().st_size or is_bundle(target))):
        raise InputError(f"{path} exists and is not a backup, so it was left alone. Name a new file.")
    while True:
        head, purged = ledger.read(lambda view: (view.git_commit(view.head_id()), purged_texts(view)))
        if head is None:
            raise InputError(f"{ledger.home.path} has no events to back up. Check --home and T2A_HOME.")
        is_purging = ledger.home.purge_marker.exists()
        try:
            with explained(ledger.home):
                return _write(ledger, head, purged, target, is_purging)
        except Damage:
            if not is_purging and ledger.read(purged_texts) == purged:
                raise
            ledger.finish_purge()


def _write(ledger: Ledger, head: str, purged: set[tuple[str, str]], target: Path, is_purging: bool) -> Backup:
    with quarantine(ledger.home) as scratch_dir, closing(Objects(ledger.home.git_dir)) as objects:
        links = history.walk(objects, head)[0]
        history.refuse_foreign(objects, links)
        # Building it again holds every file against its digest.
        records = history.records_of(objects, links[head].tree, links.values(), purged)
        with closing(Objects(scratch_dir)) as scratch:
            copy = publish(scratch, records, {}, None)
        commit = copy.head.commit
        if commit != head and not is_purging:
            raise Damage("its commits are not those that its events make")
        header = _SIGNATURES[0] + f"{commit} {BRANCH}\n{commit} HEAD\n\n".encode()
        _save(target, chain([header], blocks_of(scratch.pack_folder / f"{copy.pack}.pack")))
    return Backup(len(links), links[head].event_id)


def _save(target: Path, content: Iterable[bytes]) -> None:
    try:
        disk.replace_file(target, content, durable=True, mode=0o600)
    except OSError as error:
        failure = InputError if isinstance(error, FileNotFoundError | NotADirectoryError) else StoreError
        raise failure(
            f"Cannot write {target}: {error.strerror}. Check its folder, your access and the free space."
        ) from None
