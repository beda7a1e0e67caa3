"""The bare repository and its one branch. Reading the head needs no Git library.

Every write passes here, so its paths are strings: joining `Path`s took as long as the calls that use them.
"""

import errno
import os
import re
import time
from contextlib import suppress
from pathlib import Path

from t2a.store import disk
from t2a.store.errors import Damage, HeadMoved

BRANCH = "refs/heads/main"
ANYWHERE = "anywhere"
"""As the old head: move the branch whatever its file holds, which may be damaged."""
STALE_LOCK_SECONDS = 4.0
KEEP_MARK = b"t2a "
"""Begins the `.keep` file of a pack whose transaction is not yet acknowledged, unless it is the next ref."""
_CONFIG = b"[core]\n\trepositoryformatversion = 0\n\tbare = true\n"


def create_repository(git_dir: Path) -> None:
    """Make an empty bare repository, whole or not at all. Needs the writer lock."""
    if os.path.isfile(git_dir):  # Windows would rename the folder over it.
        raise NotADirectoryError(errno.ENOTDIR, "Not a directory", str(git_dir))
    draft = git_dir.with_name(git_dir.name + ".new")
    disk.make_private(draft)
    for name in ("HEAD", "config"):
        disk.remove(draft / name)
    complete_repository(draft)
    with suppress(OSError):  # Windows renames nothing over a folder, even an empty one.
        os.rmdir(git_dir)
    disk.replace(draft, git_dir)


def complete_repository(git_dir: Path) -> None:
    """Add whichever of an empty repository's folders and files are absent."""
    for name in ("objects/pack", "objects/info", "refs/heads", "refs/tags"):
        os.makedirs(git_dir / name, exist_ok=True)
    for name, content in (("HEAD", f"ref: {BRANCH}\n".encode()), ("config", _CONFIG)):
        with suppress(FileExistsError):
            disk.write_file(git_dir / name, [content])
    for folder in (git_dir / "objects", git_dir / "refs", git_dir):
        disk.sync_folder(folder)


def is_unmade(git_dir: Path) -> bool:
    return not os.path.isdir(git_dir) or not (os.path.exists(git_dir / "HEAD") or os.listdir(git_dir))


def make_folder(folder: str) -> None:
    if not os.path.isdir(folder):
        os.makedirs(folder, exist_ok=True)


def scratch_folder(git_dir: Path) -> str:
    """Holds half-written files. It is outside `objects/`, where `git prune` would delete them."""
    return f"{git_dir}/t2a-tmp"


def read_head(git_dir: Path, ref: str = BRANCH) -> str | None:
    """Return the commit that the branch names; None in a new or absent repository."""
    head = _read_ref(git_dir, ref)
    if head is None and ref == BRANCH:
        _refuse_misplaced(git_dir)
    return head


def ref_names(git_dir: Path) -> list[str]:
    """List the full name of every ref, loose or packed."""
    loose = (Path(folder, name) for folder, _, names in os.walk(git_dir / "refs") for name in names)
    found = {path.relative_to(git_dir).as_posix() for path in loose if path.suffix != ".lock"}
    with suppress(FileNotFoundError):
        lines = os.fsdecode((git_dir / "packed-refs").read_bytes()).splitlines()
        found |= {line[41:] for line in lines if line[41:].startswith("refs/") and ".." not in line}
    return sorted(found)


def has_lost_branch(git_dir: Path) -> bool:
    """Tell whether there is no branch, though there are objects that no unfinished first write explains."""
    objects = git_dir / "objects"
    settled = [pack for pack in objects.glob("pack/*.pack") if not _is_unacknowledged(pack)]
    # The branch is read last: a live writer moves it before it lets go of its pack.
    return bool(settled or any(objects.glob("??/*"))) and _read_ref(git_dir, BRANCH) is None


def commit_kept_for(note: bytes) -> str | None:
    """Read the commit of our unacknowledged write from a `.keep` file. Returns None if it is not ours."""
    if note.startswith(KEEP_MARK) or re.fullmatch(rb"[0-9a-f]{40}\n", note):
        return note.removeprefix(KEEP_MARK).decode("ascii", "replace").strip()
    return None


def _is_unacknowledged(pack: Path) -> bool:
    try:
        # A power cut can leave the file empty, since its content is not synced.
        note = pack.with_suffix(".keep").read_bytes()
        return KEEP_MARK.startswith(note) or commit_kept_for(note) is not None
    except FileNotFoundError:
        return not pack.exists()


def _refuse_misplaced(git_dir: Path) -> None:
    """History under another name must not pass for an empty ledger, which a write would begin anew."""
    others = ["refs/remotes/origin/main"]
    with suppress(FileNotFoundError):
        others += re.findall(r"ref: (\S+)", os.fsdecode((git_dir / "HEAD").read_bytes()))
    for other in others:
        if other != BRANCH and _read_ref(git_dir, other):
            raise Damage(
                f"it has no branch main, only {other}",
                remedy=f"If that is the ledger, run `git --git-dir {git_dir} branch main {other}`.",
            )


def _read_ref(git_dir: Path, ref: str) -> str | None:
    # `git pack-refs` writes the packed file before it removes the loose one, so this order misses neither.
    try:
        head = disk.read_file(f"{git_dir}/{ref}").strip()
    except FileNotFoundError:
        try:
            lines = disk.read_file(f"{git_dir}/packed-refs").splitlines()
        except FileNotFoundError:
            return None
        packed = [line[:40] for line in lines if line[41:] == ref.encode()]
        if not packed:
            return None
        head = packed[0]
    if not re.fullmatch(rb"[0-9a-f]{40}", head):
        raise Damage(f"{git_dir / ref} does not name a commit")
    return head.decode()


def draft_of(git_dir: Path) -> str:
    """Return where to write the branch's next content."""
    return f"{scratch_folder(git_dir)}/ref-{os.urandom(8).hex()}"


def move_head(git_dir: Path, old: str | None, draft: str) -> None:
    """Compare and swap the branch durably, under the lock file that stock Git uses too.

    The file `draft` already holds the new head durably.
    """
    ref, heads = f"{git_dir}/{BRANCH}", f"{git_dir}/refs/heads"
    make_folder(heads)
    if old is None:  # Whoever made the home may have died before its folders were durable.
        for folder in (git_dir / "refs", git_dir, *git_dir.parents):
            with suppress(PermissionError):
                disk.sync_folder(folder)
    lock = _take_lock(git_dir, draft)
    try:
        if old != ANYWHERE and read_head(git_dir) != old:
            raise HeadMoved
        disk.replace(lock, ref)
    except BaseException:
        disk.remove(lock)
        raise
    disk.sync_folder(heads)


def has_branch(git_dir: Path) -> bool:
    return _read_ref(git_dir, BRANCH) is not None


def sync_head(git_dir: Path) -> None:
    """Finish for a writer that died just after moving the branch, before anything rests on its events."""
    with suppress(FileNotFoundError):
        disk.sync_folder((git_dir / BRANCH).parent)


def _take_lock(git_dir: Path, draft: str) -> str:
    """Lock the branch. The file names its commit from the start, so an abandoned one is known as ours."""
    lock = f"{git_dir}/{BRANCH}.lock"
    try:
        while True:
            try:
                disk.publish_new(draft, lock)
                return lock
            except FileExistsError:
                _outwait(Path(lock))
    finally:
        with suppress(OSError):
            os.unlink(draft)


def clear_abandoned_lock(git_dir: Path, commit: str) -> None:
    """Remove a ref lock that names the commit which a dead writer of ours was about to publish."""
    lock = git_dir / f"{BRANCH}.lock"
    with suppress(FileNotFoundError):
        if commit and lock.read_bytes().strip().decode("ascii", "replace") == commit:
            disk.remove(lock)


def _outwait(lock: Path) -> None:
    """Stock Git holds a ref lock for milliseconds, so one that stays unchanged belongs to a dead process."""
    try:
        first = lock.stat()
        deadline = time.monotonic() + STALE_LOCK_SECONDS - max(0.0, time.time() - first.st_mtime)
        while time.monotonic() < deadline:
            time.sleep(0.005)
            current = lock.stat()
            if (current.st_ino, current.st_mtime_ns) != (first.st_ino, first.st_mtime_ns):
                return
    except FileNotFoundError:
        return
    disk.remove(lock)
