"""A private, temporary repository for what a remote sends, so that nothing unverified enters the home."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from itertools import chain
from pathlib import Path

from dulwich.pack import read_pack_header

from t2a.store import disk
from t2a.store.errors import StoreError
from t2a.store.git import refs
from t2a.store.git.objects import Objects
from t2a.store.git.stock_git import start_git, wait_for
from t2a.store.home import Home

SMALL_MAPS = ("core.packedGitLimit=16m", "core.packedGitWindowSize=4m")
"""Git would otherwise map a whole pack into memory."""
_REPOSITORY = "incoming.git"


class FetchedObjects(Objects):
    """The objects that a fetch of `head` brought, and those that it borrows from the home."""

    def __init__(self, git_dir: Path, lender: Path, head: str) -> None:
        super().__init__(git_dir)
        self._lender = Objects(lender)
        self._counting = None
        if self._only_pack():  # A first sync. Git counts on another core while the audit begins.
            count = "rev-list", "--objects", "--count", head
            self._counting = start_git(git_dir, *count, settings=SMALL_MAPS, as_user=False)

    def exact_pack(self) -> Path | None:
        """Find the fetched pack, if it holds all that the head reaches and nothing else."""
        if not (self._counting and (pack := self._only_pack())):
            return None
        reached, self._counting = wait_for(self._counting), None
        with pack.open("rb") as file:
            held = read_pack_header(file.read)[1]
        return pack if reached.ok and int(reached.out) == held else None

    def _only_pack(self) -> Path | None:
        packs = list(self.pack_folder.glob("*.pack"))
        elsewhere = chain(self.git_dir.glob("objects/??"), self._lender.git_dir.glob("objects/*/*"))
        return packs[0] if len(packs) == 1 and not any(elsewhere) else None

    def contains(self, sha: bytes) -> bool:
        """Trust the index of a fetched pack, which Git has just made by hashing every object in it."""
        return any(pack.offset_of(sha) for pack in self._recent) or super().contains(sha)

    def rescan(self) -> None:
        super().rescan()
        self._lender.rescan()

    def close(self) -> None:
        super().close()
        self._lender.close()
        if self._counting:
            with self._counting:
                self._counting.kill()

    def _packed(self, sha: bytes) -> tuple[int, bytes] | None:
        return super()._packed(sha) or self._lender._packed(sha)

    def _loose(self, sha: bytes) -> tuple[int, bytes] | None:
        return super()._loose(sha) or self._lender._loose(sha)


@contextmanager
def quarantine(home: Home) -> Iterator[Path]:
    """Yields a repository that borrows the ledger's objects, so that only new ones are transferred."""
    remove_abandoned(home)
    folder = Path(tempfile.mkdtemp(prefix=_prefix(home)))
    try:
        with disk.exclusive_lock(folder / "in-use.lock"):
            git_dir = folder / _REPOSITORY
            refs.create_repository(git_dir)
            if home.has_ledger:
                borrow_objects(git_dir, home.git_dir)
            yield git_dir
    finally:
        with suppress(OSError):  # Whatever stays is abandoned, and the next sync removes it.
            disk.remove_tree(folder)


def borrow_objects(git_dir: Path, lender: Path) -> None:
    (git_dir / "objects" / "info" / "alternates").write_bytes(os.fsencode(lender / "objects") + b"\n")


def remove_abandoned(home: Home) -> None:
    """Remove this home's quarantines whose process was killed."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_prefix(home)}*"):
        with suppress(OSError, StoreError):
            is_ours = not hasattr(os, "getuid") or folder.lstat().st_uid == os.getuid()
            # The lock is taken before anything else is made, so a folder with no more may be just starting.
            if is_ours and not folder.is_symlink() and set(os.listdir(folder)) - {"in-use.lock"}:
                with disk.exclusive_lock(folder / "in-use.lock", timeout=0):
                    pass
                disk.remove_tree(folder)


def _prefix(home: Home) -> str:
    return f"t2a-sync-{sha256(os.fsencode(os.path.realpath(home.path))).hexdigest()[:12]}-"
